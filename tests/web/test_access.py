"""The access policy, as one table over every route and tool.

An agent called `insider` has put a marked word into every kind of record: BOOKS into the project `books`, DESK onto its
desk, and PRIVATE into its private notes. Each row says who may make a request, and which word its reply shows to
those who may read it. Whatever the row, no reply may show a word to anyone else.
"""

import base64
import contextlib
import itertools
import json
from dataclasses import dataclass
from datetime import timedelta

import pytest

from appliance.web.api import load_routes
from appliance.web.mcp.tools import TOOLS
from bench.harness import RunningBox
from tests.support import note_files

BOOKS, DESK, PRIVATE = "quokka", "numbat", "wombat"

OWNER = {"owner"}
INSIDERS = OWNER | {"insider"}
BOOKS_WRITERS = INSIDERS | {"writer"}
BOOKS_READERS = BOOKS_WRITERS | {"reader", "bookkeeper"}
WRITERS = BOOKS_WRITERS | {"outsider"}
KEYS = BOOKS_READERS | {"outsider"}
BACKUP_KEYS = OWNER | {"vault"}
ANYONE = KEYS | {"vault", "revoked", "stranger"}

RIGHTS = {
    "insider": {},
    "writer": {},
    "reader": {"read_only": True},
    "bookkeeper": {"read_only": True, "projects": ["books"]},
    "outsider": {"projects": ["ops"]},
    "vault": {"backups_only": True},
    "revoked": {},
}
READERS_OF = {BOOKS: BOOKS_READERS, DESK: BOOKS_WRITERS | {"reader"}, PRIVATE: INSIDERS}


@dataclass
class Row:
    route: str  # as the application names it, or a tool
    allowed: set
    url: str = ""  # by default, the route's path
    body: object = None
    shows: str = ""


IN_BOOKS = {"project": "books"}
FILE = {"path": "MEMORY.md", "data": base64.b64encode(b"- Rent is due monthly.").decode()}

