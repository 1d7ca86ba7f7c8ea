import contextlib

import pytest

from appliance.dream import summaries
from appliance.dream.models import NightModels
from appliance.dream.night_model import NightModel
from appliance.dream.wording.faithful import is_faithful
from bench.harness import QUIET
from tests.advisor.fleet import log
from tests.web.console.helpers import sign_in

SOURCE = "The export to the ledger failed because port 8443 was closed. Ana fixed it in /etc/fw.conf with ufw."
PREFERENCE = "Maren prefers British spelling in all client documents."
TASK = "The renewal of the warehouse lease is still pending."


@pytest.fixture
def worded(start_box, small_chat_model):
    return start_box(QUIET.replace("[models]\n", f'[models]\nadvisor = "{small_chat_model}"\n'))


def tell(agent, text, project="ops"):
    return agent.call("POST", "/history", {"body": text, "project": project})


def list_wordings(box):
    return [note["wording"] for note in box.owner.everything("/m/ops")]


def test_a_wording_passes_only_if_it_keeps_to_its_source(shared_box):
    german = "Der Export nach Datev ist fehlgeschlagen, weil Port 8443 geschlossen war."
    cases = [
        ("The ledger export failed because port 8443 was closed.", SOURCE, True),
        ("The ledger export failed because port 443 was closed.", SOURCE, False),
        ("Omar fixed the export to the ledger.", SOURCE, False),
        ("Ana fixed the export to the ledger in /etc/fw.", SOURCE, False),
        ("Ana fixed the export to the ledger with sudo.", SOURCE, False),
        ("Ana fixed the export to the ledger with ufw -f.", SOURCE, False),
        ("The ledger export/import failed.", "The ledger export / import failed again.", True),
        ("The export to the ledger failed because port 8443 was shut.", SOURCE, True),
        ("The export to the ledger failed because port 8443 was hacked.", SOURCE, False),
        ("The export to the ledger did not fail.", SOURCE, False),
        ("The staging wiki is backed up.", "The staging wiki is not backed up.", False),
        ("Der Export nach Datev ist fehlgeschlagen.", german, True),
        ("Der Export nach Datev ist nicht fehlgeschlagen.", german, False),
    ]
    library = shared_box.library
    with contextlib.closing(NightModels(library, 600)) as models:
        found = [(text, source, is_faithful(library, models, text, source, is_claim=True)) for text, source, _ in cases]
    assert found == cases


def test_the_model_is_given_only_the_main_line_of_a_note(shared_box):
    text = f"- Tuesday, after lunch\n- **{SOURCE}**\n- Tested, works\n```\nufw allow 8443\n```"
    source = summaries.Source("", "Ledger export", text, None)
    assert summaries.find_main_line(shared_box.library, source) == SOURCE
    assert summaries.find_main_line(shared_box.library, source._replace(text="```\nufw allow 8443\n```")) == ""


def test_a_note_is_worded_beside_its_own_text_night_by_night_until_an_undo_or_a_purge(worded, monkeypatch):
    monkeypatch.setattr(summaries, "MOST_IN_A_NIGHT", 0)
    tell(worded.agent("ana"), PREFERENCE)
    worded.owner.dream()
    (before,) = worded.owner.everything("/m/ops")
    assert before["wording"] is None

    monkeypatch.undo()
    second = worded.owner.dream()
    after = worded.owner.note(before["id"])
    assert after | {"wording": None} == before
    assert (after["wording"]["cites"], after["wording"]["model"][:7]) == ([before["id"]], "SmolLM2")
    with contextlib.closing(sign_in(worded)) as console:
        assert "(worded by SmolLM2" in console.get(f"/notes/{before['id']}").text
    worded.owner.post(f"/dreams/{second['id']}/undo")
    assert list_wordings(worded) == [None]

    worded.owner.dream()
    assert list_wordings(worded) == [after["wording"]]
    worded.owner.call("POST", "/purge", {"text": "British spelling", "confirm": True})
    assert [
        file for file in worded.data.rglob("*") if file.is_file() and b"British spelling" in file.read_bytes()
    ] == []
    assert list_wordings(worded) == [None]


def test_a_problems_wording_is_served_only_with_the_entry_that_it_was_made_from(worded):
    ana, outsider = worded.agent("ana"), worded.agent("bo", projects=["books"])
    for day in range(10):
        log(
            worded,
            *((outsider, f"{TASK[:-1]} today.") if day < 5 else (ana, TASK)),
            day,
            project=("books", "ops")[day > 4],
        )
    worded.owner.dream()
    (whole,), (part,) = worded.owner.everything("/problems"), outsider.everything("/problems")
    assert whole["wording"]["cites"] == whole["cites"][:1]
    assert (whole["title"], part["days"], part["wording"]) == (TASK, 5, None)


def test_an_invented_wording_is_dropped_and_not_asked_for_again(worded, monkeypatch):
    asked = []
    invention = "Title: Spelling. Summary: Maren prefers Canadian spelling in all client documents."
    monkeypatch.setattr(NightModel, "write", lambda *_, **__: asked.append(1) or invention)
    tell(worded.agent("ana"), PREFERENCE)
    for _ in range(2):
        worded.owner.dream()
    assert (list_wordings(worded), len(asked)) == ([None], 1)
