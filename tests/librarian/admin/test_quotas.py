import base64
import contextlib
import itertools
import uuid
from datetime import timedelta

import pytest

from appliance.core.metering import round_to_blocks
from appliance.librarian.admin.quotas import MB
from appliance.nervous import replies
from bench.harness import RunningBox
from tests.client.machine import Machine
from tests.support import commonplace, note_files, problem
from tests.web.console.helpers import NO_MODELS, said, sign_in

_names = itertools.count()


def text(number, size):
    return f"Reading {number}. {'.' * size}"


def imported(*texts):
    data = "".join(f'{{"body": "{one}"}}\n' for one in texts).encode()
    return {"files": [{"path": f"{uuid.uuid4()}.jsonl", "data": base64.b64encode(data).decode()}], "project": "ops"}


def tool(name, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


WAYS_IN = {
    "notes": lambda n: ("POST", "/m/ops", {"body": text(n, 9000)}),
    "edits": lambda n: ("PATCH", "/notes/$note", {"body": text(n, 9000)}),
    "history": lambda n: ("POST", "/history", {"body": text(n, 9000)}),
    "imports": lambda n: ("POST", "/imports", imported(f"{uuid.uuid4()} {text(n, 9000)}")),
    "events": lambda n: ("POST", "/events", {"topic": "t", "body": text(n, 9000)}),
    "drafts": lambda n: ("PUT", "/drafts/letter", {"body": text(n, 9000)}),
    "snapshots": lambda n: ("PUT", f"/snapshots/s{n}", {"body": text(n, 9000)}),
    "context": lambda n: ("POST", "/context", {"what": "decision", "text": text(n, 3000)}),
    "tasks": lambda n: ("PATCH", f"/m/ops/tasks/t{n}", {"state": {"a": text(n, 9000)}}),
    "jobs": lambda n: ("POST", f"/jobs/j{n}/runs", {"ok": False, "detail": text(n, 400)}),
    "mcp": lambda n: ("POST", "/mcp", tool("memory_write", project="tools", body=text(n, 9000))),
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with contextlib.closing(RunningBox(tmp_path_factory.mktemp("quotas") / "data", NO_MODELS)) as box:
        yield box


def new_agent(box, *, left=MB, **rights):
    """An agent with so many bytes left of its quota."""
    key = box.owner.call("POST", "/keys", {"agent": f"a{next(_names)}", "quota_mb": 1, **rights})
    box.library.usage.meter(key["id"]).add(MB - left)
    agent = box.client(key["key"])
    agent.name, agent.id = key["agent"], key["id"]
    return agent


def stored(box, agent):
    return next(key["stored_bytes"] for key in box.owner.call("GET", "/keys")["results"] if key["id"] == agent.id)


@pytest.mark.parametrize("way", WAYS_IN)
def test_every_way_in_is_counted_and_ends_at_the_quota(shared, way):
    agent, note = new_agent(shared, left=40_000), shared.owner.write(f"For {way}.")
    for number in range(40):  # each adds at least 1,000 bytes
        method, path, body = WAYS_IN[way](number)
        headers = {"If-Match": "*"} if way == "edits" else {"Accept": "application/json, text/event-stream"}
        reply = agent.request(method, path.replace("$note", note["id"]), json=body, headers=headers)
        if reply.is_error or '"isError":true' in reply.text:
            break
    assert number > 0
    assert reply.status_code == (200 if way == "mcp" else 507)
    assert "storage quota of 1 MB" in reply.text
    assert f"commonplace key change {agent.id} --quota" in reply.text
    assert stored(shared, agent) < MB + 40_000


def test_beyond_its_quota_a_key_reads_acknowledges_and_lets_go(shared):
    agent = new_agent(shared)
    agent.call("POST", "/leases/lead", {})
    event = shared.owner.call("POST", "/events", {"topic": "t", "to": agent.name})
    shared.library.usage.meter(agent.id).add(MB)
    agent.call("GET", "/briefing")
    agent.call("POST", "/triggers", {"prompt": "anything"})
    agent.call("POST", "/inbox/ack", {"ids": [event["id"]]})
    assert agent.call("GET", "/inbox")["results"] == []
    before = stored(shared, agent)
    assert agent.post("/leases/lead/release", headers={"Idempotency-Key": "1"}).json()["holder"] is None
    assert (stored(shared, agent) - before) % 4096 == 0  # its event may take a page, and no reply is kept
    assert any(agent.name in advice for advice in shared.owner.call("GET", "/status")["advice"])


def test_replacing_a_text_costs_nothing(shared):
    agent = new_agent(shared)
    agent.call("PUT", "/snapshots/state", {"body": text(0, 9000)})
    before = stored(shared, agent)
    for number in range(5):
        agent.call("PUT", "/snapshots/state", {"body": text(number, 9000)})
    assert stored(shared, agent) == before > 9000


def test_the_count_is_what_the_disk_has_gained(shared):
    def measure():
        found = [path for folder in ("notebook", "journal") for path in (shared.data / folder).rglob("*")]
        [(pages,), (free,)] = shared.library.nervous.rows("PRAGMA page_count; PRAGMA freelist_count")
        return sum(round_to_blocks(path.stat().st_size) for path in found) + (pages - free) * 4096

    agent, before = new_agent(shared), measure()
    for number in range(4):
        item = agent.call("POST", "/context", {"what": "instruction", "text": text(number, 900)})
        agent.call("POST", "/context", {"what": "finished", "item": item["item"]["id"]})
        note = agent.write(text(number, 900), name="reading")
        agent.patch(f"/notes/{note['id']}", json={"body": f"Now {number}."}, headers={"If-Match": "*"})
        agent.call("POST", "/reflect", {"summary": text(number, 900), "project": "ops", "learned": [f"L {number}."]})
        done = agent.call("POST", "/imports", imported(f"Imported {uuid.uuid4()}"))
        agent.call("POST", f"/imports/{done['id']}/undo")
    assert stored(shared, agent) == pytest.approx(measure() - before, abs=16_384)  # a daily note may be written


def test_one_import_cannot_pass_the_quota_and_leaves_nothing(shared):
    agent, before = new_agent(shared), note_files(shared)
    assert "past its storage quota" in problem(
        agent.post("/imports", json=imported(*(text(n, 90_000) for n in range(12)))), 507
    )
    assert note_files(shared) == before


def test_stored_replies_count_until_they_expire_also_for_a_key_that_only_reads(shared):
    shared.owner.write(text(0, 3000), triggers=["kiln"])
    agent = new_agent(shared, left=2000, read_only=True)
    for _ in range(20):
        agent.post(
            "/triggers", json={"prompt": "kiln"}, headers={"Idempotency-Key": str(uuid.uuid4())}
        ).raise_for_status()
    assert MB <= stored(shared, agent) < MB + 5000
    replies.expire(shared.library.nervous, shared.library.usage, shared.clock.now() + timedelta(days=3))
    assert stored(shared, agent) == MB - 2000


def test_the_spool_keeps_a_write_until_the_quota_is_raised(shared, tmp_path):
    agent = new_agent(shared, left=0)
    machine = Machine(tmp_path, shared, agent.key)
    told = machine.json("write", "-p", "spooled", "Kept for later.")
    assert (told["spooled"], "storage quota" in told["detail"]) == (True, True)
    assert "1.0 of 5 MB" in commonplace("key", "change", agent.name, "--quota", 5, "--data", shared.data)
    machine.run("write", "-p", "spooled", "The next one.")
    assert len(agent.everything("/m/spooled")) == 2


def test_limits_change_at_once_and_outlast_a_rotation_and_a_restart(shared):
    agent = new_agent(shared, left=MB // 2)
    shared.owner.write("In the books.", "books")
    with agent.stream("GET", "/events/stream") as stream:
        lines = stream.iter_lines()
        next(lines)
        shared.owner.call("PATCH", f"/keys/{agent.id}", {"projects": ["Ops"], "read_only": True})
        shared.owner.call("POST", "/events", {"topic": "t", "body": "quokka", "project": "books"})
        assert "quokka" not in "".join(lines)
    problem(agent.get("/m/books"), 403)
    shared.owner.call("PATCH", f"/keys/{agent.id}", {"requests_per_minute": 2})
    assert [agent.get("/m").status_code for _ in range(3)] == [200, 200, 429]
    agent.id = shared.owner.call("POST", f"/keys/{agent.id}/rotate")["id"]
    shared.restart()
    [key] = shared.owner.call("PATCH", f"/keys/{agent.name}", {"read_only": False})["results"]
    assert [key[name] for name in ("projects", "quota_bytes", "stored_bytes")] == [["ops"], MB, MB // 2]
    shared.owner.call("PATCH", f"/keys/{agent.id}", {"reset_usage": True})
    assert stored(shared, agent) == 0
    for which, change in [("owner", {"quota_mb": 1}), (agent.id, {"quota_mb": 0}), (agent.id, {"role": "none"})]:
        problem(shared.owner.patch(f"/keys/{which}", json=change), 400)


def test_the_console_shows_usage_and_changes_limits(shared):
    agent = new_agent(shared, left=MB // 2, projects=["ops"])
    with contextlib.closing(sign_in(shared)) as visitor:
        assert "stored 500 kB of 1 MB" in said(visitor.get("/agents"))
        assert 'value="ops" checked' in visitor.get(f"/keys/{agent.id}").text
        refused = visitor.submit(f"/keys/{agent.id}", quota_mb="lots", projects="ops")
        assert ("whole number" in refused.text, 'value="lots"' in refused.text) == (True, True)
        assert "stored 500 kB of 7 MB" in said(visitor.submit(f"/keys/{agent.id}", quota_mb="7", read_only="on"))
    key = shared.library.keys.get(agent.id)
    assert (key.read_only, key.projects) == (True, ("ops",))