TABLE = [
    Row("GET /health", ANYONE),
    Row("GET /openapi.json", ANYONE),
    Row("GET /llms.txt", ANYONE),
    Row("GET /commonplace.pyz", ANYONE),
    Row("GET /on-the-box/claim-code", set()),
    Row("PUT /on-the-box/password", set(), body={"password": "a new password"}),
    Row("POST /mcp", KEYS, body={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
    # Notes
    Row("GET /m", KEYS),
    Row("GET /m/{project}", BOOKS_READERS, "/m/books", shows=BOOKS),
    Row("GET /m/{project}", BOOKS_READERS, "/m/books?q=ledger&deep=true", shows=BOOKS),
    Row("GET /m/{project}", KEYS, "/m/private?agent=insider"),
    Row("GET /m/{project}/named/{name}", BOOKS_READERS, "/m/books/named/state?agent=insider", shows=BOOKS),
    Row("GET /m/{project}/named/{name}", {"insider"}, "/m/private/named/state?agent=insider", shows=PRIVATE),
    Row("GET /search", KEYS, "/search?q=ledger&status=all&limit=100", shows=PRIVATE),
    Row("GET /search", KEYS, "/search?q=ledger&status=all&limit=100&histories=true", shows=DESK),
    Row("GET /recall", KEYS, "/recall?q=ledger&status=all&tokens=50000", shows=DESK),
    Row("GET /recall", KEYS, "/recall?q=ledger&tokens=50000&format=markdown", shows=PRIVATE),
    Row("GET /recall", KEYS, "/recall?since=2000-01-01&tokens=50000", shows=DESK),
    Row("GET /recall", BOOKS_READERS, "/recall?around=$note&tokens=50000", shows=BOOKS),
    Row("GET /recall", READERS_OF[DESK], "/recall?around=$entry&tokens=50000", shows=DESK),
    Row("GET /notes/{note_id}", BOOKS_READERS, "/notes/$note", shows=BOOKS),
    Row("GET /notes/{note_id}", INSIDERS, "/notes/$private", shows=PRIVATE),
    Row("GET /notes/{note_id}", READERS_OF[DESK], "/notes/$entry", shows=DESK),
    Row("GET /notes/{note_id}/versions", BOOKS_READERS, "/notes/$note/versions", shows=BOOKS),
    Row("POST /m/{project}", BOOKS_WRITERS, "/m/books", {"body": "New."}),
    Row("POST /m/{project}", OWNER, "/m/global", {"body": "New."}),
    Row("POST /m/{project}", WRITERS, "/m/private", {"body": "New."}),
    Row("PATCH /notes/{note_id}", BOOKS_WRITERS, "/notes/$note", {"tags": ["a"]}),
    Row("PATCH /notes/{note_id}", INSIDERS, "/notes/$private", {"tags": ["a"]}),
    Row("PATCH /notes/{note_id}", OWNER, "/notes/$note", {"endorsed": True}),
    Row("POST /notes/{note_id}/archive", BOOKS_WRITERS, "/notes/$spare/archive"),
    Row("POST /notes/{note_id}/restore", OWNER, "/notes/$spare/restore"),
    # The board and the nervous system
    Row("GET /events", KEYS, shows=BOOKS),
    Row("GET /events", BOOKS_READERS, "/events?project=books", shows=BOOKS),
    Row("GET /events/stream", KEYS, "/events/stream?after=0", shows=BOOKS),
    Row("POST /events", BOOKS_WRITERS, body={"topic": "t", **IN_BOOKS}),
    Row("POST /events", WRITERS, body={"topic": "t"}),
    Row("GET /inbox", KEYS),
    Row("POST /inbox/ack", WRITERS, body={"ids": []}),
    Row("POST /claims", BOOKS_WRITERS, body={"key": "k", **IN_BOOKS}),
    Row("GET /sources", KEYS, shows=BOOKS),
    Row("GET /sources/{name}/changes", BOOKS_READERS, "/sources/bank/changes?project=books", shows=BOOKS),
    Row("POST /sources/{name}", BOOKS_WRITERS, "/sources/spare", {"ok": True, **IN_BOOKS}),
    Row("PATCH /sources/{name}", BOOKS_WRITERS, "/sources/spare", {"muted": True, **IN_BOOKS}),
    Row("DELETE /sources/{name}", BOOKS_WRITERS, "/sources/$caller?project=books"),
    Row("GET /jobs", KEYS, shows=BOOKS),
    Row("GET /jobs/{name}/runs", BOOKS_READERS, "/jobs/sums/runs?project=books", shows=BOOKS),
    Row("PUT /jobs/{name}", BOOKS_WRITERS, "/jobs/spare", {"schedule": "1d", **IN_BOOKS}),
    Row("POST /jobs/{name}/runs", BOOKS_WRITERS, "/jobs/spare/runs", {"ok": True, **IN_BOOKS}),
    Row("DELETE /jobs/{name}", BOOKS_WRITERS, "/jobs/$caller?project=books"),
    Row("GET /drafts", KEYS, shows=BOOKS),
    Row("GET /drafts/{name}", BOOKS_READERS, f"/drafts/{BOOKS}?project=books", shows=BOOKS),
    Row("PUT /drafts/{name}", BOOKS_WRITERS, "/drafts/spare", {"body": "New.", **IN_BOOKS}),
    Row("GET /agents", KEYS),
    Row("GET /leases", KEYS, shows=BOOKS),
    Row("POST /leases/{name}", BOOKS_WRITERS, "/leases/$caller", IN_BOOKS),
    Row("POST /leases/{name}/release", BOOKS_WRITERS, "/leases/$caller/release", IN_BOOKS),
    # Agents' files and tasks
    Row("GET /briefing", KEYS, "/briefing?task=ledger", shows=BOOKS),
    Row("GET /ask", KEYS, "/ask?q=ledger&limit=20", shows=BOOKS),
    Row("POST /triggers", KEYS, body={"prompt": "the ledger"}, shows=BOOKS),
    Row("GET /problems", KEYS),
    Row("GET /problems", BOOKS_READERS, "/problems?project=books&state=open"),
    Row("GET /history", KEYS, shows=DESK),
    Row("GET /history", KEYS, "/history?q=ledger", shows=PRIVATE),
    Row("GET /daily/{date}", KEYS, "/daily/today", shows=DESK),
    Row("GET /context", KEYS, "/context?agent=insider", shows=BOOKS),
    Row("GET /snapshots", READERS_OF[DESK], "/snapshots?agent=insider", shows=DESK),
    Row("GET /snapshots/{name}", READERS_OF[DESK], f"/snapshots/{DESK}?agent=insider", shows=DESK),
    Row("POST /history", BOOKS_WRITERS, body={"body": "New.", **IN_BOOKS}),
    Row(
        "POST /turns",
        BOOKS_WRITERS,
        body={"turns": [{"program": "codex", "conversation": "c", "asked": "Hi", "at": "2026-01-05"}], **IN_BOOKS},
    ),
    Row("POST /context", BOOKS_WRITERS, body={"what": "decision", "text": "New.", **IN_BOOKS}),
    Row("POST /reflect", BOOKS_WRITERS, body={"summary": "New.", **IN_BOOKS}),
    Row("POST /reflect", WRITERS, body={"summary": "New."}),
    Row("PUT /snapshots/{name}", WRITERS, "/snapshots/spare", {"body": "New."}),
    Row("GET /m/{project}/tasks", BOOKS_READERS, "/m/books/tasks"),
    Row("GET /m/{project}/tasks/{task}", BOOKS_READERS, "/m/books/tasks/audit", shows=BOOKS),
    Row("PATCH /m/{project}/tasks/{task}", BOOKS_WRITERS, "/m/books/tasks/$caller", {"state": {"a": 1}}),
    Row("POST /m/{project}/tasks/{task}/close", BOOKS_WRITERS, "/m/books/tasks/$caller/close"),
    # Moving in and out
    Row("GET /export", KEYS, shows=PRIVATE),
    Row("GET /sync", KEYS, shows=BOOKS),
    Row("POST /sync/files", KEYS, body={"paths": ["$mirrored", "daily/$today.md"]}, shows=BOOKS),
    Row("GET /imports", KEYS),
    Row("POST /imports", BOOKS_WRITERS, body={"files": [FILE], "dry_run": True, **IN_BOOKS}),
    Row("POST /imports/{import_id}/undo", INSIDERS, "/imports/$import/undo"),
    # The owner's
    Row("GET /status", OWNER),
    Row("GET /check", OWNER),
    Row("GET /keys", OWNER),
    Row("POST /keys", OWNER, body={"agent": "spare"}),
    Row("PATCH /keys/{which}", OWNER, "/keys/writer", {"quota_mb": 500}),
    Row("POST /keys/{which}/rotate", OWNER, "/keys/spare/rotate"),
    Row("POST /keys/{which}/revoke", OWNER, "/keys/spare/revoke"),
    Row("POST /backups", OWNER),
    Row("GET /backups/newest", BACKUP_KEYS),
    Row("GET /backups/{name}", BACKUP_KEYS, "/backups/$backup"),
    Row("POST /backups/{name}/copies", BACKUP_KEYS, "/backups/$backup/copies", {"sha256": "0"}),
    Row("GET /space", OWNER),
    Row("POST /space/free", OWNER),
    Row("POST /purge", OWNER, body={"text": "not there"}),
    Row("POST /purge/agent", OWNER, body={"agent": "insider", "since": "2020-01-01"}),
    Row("POST /reindex", OWNER),
    Row("GET /topics", OWNER),
    Row("GET /reviews", OWNER),
    Row("GET /reviews/{review_id}", OWNER, "/reviews/$review"),
    Row("GET /decisions", OWNER),
    Row("POST /decisions", OWNER, body={"reviews": ["$review"], "choice": "keep_both"}),
    Row("POST /decisions/archive-extracted", OWNER, body={"dry_run": True}),
    Row("POST /decisions/archive", OWNER, body={"agent": "insider", "since": "2020-01-01", "dry_run": True}),
    Row("GET /secrets", OWNER),
    Row("POST /decisions/secrets", OWNER, body={"ids": ["$masked"], "choice": "done"}),
    Row("POST /decisions/{decision_id}/undo", OWNER, "/decisions/$decision/undo"),
    Row("POST /advice", OWNER),
    Row("GET /proposals", OWNER),
    Row("GET /proposals/{proposal_id}", OWNER, "/proposals/$proposal", shows=BOOKS),
    Row("POST /proposals/{proposal_id}/reject", OWNER, "/proposals/$proposal/reject"),
    Row("POST /proposals/{proposal_id}/approve", OWNER, "/proposals/$proposal/approve"),
    Row("POST /proposals/{proposal_id}/undo", OWNER, "/proposals/$proposal/undo"),
    Row("GET /dreams", OWNER),
    Row("GET /dreams/{dream_id}", OWNER, "/dreams/$dream"),
    Row("POST /dreams/{dream_id}/undo", OWNER, "/dreams/$dream/undo"),
    # MCP
    Row("memory_projects", KEYS, body={}),
    Row("memory_search", KEYS, body={"query": "ledger", "limit": 100}, shows=PRIVATE),
    Row("memory_search", BOOKS_READERS, body={"query": "ledger", **IN_BOOKS}, shows=BOOKS),
    Row("memory_timeline", KEYS, body={}),
    Row("memory_read", READERS_OF[DESK], body={"id": "$entry", "around": 10}, shows=DESK),
    Row("memory_read", INSIDERS, body={"id": "$private"}, shows=PRIVATE),
    Row("memory_briefing", KEYS, body={"task": "ledger"}, shows=BOOKS),
    Row("memory_ask", KEYS, body={"question": "ledger"}),
    Row("memory_inbox", KEYS, body={"topic": "*", "limit": 100}, shows=BOOKS),
    Row("memory_task", BOOKS_READERS, body={"task": "audit", **IN_BOOKS}, shows=BOOKS),
    Row("memory_task", BOOKS_WRITERS, body={"task": "audit", "state": {"a": 1}, **IN_BOOKS}),
    Row("memory_write", BOOKS_WRITERS, body={"body": "New.", **IN_BOOKS}),
    Row("memory_write", OWNER, body={"body": "New.", "project": "global"}),
    Row("memory_task", KEYS, body={}),
    Row("memory_edit", BOOKS_WRITERS, body={"id": "$edited", "etag": "$etag", "body": "Edited to the same."}),
    Row("memory_context", BOOKS_WRITERS, body={"what": "decision", "text": "New.", **IN_BOOKS}),
    Row("memory_reflect", BOOKS_WRITERS, body={"summary": "New.", **IN_BOOKS}),
    Row("memory_post", BOOKS_WRITERS, body={"topic": "t", "body": "New.", **IN_BOOKS}),
    Row("memory_claim", BOOKS_WRITERS, body={"key": "k", **IN_BOOKS}),
    Row("POST /dreams", OWNER, "/dreams?dry_run=true"),  # last, as it runs on in the background
]


class World:
    def __init__(self, box):
        self.box = box
        self.clients = {name: box.agent(name, **rights) for name, rights in RIGHTS.items()}
        self.clients |= {"owner": box.owner, "stranger": box.client("cp_unknown")}
        box.owner.call("POST", "/keys/revoked/revoke")
        self.ids = {"dream": box.owner.dream()["id"]}
        insider = self.clients["insider"]
        for days in (-6, 0, 0, 0, 6):
            box.clock.advance(timedelta(days=days))
            insider.call("POST", f"/sources/{BOOKS}", {"ok": False, **IN_BOOKS})
        self.ids["proposal"] = box.owner.call("POST", "/advice")["made"][0]["id"]
        for project, word in (("books", BOOKS), ("private", PRIVATE), (None, DESK)):
            text, where = f"The ledger says {word}.", {"project": project} if project else {}
            self.ids["entry"] = insider.call("POST", "/history", {"body": text, **where})["id"]
            insider.call("POST", "/context", {"what": "instruction", "text": text, **where})
            if project:
                self.ids[project] = insider.write(text, project, name="state", triggers=["ledger"])["id"]
        self.ids["note"] = insider.write(f"The first ledger of {BOOKS}.", "books")["id"]
        edited = insider.write("Edited to the same.", "books")
        self.ids |= {"edited": edited["id"], "etag": edited["etag"].strip('"')}
        self.ids["spare"] = insider.write("Spare.", "books")["id"]
        insider.patch(f"/notes/{self.ids['note']}", json={"body": f"A ledger, {BOOKS}."}, headers={"If-Match": "*"})
        insider.call("PUT", f"/snapshots/{DESK}", {"body": DESK})
        insider.call("POST", "/events", {"topic": "t", "body": PRIVATE, "to": "owner"})
        insider.call("POST", "/events", {"topic": "t", "body": BOOKS, **IN_BOOKS})
        insider.call("PUT", f"/drafts/{BOOKS}", {"body": BOOKS, **IN_BOOKS})
        insider.call("POST", f"/leases/{BOOKS}", {"seconds": 9999, **IN_BOOKS})
        insider.call("PATCH", "/m/books/tasks/audit", {"state": {"word": BOOKS}})
        for name in ("bank", "sums", *ANYONE):
            insider.call("POST", f"/sources/{name}", {"ok": False, "detail": BOOKS, **IN_BOOKS})
            insider.call("POST", f"/jobs/{name}/runs", {"ok": True, "detail": BOOKS, **IN_BOOKS})
        self.ids["import"] = insider.call("POST", "/imports", {"files": [FILE], **IN_BOOKS})["id"]
        for title, body in itertools.product(("Port", "Host"), ("One.", "Two.")):
            insider.write(body, "books", title=title)
        self.ids["review"], decided = (review["id"] for review in box.owner.everything("/reviews"))
        self.ids["decision"] = box.owner.call("POST", "/decisions", {"reviews": [decided], "choice": "dismiss"})["id"]
        self.ids["mirrored"] = next(path for path in insider.call("GET", "/sync")["files"] if self.ids["books"] in path)
        self.ids["masked"] = insider.write("DB_PASS=Heron42\n" + "The export is slow. " * 3, "books")["id"]
        self.ids["backup"] = box.owner.call("POST", "/backups")["file"].rpartition("/")[2]
        self.ids["today"] = f"{box.clock.local():%F}"
        insider.call("POST", "/events", {"topic": "end"})

    def ask(self, row, caller):
        """Whether the request was let through, and the reply's text."""

        def filled(text):
            for name, value in (self.ids | {"caller": caller}).items():
                text = text.replace(f"${name}", value)
            return text

        body = json.loads(filled(json.dumps(row.body)))
        method, _, path = row.route.partition(" ")
        if row.route in TOOLS:
            method, path = "POST", "/mcp"
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": row.route, "arguments": body}}
        headers = {"If-Match": "*"} if "/notes/" in path else {"Accept": "application/json, text/event-stream"}
        with self.clients[caller].stream(method, filled(row.url or path), json=body, headers=headers) as reply:
            text = ""
            for part in reply.iter_text():
                text += part
                if path.endswith("/stream") and '"topic":"end"' in text:
                    break
        assert reply.status_code < 400 or reply.status_code in (401, 403, 404, 409), text
        return reply.status_code not in (401, 403, 404) and '"isError":true' not in text, text

    def state(self):
        tables = ("events", "claims", "sources", "jobs", "job_runs", "leases", "drafts", "keys")
        return note_files(self.box), [self.box.library.nervous.rows(f"SELECT * FROM {table}") for table in tables]


@pytest.fixture(scope="module")
def world(tmp_path_factory, models):
    with contextlib.closing(RunningBox(tmp_path_factory.mktemp("access") / "data")) as box:
        yield World(box)


def test_every_route_and_tool_is_in_the_table(world):
    routes = {
        f"{method} {route.path_format}"
        for route in load_routes().routes
        for method in route.methods
        if method != "OPTIONS"
    }
    assert {row.route for row in TABLE} == routes | TOOLS.keys()


@pytest.mark.parametrize("row", TABLE, ids=lambda row: f"{row.route} {row.url}".strip())
def test_who_may_and_what_they_see(world, row):
    before = world.state()
    replies = {caller: world.ask(row, caller) for caller in sorted(ANYONE - row.allowed)}
    assert world.state() == before
    replies |= {caller: world.ask(row, caller) for caller in sorted(row.allowed)}
    assert {caller for caller, (let_through, _) in replies.items() if let_through} == row.allowed
    for word, readers in READERS_OF.items():
        seen_by = {caller for caller, (_, text) in replies.items() if word in text and word not in row.url}
        assert seen_by <= readers
    if row.shows:
        assert {caller for caller, (_, text) in replies.items() if row.shows in text} >= READERS_OF[
            row.shows
        ] & row.allowed
