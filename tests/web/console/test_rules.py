"""Reading and editing the rules."""

import re

from tests.web.console.helpers import said


def version_of(page):
    return re.search(r'name="etag" value="(\w+)"', page.text)[1]


def undo_of(page):
    return re.search(r'action="/console(/rules/[\w-]+/undo)"', page.text)[1]


def test_saved_rules_reach_a_briefing_and_an_undo_brings_the_very_bytes_back(console):
    box, owner = console
    file = box.notebook / "RULES.md"
    file.write_bytes(before := "- Grüße first.\r\n".encode("utf-16"))
    page = owner.get("/rules")
    assert "- Grüße first.</textarea>" in page.text
    assert "Nothing was changed" in said(owner.submit("/rules", text="- Grüße first.", etag=version_of(page)))
    saved = owner.submit("/rules", text="- Grüße first.\r\n- Ask <b>once</b>.", etag=version_of(page))
    assert "Added: - Ask <b>once</b>." in said(saved)
    assert file.read_bytes() == "- Grüße first.\r\n- Ask <b>once</b>.\r\n".encode()
    assert box.agent("ada").call("GET", "/briefing")["rules"] == "- Grüße first.\n- Ask <b>once</b>."
    assert "as they were" in said(owner.submit(undo_of(saved)))
    assert file.read_bytes() == before


def test_neither_an_older_tab_nor_an_older_undo_reverts_a_newer_change(console):
    box, owner = console
    file = box.notebook / "RULES.md"
    older = owner.submit("/rules", text="- One.", etag=version_of(owner.get("/rules")))
    file.write_text("- One.\n- By hand.\n")
    refused = owner.submit("/rules", text="- One.\n- Typed.", etag=version_of(older))
    assert refused.status_code == 412
    assert "Removed: - By hand. Added: - Typed." in said(refused)
    assert "- One.\n- Typed.</textarea>" in refused.text
    assert "is not undone" in said(owner.submit(undo_of(older)))
    assert file.read_text() == "- One.\n- By hand.\n"
    owner.submit("/rules", text="", etag=version_of(refused))
    assert not file.exists()
