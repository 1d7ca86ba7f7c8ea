"""Importing from the console, with the requests that its script makes."""

import io
import json
import re
import threading
import zipfile

import pytest

from appliance.exchange.backup.restore_running import MOVING_IN
from appliance.exchange.imports import run
from bench.harness import eventually
from tests.web.console.helpers import said

MARCH = 1_772_400_000
WORKSPACE = {
    "MEMORY.md": b"# Shop\n\n- The till is counted at six.\n- Keys hang by the door.\n",
    "SOUL.md": b"I am kind.",
    ".env": b"KEY=1",
    ".git/objects/ab/cd": b"x",
    "node_modules/left/README.md": b"Pads.",
    "photo.png": b"\x89PNG",
    "empty.md": b"",
    "memory/2026-03-01.md": "- Counted the till in Köln.\n".encode(),
}


def offer(owner, files, *, agent, project):
    listed = [{"path": path, "size": len(data), "modified": MARCH} for path, data in files.items()]
    body = {"agent": agent, "project": project, "files": listed}
    return owner.post("/move-in/offer", json=body, headers={"X-Token": owner.token()})


def upload(owner, files, *, agent, project):
    """Returns the paths that were sent, and the page with the dry run."""
    reply = offer(owner, files, agent=agent, project=project).json()
    sent = [list(files)[number] for number in reply["wanted"]]
    body = b"".join(files[path] for path in sent)
    owner.post(f"/move-in/{reply['id']}/files", content=body, headers={"X-Token": owner.token()}).raise_for_status()
    return sent, settled(owner)


def settled(owner):
    return eventually(lambda: "data-live" not in (page := owner.get("/move-in")).text and page)


def path_of(page, action):
    return re.search(rf'action="/console([^"]*/{action})"', page.text)[1]


def press(owner, page, action, **fields):
    owner.submit(path_of(page, action), **fields)
    return settled(owner)


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return stream.getvalue()


def test_a_folder_is_checked_imported_brought_again_and_undone(console):
    box, owner = console
    folder = {f"clawd/{path}": data for path, data in WORKSPACE.items()}
    sent, first = upload(owner, folder, agent="Ada", project="wrong")
    assert sent == ["clawd/MEMORY.md", "clawd/empty.md", "clawd/memory/2026-03-01.md"]
    assert re.search("would bring 2 notes and 1 history entry.*Left out.*agent's own.*SOUL.md", said(first))
    assert "--anyway" not in first.text
    checked = press(owner, first, "check", agent="ada", project="shop")
    assert "checked again since" in said(owner.submit(path_of(first, "import")))
    assert box.owner.everything("/imports") == []

    imported = press(owner, checked, "import")
    assert "clawd brought 2 notes and 1 history entry" in said(imported)
    assert {(note["agent"], note["created"][:7]) for note in box.owner.everything("/m/shop")} == {("ada", "2026-03")}
    assert [entry["body"] for entry in box.owner.everything("/history")] == ["Counted the till in Köln."]
    assert not (box.data / MOVING_IN).exists()

    folder["clawd/MEMORY.md"] = folder["clawd/MEMORY.md"].replace(b"six", b"seven")
    _, again = upload(owner, {"clawd.zip": zipped(folder)}, agent="ada", project="shop")
    assert re.search("would bring 1 note.*1 note of an earlier import would be replaced. 2 are here", said(again))
    press(owner, again, "discard")
    assert not (box.data / MOVING_IN).exists()
    assert "The import is undone." in said(owner.submit(path_of(imported, "undo")))
    assert box.owner.everything("/m/shop") + box.owner.everything("/history") == []


def test_the_files_of_a_small_folder_are_counted_while_it_is_imported(console, monkeypatch):
    _, owner = console
    files = {f"few/{name}.md": f"The {name} is locked.".encode() for name in ("shed", "gate")}
    _, checked = upload(owner, files, agent="di", project="few")
    go_on = threading.Event()
    monkeypatch.setattr(run, "secure_found", lambda _: go_on.wait(60))  # a slow disk
    try:
        owner.submit(path_of(checked, "import"))
        eventually(lambda: "Read 2 of 2 files, and now storing" in said(owner.get("/move-in")))
    finally:
        go_on.set()
    assert "few brought 2 notes" in said(settled(owner))


def test_one_file_is_an_export_or_is_read_anyway(console):
    box, owner = console
    export = json.dumps({"results": [{"id": "1", "memory": "Likes tea.", "created_at": "2026-01-05T10:00:00Z"}]})
    press(owner, upload(owner, {"export.json": export.encode()}, agent="bo", project="tea")[1], "import")
    _, withheld = upload(owner, {"USER.md": b"Mara drinks it black."}, agent="bo", project="tea")
    assert re.search("nothing to import.*Read it anyway", said(withheld))
    press(owner, press(owner, withheld, "check", agent="bo", project="tea", anyway="yes"), "import")
    assert {note["body"] for note in box.owner.everything("/m/tea")} == {"Likes tea.", "Mara drinks it black."}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"x.zip": b"no zip"}, "is damaged"),
        ({"x.zip": zipped({"../out.md": b"Out."})}, "not the path of a file"),
        ({"x.zip": zipped({"a": b"", "a/b.md": b"Both."})}, "could not store"),
        ({"x.json": b'[{"memory": "Cut sh'}, "Refused"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(console, files, cause):
    assert cause in said(upload(console[1], files, agent="cy", project="odd")[1])


def test_a_bad_offer_or_a_short_upload_leaves_nothing(console):
    box, owner = console
    for files, agent, cause in [
        ({"/a.md": b""}, "cy", "not the path"),
        ({}, "cy", "no file"),
        ({"a": b""}, "?", "name"),
    ]:
        refused = offer(owner, files, agent=agent, project="odd")
        assert (refused.status_code, cause in said(refused)) == (400, True)
    for body, cause in [(b"Hal", "broke off"), (b"Half and more.", "More arrived")]:
        upload_id = offer(owner, {"a.md": b"Half."}, agent="cy", project="odd").json()["id"]
        assert cause in said(
            owner.post(f"/move-in/{upload_id}/files", content=body, headers={"X-Token": owner.token()})
        )
        assert not (box.data / MOVING_IN).exists()
