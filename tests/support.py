"""Helpers that tests of several parts share."""

import os
import subprocess
import sys

from appliance.notebook import layout


def note_files(box):
    """The bytes of every file that is memory, by path."""
    return {path: (box.notebook / path).read_bytes() for path in layout.memory_files(box.notebook)}


def ids(notes):
    return [note["id"] for note in notes]


def problem(reply, status):
    """The detail of a refusal with this status."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    return reply.json()["detail"]


COMMAND = [sys.executable, "-m", "appliance"]


def commonplace(*arguments, stdin=b"", status=0, out=False, **env):
    """Run the real command, and return what it printed: standard output, or standard error if it should fail."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, env=os.environ | env, timeout=300
    )
    assert done.returncode == status, done.stderr.decode()
    assert b"Traceback" not in done.stderr
    return (done.stderr if status and not out else done.stdout).decode()


def file_warnings(box):
    return {file["path"]: file["warning"] for file in box.owner.call("GET", "/status")["warnings"]}


def texts_for(client, word, **filters):
    """The texts with this word of all the notes and history entries that a key can list, sorted."""
    notes, entries = client.search(word, limit=100, **filters), client.everything("/history")
    return sorted(one["body"] for one in (*notes, *entries) if word in one["body"].lower())


def follow(box):
    """Wait until the box has read what was changed by hand, and see that all agrees."""
    assert box.owner.call("GET", "/check")["faults"] == []


def make_certificate(folder):
    """Writes box.pem and key.pem, for loopback."""
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=box -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", "key.pem", "-out", "box.pem"], cwd=folder, check=True)
