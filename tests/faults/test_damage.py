import errno
import os

import pytest
from support import commonplace, ids, note_files, problem

from appliance.core import files


class FullDisk:
    """Stands in for `os` in the file seam, with room for so many more writes."""

    def __init__(self, writes):
        self.writes = writes

    def __getattr__(self, name):
        return getattr(os, name)

    def write(self, descriptor, data):
        self.writes -= 1
        if self.writes < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return os.write(descriptor, data)


@pytest.mark.parametrize("room", [0, 1, 2])
def test_a_full_disk_refuses_writes_keeps_reads_and_recovers_by_itself(box, monkeypatch, room):
    old = box.owner.write("Port 80.")
    before = note_files(box)
    with monkeypatch.context() as patch:
        patch.setattr(files, "os", FullDisk(room))
        refusal = box.owner.post("/m/ops", json={"body": "Port 81.", "supersedes": old["id"]})
        assert "No space left" in problem(refusal, 507)
        assert (note_files(box), ids(box.owner.search("port"))) == (before, [old["id"]])
    box.owner.write("Port 81.", supersedes=old["id"])
    assert box.owner.call("GET", "/check")["faults"] == []


def damage(file):
    data = bytearray(file.read_bytes())
    data[4096:] = b"\xa5" * (len(data) - 4096)
    file.write_bytes(data)


@pytest.mark.parametrize("spoil", [damage, lambda file: file.write_bytes(b"not a database" * 99)])
def test_a_damaged_index_is_rebuilt_and_a_damaged_database_is_set_aside(box, spoil):
    note = box.owner.write("The notes survive.")
    box.stop()
    spoil(box.data / "index/index.db")
    spoil(box.data / "nervous.db")
    damaged = (box.data / "nervous.db").read_bytes()
    box.start()
    assert box.owner.get("/health").json()["status"] == "degraded"
    problem(box.owner.get("/m/ops"), 401)
    [set_aside] = box.data.glob("nervous.db.damaged-*")
    assert set_aside.read_bytes() == damaged
    assert set_aside.name in commonplace("status", "--data", box.data)
    assert note["id"] in commonplace("search", "survive", "--data", box.data)
    set_aside.unlink()
    assert box.owner.get("/health").json()["status"] == "ok"
