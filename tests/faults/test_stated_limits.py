"""The table in docs/limits-and-security.md states the limits that the code has."""

import re
from pathlib import Path

import pytest

from appliance.client.workspace import send
from appliance.core.settings import Settings
from appliance.exchange.backup import archive, restore_running
from appliance.exchange.formats import entries
from appliance.exchange.imports import staging
from appliance.index import rows
from appliance.librarian.admin import quotas
from appliance.librarian.agents import context, reflect, tasks
from appliance.librarian.board import claims
from appliance.librarian.board.events import MAX_DATA_DEPTH, MAX_EVENT_BYTES
from appliance.librarian.notes import fields
from appliance.librarian.search import notes_only
from appliance.librarian.trusted import indexing
from appliance.notebook import front_matter
from appliance.web import connections, middleware, rate_limits, routing
from appliance.web.console import guard, sign_in, site

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/limits-and-security.md").read_text()

IN_THE_CODE = {
    "open at once": [connections.MOST_CONNECTIONS],
    "URL and headers": [connections.MAX_HEAD_BYTES, connections.MAX_HEAD_PARTS],
    "path": [connections.MAX_PATH_BYTES],
    "pipelined requests": [connections.MOST_PIPELINED],
    "an unfinished request": [connections.LEAST_BYTES, connections.PATIENCE],
    "an unread reply": [connections.PATIENCE],
    "requests a minute": [Settings().server.requests_per_minute],
    "requests at once": [rate_limits.AT_ONCE, rate_limits.MOST_WAITING],
    "streams and long polls": [Settings().board.streams_per_key],
    "what it stores": [quotas.MOST_BY_DEFAULT],
    f"bodies over {rate_limits.LARGE_BYTES:,} bytes": [rate_limits.LARGE_AT_ONCE],
    "body": [routing.MAX_REQUEST_BYTES],
    "the console's sign-in form": [sign_in.MAX_OPEN_FORM],
    "`Idempotency-Key`": [middleware.MAX_IDEMPOTENCY_KEY],
    "query, question or briefing's task": [notes_only.MAX_QUERY],
    "a page of notes or versions, or a search": [rows.PAGE_CHARACTERS],
    "text of a note": [fields.MAX_BODY],
    "title or thread": [fields.MAX_LINE],
    "tags, triggers or ids": [fields.MAX_ITEMS, fields.MAX_LABEL],
    "event": [MAX_EVENT_BYTES, MAX_DATA_DEPTH],
    "a task's state": [tasks.MAX_STATE, tasks.MAX_DEPTH],
    "context item": [context.MAX_TEXT],
    "notes learned in a reflection": [reflect.MAX_LEARNED],
    "a claim's key": [claims.MAX_KEY],
    "in the notebook": [indexing.MAX_FILE_BYTES],
    "front matter": [front_matter.MAX_LENGTH, front_matter.MAX_DEPTH],
    "imported": [send.MAX_FILE_BYTES, entries.MAX_RECORDS],
    "a backup or an import uploaded in the console": [restore_running.MAX_UPLOAD, staging.MOST_FILES],
    "a console form that is sent after the session has ended": [guard.MAX_HELD, site.MOST_HELD],
    "a backup, unpacked": [archive.MAX_MANIFEST_BYTES],
}


def test_the_table_of_limits_is_the_codes():
    table = PAGE.partition("\n## Limits\n")[2].partition("## Promises")[0]
    cells = re.findall(r"^\| ([^|]+) \| ([^|]+) \|", table, re.MULTILINE)[2:]
    stated = {what: [int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*", limit)] for what, limit in cells}
    assert stated == IN_THE_CODE


def nested(depth):
    return {"in": nested(depth - 1)} if depth else "core"


@pytest.mark.usefixtures("without_models")
def test_a_limit_itself_is_within_the_limit(box):
    def statuses(over):
        events = [
            {"body": "x" * (MAX_EVENT_BYTES + over)},
            {"body": "x" * (MAX_EVENT_BYTES + over - len('{"a":1}')), "data": {"a": 1}},
            {"data": nested(MAX_DATA_DEPTH + over)},
        ]
        states = [nested(tasks.MAX_DEPTH + over), {"a": "x" * (tasks.MAX_STATE + over - len('{"a":""}'))}]
        return [
            *(box.owner.post("/events", json={"topic": "edge"} | event).status_code for event in events),
            *(box.owner.patch(f"/m/ops/tasks/{n}", json={"state": one}).status_code for n, one in enumerate(states)),
        ]

    assert (statuses(0), statuses(1)) == ([201, 201, 201, 200, 200], [400] * 5)
