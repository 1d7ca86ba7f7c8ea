"""Problems in the console, and the owner's word on them."""

import contextlib
import re
from datetime import timedelta

from appliance.nervous.problems import forget_entries
from tests.web.console.helpers import said, sign_in

TROUBLE = "The <b>Norvik</b> upload timed out again."


def test_a_problems_life(box):
    ada, entries = box.agent("ada"), []

    def run_into_it():
        box.clock.advance(timedelta(days=1))
        entries.append(ada.call("POST", "/history", {"body": TROUBLE, "title": "Monday"})["id"])

    def look():
        box.owner.call("POST", "/advice")  # which reads the histories, as a dream does
        return [(one["state"], one["days"]) for one in ada.call("GET", "/problems")["results"]]

    def find_page(state):
        return re.search(r'href="/console(/problems/\w+)"', owner.get("/problems", params={"state": state}).text)[1]

    for _ in range(3):
        run_into_it()
    with contextlib.closing(sign_in(box)) as owner:
        assert "0 open problems" in said(owner.get("/"))
        assert look() == [("open", 3)]
        today = owner.get("/")
        assert re.search(f"Open problems.*{TROUBLE}.*on 3 days.*What the agents learned", said(today))
        assert today.text.count('<rect class="trouble"') == 3
        page = owner.get(find_page("open")).text
        assert "<b>Norvik" not in page
        assert all(f'href="/console/notes/{entry}"' in page for entry in entries)

        run_into_it()  # before the mark, though it is read only after it
        box.clock.advance(timedelta(hours=1))
        assert "Marked as fixed" in said(owner.submit(find_page("open"), choice="fixed"))
        assert "fixed already" in said(owner.submit(find_page("fixed"), choice="fixed"))
        assert look() == [("fixed", 4)]
        assert ada.call("GET", "/briefing")["problems"] == []
        run_into_it()
        assert look() == [("open", 5)]
        assert "it came back" in said(owner.get("/problems"))

        owner.submit(find_page("open"), choice="dismiss")
        run_into_it()
        assert look() == []
        forget_entries(box.library.nervous, entries)  # all that a lost nervous.db takes with it
        box.restart()
        assert look() == []
        dismissed = owner.get(find_page("dismissed"))
        assert "on 6 days" in said(dismissed)
        assert re.search("Dismissed as no problem: The <b>Norvik.*Marked as fixed", said(owner.get("/decisions")))
        owner.submit(re.search(r'action="/console(/decisions/\w+/undo)"', dismissed.text)[1])
        assert look() == [("open", 6)]
