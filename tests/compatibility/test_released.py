import contextlib
import json
import os
from datetime import datetime

import apsw
import pytest
import zstandard
from record import HERE, offered

RECORDINGS = pytest.mark.parametrize("recording", sorted(HERE.glob("*.json")), ids=lambda path: path.stem)


def holds(now, then):
    """Whether a reply still says all that it said. It may have more fields."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@RECORDINGS
def test_a_released_data_folder_opens_whole_and_its_undos_work(recording, start_box, tmp_path):
    recorded = json.loads(recording.read_text())
    for path, text in recorded["files"].items():
        (file := tmp_path / "data" / path).parent.mkdir(parents=True, exist_ok=True)
        if file.suffix == ".db":
            with contextlib.closing(apsw.Connection(str(file))) as database:
                database.execute(text).fetchall()
        else:
            file.write_bytes(zstandard.compress(text.encode()) if file.suffix == ".zst" else text.encode())
        os.utime(file, (recorded["modified"][path],) * 2)
    box = start_box(recorded["files"]["commonplace.toml"], now=datetime.fromisoformat(recorded["now"]))
    checked = box.owner.call("GET", "/check")
    assert (checked["faults"], checked["warnings"]) == ([], [])
    assert [path for path, reply in recorded["replies"].items() if not holds(box.owner.call("GET", path), reply)] == []
    for undo in recorded["undo"]:
        undone = box.owner.call("POST", undo)
        assert (bool(undone["restored"]), undone["left"]) == (True, [])


@RECORDINGS
def test_no_released_route_or_tool_has_lost_anything_or_requires_more(recording, box):
    now = offered(box.owner)
    for name, then in json.loads(recording.read_text())["offered"].items():
        assert set(then["takes"]) <= set(now[name]["takes"]), name
        assert set(then["gives"]) <= set(now[name]["gives"]), name
        assert set(then["requires"]) >= set(now[name]["requires"]), name
