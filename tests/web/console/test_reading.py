"""Today's news, searching, an entry's day, links between notes, and an agent's page."""

import base64
import re
from datetime import timedelta

import pytest
from markupsafe import Markup

from appliance.client.hook_kinds import HEADER
from appliance.core.outdating import HASH_LENGTH, OutdatedMark, Span
from appliance.index import lookup
from appliance.librarian.trusted import changes
from appliance.notebook.outdated_file import plan_marking
from appliance.web.console.markup import markdown
from tests.web.console.helpers import said


def bring(agent, project, files):
    sent = [{"path": path, "data": base64.b64encode(text.encode()).decode()} for path, text in files.items()]
    agent.call("POST", "/imports", {"files": sent, "project": project, "folder": project})


def mark_outdated(box, *ids):
    """As a dream does, which would need the models."""
    notes = (lookup.get(box.library.index, one) for one in ids)
    spans = (Span(note.id, note.text_hash[:HASH_LENGTH], 0, len(note.body)) for note in notes)
    step = plan_marking(ids[0], [OutdatedMark(*spans)], box.clock.local(), "a test")
    with box.library.writing():
        changes.apply_whole(box.library, f"dream/{ids[0]}", [step])


def links_in(html):
    return {
        Markup(words).striptags(): url
        for url, words in re.findall(r'<a [^>]*?href="/console([^"]*)"[^>]*>(.*?)</a>', html)
    }


@pytest.mark.parametrize(
    "text",
    [
        r"\\nas\backup\_old and C:\temp\_new_\ and \*.log",
        "__init__.py, __main__ and _private_",
        "logs/*/*.gz, src/**/a/**/b, *.py or *.js, 2*3*4 and 2**3**4",
        "?a=1&copy;b=&amp; and [[ -f x ]] and [[Nowhere|there]]",
        "[wiki]: https://example.org/",
    ],
)
def test_paths_and_programs_are_shown_as_written(text):
    assert markdown(text).striptags() == text


def test_emphasis_is_still_emphasis():
    html = markdown("**Label:** *one*, _two words_ and **重要**です, in **__init__.py**.")
    assert re.findall("<(?:em|strong)>(.*?)</", html) == ["Label:", "one", "two words", "重要", "__init__.py"]


def test_today_tells_what_is_new_since_the_last_visit(console):
    box, owner = console
    ada = box.agent("ada")
    ada.write("The kiln fires at 1200 degrees.", name="kiln")
    edited = ada.write("Clay comes on Monday.")
    old, new = (ada.call("POST", "/history", {"body": f"Glaze costs {price} euros."})["id"] for price in (30, 35))
    box.clock.advance(timedelta(minutes=2))
    assert "1200 degrees" in said(owner.get("/"))
    box.clock.advance(timedelta(days=1))
    ada.write("The kiln fires at 1250 degrees.", name="kiln")
    ada.write("The wheel squeaks.")
    ada.patch(f"/notes/{edited['id']}", json={"body": "Clay comes on Friday."}, headers={"If-Match": "*"})
    box.owner.write("The owner knows this.")
    mark_outdated(box, old, new)
    box.clock.advance(timedelta(minutes=1))
    for _ in range(2):  # looking hides nothing
        learned, changed = re.search("agents learned(.*)What changed(.*)Waiting for you", said(owner.get("/"))).groups()
        assert re.findall("wheel|kiln|Clay|owner knows", learned) == ["wheel"]
        for change in ("1250.*?Was.*?1200", "Friday.*?Was.*?Monday", "35 euros.*?Was.*?30 euros"):
            assert re.search(change, changed)
    box.clock.advance(timedelta(hours=2))
    assert "nothing has changed" in said(owner.get("/"))
    assert "wheel" in said(owner.get("/?days=7"))


