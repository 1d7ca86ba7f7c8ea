"""The life of one box. Each test goes on from where the one before it ended."""

import contextlib
import json
import re
import shutil
import socket

import pytest
import shipped
from emulated_box import EmulatedBox
from shipped import DIST, client, eventually, find, run, write

pytestmark = pytest.mark.image

IMAGE = DIST / "commonplace.img"


@contextlib.contextmanager
def flashed(folder):
    box = EmulatedBox(IMAGE, folder)
    try:
        box.fill_in(timezone="Mars/Olympus", ssh_key=box.public_key)
        yield box
    finally:
        box.cut_power()
        shutil.rmtree(folder)


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    with flashed(tmp_path_factory.mktemp("box")) as box:
        box.switch_on(uefi=False, bus="virtio")
        yield box


@pytest.fixture(scope="module")
def key(box):
    return json.loads(box.ssh("commonplace key add tester --owner --json"))["key"]


@pytest.fixture
def api(box, key):
    with client(box.url, key) as api:
        yield api


def test_the_image_holds_no_secret_and_nothing_of_this_machine():
    def look(request):
        return run("debugfs", "-R", request, f"{IMAGE}?offset={64 << 20}")

    assert look("cat /etc/machine-id") == ""
    assert "ssh_host" not in look("ls /etc/ssh")
    assert re.findall(r"(?m)^/\d+/\d+/\d+/\d+/([^./][^/]*)", look("ls -p /var/lib/commonplace/data")) == [
        "commonplace.toml"
    ]
    assert {line.split(":")[1].strip("!*") for line in look("cat /etc/shadow").splitlines()} == {""}
    assert set(re.findall(r"//([^/]+)", look("cat /etc/apt/sources.list"))) == {"deb.debian.org"}
    assert "mmdebstrap" not in look("ls /etc/apt/apt.conf.d")
    assert ".crt" not in look("ls /usr/local/share/ca-certificates")
    assert "stub-resolv.conf" in look("stat /etc/resolv.conf")
    assert look("cat /etc/hostname") == "commonplace\n" != f"{socket.gethostname()}\n"


def test_it_boots_by_bios_and_fills_its_disk(box):
    assert box.ssh("systemctl is-system-running --wait; systemctl --failed --no-legend") == "running"
    assert int(box.ssh("findmnt -nbo SIZE /")) > 7.5 * 2**30
    assert "Host name is commonplace.local" in box.ssh("journalctl -u avahi-daemon")
    assert "successfully established" in box.ssh("journalctl -u avahi-daemon -g 'Commonplace on'")
    assert box.ssh("systemctl is-enabled systemd-timesyncd apt-daily-upgrade.timer").split() == ["enabled"] * 2
    assert box.try_ssh("nsenter -m -t $(systemctl show -P MainPID commonplace) touch /tmp/probe").returncode == 1


def test_it_is_claimed_with_the_code_on_its_screen(box):
    code = eventually(lambda: re.search(r"with the code +(\S+)", box.screen()), "the claim code")[1]
    eventually(lambda: "http://10.0.2.15:7350/console" in box.screen(), "the address from DHCP")
    assert "The timezone was not set" in box.screen()
    shipped.claims_the_console(box.url, code)


def test_it_writes_and_finds_from_outside(api):
    shipped.writes_and_finds(api)
    shipped.serves_mcp_and_the_client(api)


def test_a_note_is_edited_over_sftp(box, api):
    note = write(api, "The boiler is serviced in March.", title="Boiler")
    path = box.ssh(f"grep -rl {note} data/notebook/projects --exclude MEMORY.md", user="commonplace")
    box.sftp(f'get "{path}" note.md')
    (box.folder / "note.md").write_text((box.folder / "note.md").read_text().replace("March", "October"))
    box.sftp(f'put note.md "{path}"')
    eventually(lambda: "October" in api.get(f"/notes/{note}").json()["body"], "the edit")
    assert find(api, "October")[0] == note
    run("rsync", "-a", "-e", " ".join(["ssh", *box.ssh_options]), "commonplace@127.0.0.1:data/notebook", box.folder)
    assert "October" in (box.folder / path.removeprefix("data/")).read_text()


def test_a_duplicate_is_dreamed_away(api):
    shipped.dreams_a_duplicate_away(api)
