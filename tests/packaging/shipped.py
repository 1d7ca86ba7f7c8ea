"""The main job, as it is asked of every form in which Commonplace ships."""

import contextlib
import io
import os
import re
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import httpx

CHECKOUT = Path(__file__).parents[2]
DIST = CHECKOUT / "dist"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "commonplace-tests"
PATIENCE = 900  # seconds; an emulated CPU is some fifty times slower than a real one


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=options.pop("timeout", PATIENCE), **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def eventually(look, what, pause=1):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            if found := look():
                return found
        time.sleep(pause)
    raise AssertionError(f"Gave up waiting for {what}.")


def client(url, key=None):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(base_url=url, headers=headers, timeout=PATIENCE, trust_env=False, follow_redirects=True)


@contextlib.contextmanager
def serving(*command, **options):
    """Yields the address of `commonplace serve`, and checks that it stops in good order."""
    arguments = [*command, "serve", "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, start_new_session=True, **options) as server:
        try:
            greeting = server.stdout.readline()
            assert "listening" in greeting
            yield greeting.split()[-1]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
            server.communicate(timeout=PATIENCE)
    assert server.returncode == 0


def write(box, body, **fields):
    return box.post("/m/ops", json={"body": body, **fields}).raise_for_status().json()["id"]


def find(box, words, **options):
    return [note["id"] for note in box.get("/search", params={"q": words, **options}).json()["results"]]


def wait_for_vectors(box):
    eventually(lambda: box.get("/health").json() == {"status": "ok", "pending": 0}, "every note's vectors")


def writes_and_finds(box):
    note = write(box, "The physician arrives at noon.")
    write(box, "Invoices are filed in the blue cabinet.")
    wait_for_vectors(box)
    assert find(box, "doctor visit")[0] == note  # no word in common, so the encoder found it
    assert find(box, "doctor visit", deep=True)[0] == note


def serves_mcp_and_the_client(box):
    call = {"name": "memory_write", "arguments": {"project": "ops", "body": "The ferry needs a booking."}}
    reply = box.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"},
    )
    assert find(box, "ferry")[0] == reply.json()["result"]["structuredContent"]["id"]
    assert "appliance/client/cli.py" in zipfile.ZipFile(io.BytesIO(box.get("/commonplace.pyz").content)).namelist()
    assert "/search" in box.get("/llms.txt").text
    assert "/search" in box.get("/openapi.json").json()["paths"]


def submit(browser, path, form=None, **fields):
    token = re.search(r'name="token" value="([^"]+)"', browser.get(form or path).text)[1]
    return browser.post(path, data={"token": token, **fields})


def claims_the_console(url, code):
    with client(url) as browser:
        home = submit(browser, "/console/claim", code=code, password="a first password").raise_for_status()
        assert home.url.path.rstrip("/") == "/console"
        links = set(re.findall(r'(?:href|src)="(/console[^"#]*)"', home.text))
        assert any(".css" in link for link in links)
        for link in links:
            browser.get(link).raise_for_status()


def dreams_a_duplicate_away(box):
    twins = {write(box, "The wiki is backed up every night."), write(box, "Every night, the wiki gets backed up.")}
    wait_for_vectors(box)
    report = box.post("/dreams", params={"wait": True}).raise_for_status().json()
    assert report["accepted"], report
    [merge] = report["merges"]
    assert {merge["copy"]["id"], merge["survivor"]["id"]} == twins
    assert merge["score"] > 0.3  # the grader's own figure
    assert twins & set(find(box, "wiki backup")) == {merge["survivor"]["id"]}


def does_the_main_job(url, key, code):
    with client(url, key) as box:
        writes_and_finds(box)
        serves_mcp_and_the_client(box)
        claims_the_console(url, code)
        dreams_a_duplicate_away(box)