@pytest.mark.parametrize("search", ["/notes", "/histories"])
def test_a_hit_opens_in_its_day_and_shows_what_it_was_before(console, search):
    box, owner = console
    project = search.strip("/")
    bo = box.agent(f"bo-{project}")
    days = {
        "memory/2026-03-01.md": "## Press\n- The guillotine is set to 14 mm.\n",
        "memory/2026-03-09.md": "## Post\n- Two parcels left.\n\n## Press\n- The guillotine is set to 16 mm.\n",
    }
    bring(bo, project, days)
    ids = {one["body"]: one["id"] for one in bo.everything("/history", project=project)}
    old, new = (ids[f"The guillotine is set to {size} mm."] for size in (14, 16))
    mark_outdated(box, old, new)
    found = owner.get(search, params={"q": "guillotine", "project": project})
    assert re.search("16 mm.*?Was The guillotine is set to 14 mm", said(found))
    assert f'href="/console/notes/{new}?q=guillotine"' in found.text
    day = owner.get(f"/notes/{new}?q=guillotine")
    assert re.search("Monday, 9 March 2026.*Post Two parcels left. Press The guillotine.*Was.*14 mm", said(day))
    assert re.search(r"autofocus>\s*<p>The <mark>guillotine</mark> is set to 16", day.text)
    assert "Later The guillotine is set to 16 mm" in said(owner.get(f"/notes/{old}"))
    assert 'href="?day=2026-03-01">Earlier' in owner.get("/daily?day=2026-03-09").text


def test_links_lead_to_their_notes_and_back(console):
    box, owner = console
    cy = box.agent("cy")
    elsewhere = cy.write("Another house's.", "far", title="Boiler")
    hub = "[[boiler]], [[plans/Yard plan#Beds|the beds]], [[Größe]], [[2026-03-01]], [[Absent]] and `[[Pump]]`."
    vault = {"Hub.md": hub, "Boiler.md": "# Heating\nIt is old.", "plans/yard-plan.md": "Beans.", "Pump.md": "New."}
    bring(cy, "near", vault)
    named = cy.write("Three metres.", "near", title="Größe")
    ids = {note["source"]: note["id"] for note in cy.everything("/m/near")}
    page = owner.get(f"/notes/{ids['Hub.md']}").text
    assert links_in(re.search("<article.*</article>", page, re.DOTALL)[0]) == {
        "boiler": f"/notes/{ids['Boiler.md']}",
        "the beds": f"/notes/{ids['plans/yard-plan.md']}",
        "Größe": f"/notes/{named['id']}",
        "2026-03-01": "/daily?day=2026-03-01",
    }
    successor = cy.write("Four metres.", "near", supersedes=[named["id"]])
    assert links_in(owner.get(f"/notes/{ids['Hub.md']}").text)["Größe"] == f"/notes/{successor['id']}"
    linked = [ids["Boiler.md"], ids["plans/yard-plan.md"], successor["id"]]
    for note in (*linked, ids["Pump.md"], elsewhere["id"]):
        assert ("What links here Hub" in said(owner.get(f"/notes/{note}"))) == (note in linked)


def test_an_agents_page_shows_its_briefing_and_changes_nothing(console):
    box, owner = console
    di, ed = box.agent("di", projects=["mill"]), box.agent("ed")
    di.call("GET", "/briefing")
    box.clock.advance(timedelta(hours=1))
    news = ed.write("The sluice opens at six.", "mill")
    ed.write("The vault opens at nine.", "bank")
    ed.call("POST", "/events", {"topic": "news", "to": "di", "body": "Flour is low.", "project": "mill"})

    def stored():
        box.library.uses.save()
        return [box.library.nervous.rows(f"SELECT * FROM {table}") for table in ("wakings", "uses")]

    before, page = stored(), owner.get("/agents/di")
    assert stored() == before
    assert "No hook of its has arrived" in said(page)
    assert "vault" not in said(page)
    assert links_in(page.text)[news["id"]] == f"/notes/{news['id']}"
    assert "It would be refused" in said(owner.get("/agents/di?project=bank"))
    box.clock.advance(timedelta(hours=1))
    told = di.get("/briefing?format=markdown", headers={HEADER: "start"}).text
    assert all(part in told and part in said(page) for part in ("sluice opens at six", "Flour is low"))
    assert re.search("start last arrived just now.*prompt none has arrived", said(owner.get("/agents/di")))
