"""What can be shown without building anything: the talk with systemd, and the reading of commonplace.txt."""

import os
import runpy
import socket
import subprocess
import sys

import pytest
from shipped import CHECKOUT, serving

COMMAND = (sys.executable, "-m", "appliance")
SETTINGS = runpy.run_path(str(CHECKOUT / "packaging/image/root/usr/local/lib/commonplace/apply_settings.py"))


def test_the_server_reports_to_systemd(tmp_path, models):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(60)
        env = {
            "NOTIFY_SOCKET": systemd.getsockname(),
            "WATCHDOG_USEC": "900000",
            "COMMONPLACE_DATA": f"{tmp_path}/data",
        }
        with serving(*COMMAND, env=os.environ | env):
            assert [systemd.recv(64) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        while (state := systemd.recv(64)) == b"WATCHDOG=1":
            pass
        assert state == b"STOPPING=1"


def test_licences_outside_the_binary_says_how_to_get_one():
    done = subprocess.run([*COMMAND, "licences"], capture_output=True, text=True)
    assert (done.returncode, "make binary" in done.stderr) == (1, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_settings_file_is_read_however_it_was_saved(encoding, newline):
    text = newline.join(["Hostname=attic", "# password = no", " password = größer = #1 ", "pasword = secret"])
    settings, [problem] = SETTINGS["parsed"](SETTINGS["decoded"](text.encode(encoding)))
    assert settings == {"hostname": "attic", "password": "größer = #1"}
    assert ("Line 4" in problem, "secret" in problem) == (True, False)
