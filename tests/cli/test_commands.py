import contextlib
import json
import os
import re
import shlex
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from bench.harness import Client, eventually
from tests.support import COMMAND, commonplace


@contextlib.contextmanager
def serving(data, log, **env):
    """A server in a process of its own, and its address. It must stop cleanly on SIGTERM."""
    with log.open("wb") as output:
        command = [*COMMAND, "serve", "--data", str(data), "--port", "0"]
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | env)
    try:
        yield eventually(lambda: re.search(r"listening on (\S+)", log.read_text()))[1]
    finally:
        process.terminate()
        status = process.wait(60)
    assert status == 0
    assert "Traceback" not in log.read_text()


def test_the_first_start_prints_a_key_and_a_curl_line_that_works(tmp_path, models):
    data, log = tmp_path / ("deep" * 30) / "data", tmp_path / "log"
    with serving(data, log) as url:
        assert url.startswith("http://127.0.0.1:")
        _, address, _, authorization, _, content_type, _, body = shlex.split(re.search(r"curl .*", log.read_text())[0])
        headers = dict(header.split(": ") for header in (authorization, content_type))
        assert httpx.post(address, headers=headers, content=body, trust_env=False).status_code == 201
        assert "backed up at 02:45" in commonplace("search", "wiki", "--data", data)
        assert (data / "commonplace.sock").stat().st_mode & 0o777 == 0o600
        assert url in commonplace("serve", "--data", data, "--port", "0", status=1)
        assert f"box={url}\n" in commonplace("connect", "curl", "--data", data, HOME=str(tmp_path))
    with serving(data, log):
        assert "cp_" not in log.read_text()


def test_with_no_models_and_no_network_the_server_runs_and_says_so(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # bound, and not listening
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = {"COMMONPLACE_MODELS": str(tmp_path / "models"), "HF_ENDPOINT": hub}
        with serving(tmp_path / "data", tmp_path / "log", **env) as url:
            eventually(lambda: "keyword only" in (tmp_path / "log").read_text())
            with Client(url, re.search(r"cp_\w+", (tmp_path / "log").read_text())[0]) as owner:
                owner.write("The wiki is backed up.")
                assert len(owner.search("wiki")) == 1
        assert "127.0.0.1" in commonplace("models", "pull", status=1, **env)


@pytest.mark.parametrize("server", ["running", "stopped"])
def test_commands_work_whether_or_not_the_server_runs(box, server):
    def run(*arguments, **options):
        return commonplace(*arguments, COMMONPLACE_DATA=str(box.data), **options)

    if server == "stopped":
        box.stop()
    key = json.loads(run("key", "add", "auditor", "--read-only", "--project", "ops"))["key"]
    old = json.loads(run("write", "-p", "ops", "--json", stdin=b"The disk is full. \x1b[2J\r\n"))
    run("write", "-p", "ops", "the disk is **full**. \x1b[2J")
    dream = json.loads(run("dream", "--json"))
    shown = run("read", old["id"])
    assert "archived" in shown
    assert "\x1b" not in shown
    assert "(undone)" not in run("status")
    assert "put back as they were: 1" in run("dream", "undo", dream["id"])
    assert f"{dream['id']} (undone): It merged" in run("status")
    assert "nothing to restore" in run("restore", old["id"], status=1)
    assert "Notes indexed: 2" in run("reindex")
    status = json.loads(run("status", "--json"))
    assert (status["running"], status["pending"], status["notes"]["active"]) == (server == "running", 0, 2)
    if server == "stopped":
        box.start()
    assert len(box.client(key).search("disk")) == 2


def test_commands_without_a_server_take_turns(tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: commonplace("key", "add", name, "--data", tmp_path), "abc"))
    assert len(json.loads(commonplace("key", "list", "--json", "--data", tmp_path))["results"]) == 3


def test_a_folder_that_cannot_be_used_is_refused_untouched(tmp_path):
    assert "no memory" in commonplace("search", "x", "--data", tmp_path / "typo", status=1)
    (tmp_path / "notebook").mkdir()
    (tmp_path / "notebook/.format").write_text("2\n")
    assert "newer release" in commonplace("serve", "--data", tmp_path, status=1)
    assert [path.name for path in tmp_path.rglob("*")] == ["notebook", ".format"]


def test_connect_takes_the_address_from_the_settings_and_will_not_guess_a_certificates_name(tmp_path):
    settings, connect = tmp_path / "commonplace.toml", ("connect", "curl", "--data", tmp_path)
    settings.write_text('[server]\nhost = "::1"\nport = 8080\n')
    assert "http://[::1]:8080" in commonplace(*connect, HOME=str(tmp_path))
    settings.write_text('[server]\ntls_certificate = "box.pem"\n')
    assert "--url https://" in commonplace(*connect, status=1, HOME=str(tmp_path))


def test_json_may_be_asked_for_before_a_subcommand(box):
    assert json.loads(commonplace("dream", "--json", "--data", box.data, "list"))["results"] == []


def test_a_refused_restore_leaves_no_folder(tmp_path):
    (tmp_path / "bad.tar.zst").write_text("Not a backup.")
    commonplace("backup", "restore", tmp_path / "bad.tar.zst", "--data", tmp_path / "new", status=1)
    assert not (tmp_path / "new").exists()


def test_a_model_in_four_bits_is_listed_as_such(tmp_path):
    (tmp_path / "commonplace.toml").write_text('[models]\ngrader = "flan-t5-base:Q4_0"\n')
    assert "flan-t5-base:Q4_0" in commonplace("models", "list", "--data", tmp_path)
