"""MCP as the official Python client and as plain HTTP see it."""

import asyncio
import json

import pytest

from appliance.core import files
from appliance.core.errors import StorageFailed
from appliance.core.tokens import estimate_tokens
from tests.client.sessions import HANDSHAKE, STATELESS, over_http, use
from tests.web.mcp.calls import PING, call, refusal, result


@pytest.mark.parametrize(("mode", "revision"), [(HANDSHAKE, "2025-11-25"), (STATELESS, "2026-07-28")])
def test_the_official_client_writes_and_finds_a_note(box, mode, revision):
    async def work():
        async with over_http(box, box.agent("scout").key, mode) as session:
            assert session.protocol_version == revision
            assert "think → recall → plan → act → reflect" in session.instructions
            assert "write at once" in session.instructions
            note = await use(
                session, "write", project="ops", body="Müller backs up the wiki at 02:45.", kind="decision"
            )
            assert (await use(session, "search", query="wiki backup"))["results"][0]["id"] == note["id"]
            read = await use(session, "read", id=note["id"])
            assert read.items() <= box.owner.note(note["id"]).items()
            assert (read["agent"], read["body"]) == ("scout", "Müller backs up the wiki at 02:45.")
            assert (await use(session, "projects"))["results"] == [{"name": "ops", "notes": 1}]

    asyncio.run(work())


def test_there_are_few_tools_and_their_schemas_are_flat(box):
    listing = box.owner.post("/mcp", json={**PING, "method": "tools/list"})
    tools = {tool["name"]: tool for tool in listing.json()["result"]["tools"]}
    assert len(tools) <= 14
    assert estimate_tokens(listing.text) <= 2500
    assert not [word for word in ("$ref", "$defs", "anyOf", "oneOf", "allOf") if word in listing.text]
    for name, tool in tools.items():
        assert name.startswith("memory_")
        assert {"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"} <= set(tool["annotations"])
        assert all(isinstance(field["type"], str) for field in tool["inputSchema"]["properties"].values())
    fixed = {"write": ["project", "body"], "search": ["query"], "read": ["id"], "projects": []}
    assert {name: tools[f"memory_{name}"]["inputSchema"]["required"] for name in fixed} == fixed


def test_the_transport(box):
    agent = box.agent("scout")
    notified = agent.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (notified.status_code, notified.content) == (202, b"")
    assert [agent.request(method, "/mcp").status_code for method in ("GET", "DELETE")] == [405, 405]
    assert agent.post("/mcp", json=PING, headers={"Authorization": ""}).status_code == 401
    assert call(agent, "write", project="ops", body="x" * 2_100_000).status_code == 413
    for broken in (b"", b"{", b"[]", b"\xff", b"[" * 100_000):
        assert agent.post("/mcp", content=broken, headers={"Content-Type": "application/json"}).status_code == 400
    assert "UTF-8" in agent.post("/mcp", content=b'"\xf0\x9f"').json()["detail"]
    assert "memory_write" in call(agent, "forget").json()["error"]["message"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    greeted = agent.post("/mcp", json={**PING, "method": "initialize", "params": hello})
    assert greeted.json()["result"]["protocolVersion"] == "2025-06-18"


def send_statelessly(agent, method, *, revision="2026-07-28", headers=None, **params):
    meta = {"io.modelcontextprotocol/protocolVersion": revision, "io.modelcontextprotocol/clientCapabilities": {}}
    said = {"MCP-Protocol-Version": revision, "Mcp-Method": method, "Mcp-Name": params.get("name", "")}
    message = {**PING, "method": method, "params": {"_meta": meta, **params}}
    return agent.post("/mcp", json=message, headers=said | (headers or {}))


def test_a_faulty_message_gets_the_status_and_the_code_that_the_official_server_gives(box):
    def send(message, **headers):
        return box.owner.post("/mcp", json=message, headers=headers)

    replies = [
        (send({**PING, "id": None}), 400, -32600),
        (send({**PING, "jsonrpc": "1.0"}), 400, -32600),
        (send({**PING, "params": []}), 400, -32600),
        (send(PING, accept="text/event-stream"), 406, -32600),
        (send({**PING, "method": "resources/list"}), 200, -32601),
        (send({**PING, "method": "initialize"}), 200, -32602),
        (send({**PING, "method": "tools/call"}), 200, -32602),
        (send_statelessly(box.owner, "initialize"), 404, -32601),
        (send_statelessly(box.owner, "tools/list", _meta={}), 400, -32602),
        (send_statelessly(box.owner, "tools/list", headers={"Mcp-Method": "tools/call"}), 400, -32020),
        (send_statelessly(box.owner, "tools/call", headers={"Mcp-Name": "other"}, name="memory_projects"), 400, -32020),
        (send_statelessly(box.owner, "tools/list", revision="2099-01-01"), 400, -32022),
    ]
    assert [(reply.status_code, reply.json()["error"]["code"]) for reply, *_ in replies] == [one[1:] for one in replies]
    assert replies[-1][0].json()["error"]["data"]["supported"] == ["2026-07-28"]


def test_a_fault_in_a_tool_is_an_error_of_that_call_alone(box, monkeypatch):
    monkeypatch.setattr(files, "write", lambda *_, **__: 1 / 0)
    reply = call(box.owner, "write", project="ops", body="Late.")
    assert (reply.status_code, reply.json()["error"]["code"]) == (200, -32603)


def test_any_name_reaches_the_box_but_no_foreign_page_does(box):
    for host, origin, status in [
        ("192.168.1.20:7350", None, 200),
        ("memory.example.org", None, 200),
        ("commonplace.local:7350", "http://commonplace.local:7350", 200),
        ("box:7350", "http://BOX:7350", 200),
        ("192.168.1.20:7350", "http://192.168.1.20:7350", 200),
        ("[fd00::1]:7350", "http://[fd00::1]:7350", 200),
        ("192.168.1.20:7350", "http://192.168.1.20:8000", 403),
        ("commonplace.local:7350", "https://example.org", 403),
        ("rebound.example.org:7350", "http://rebound.example.org:7350", 403),
        ("box:7350", "null", 403),
        ("box:7350", "http://[", 403),
    ]:
        headers = {"Host": host} | ({"Origin": origin} if origin else {})
        assert box.owner.post("/mcp", json=PING, headers=headers).status_code == status, (host, origin)


def test_a_refusal_is_a_tool_error_in_the_boxs_words(box):
    reader, secret = box.agent("reader", read_only=True, projects=["ops"]), box.owner.write("Salaries.", "hr")
    assert (
        refusal(reader, "write", project="ops", body="x") == reader.post("/m/ops", json={"body": "x"}).json()["detail"]
    )
    assert refusal(reader, "read", id=secret["id"]) == reader.get(f"/notes/{secret['id']}").json()["detail"]
    assert result(reader, "search", query="salaries") == {"results": [], "notice": "Nothing matches."}
    assert "`body`" in refusal(box.owner, "write", project="ops")
    assert "takes: project, body" in refusal(box.owner, "write", project="ops", body="x", agent="someone")
    assert "kind" in refusal(box.owner, "write", project="ops", body="x", kind="rumour")
    assert "lease" in refusal(box.owner, "claim", key="coordinator", seconds=60)


def test_arguments_are_taken_as_meant_and_results_stay_short(box):
    body = "".join(f"Paragraph {number} is about the ferry.\n\n" for number in range(900))
    note = result(box.owner, "write", project="ops", body=body, title=None, tags="boats")
    assert box.owner.note(note["id"])["tags"] == ["boats"]
    (hit,) = result(box.owner, "search", query="ferry", limit="1")["results"]
    assert hit["partial"]
    assert len(json.dumps(hit)) < 2000
    first = result(box.owner, "read", id=note["id"])
    rest = result(box.owner, "read", id=note["id"], offset=first["next_offset"])
    assert (first["body"] + rest["body"], "next_offset" in rest) == (body, False)


def test_a_task_is_changed_only_from_its_current_version_and_can_be_reopened(box):
    task = {"project": "ops", "task": "move"}
    first = result(box.owner, "task", **task, state={"step": 1, "host": "a"})
    assert result(box.owner, "task", **task, state={"host": None}, etag=first["etag"])["state"] == {"step": 1}
    assert "changed since" in refusal(box.owner, "task", **task, state={"step": 2}, etag=first["etag"])
    assert [result(box.owner, "task", **task, status=to)["status"] for to in ("closed", "open")] == ["closed", "open"]


def test_a_retry_outlasts_a_full_disk_and_happens_once(box, monkeypatch):
    def full(*_, **__):
        raise StorageFailed("The disk is full.")

    token = {"Idempotency-Key": "once"}
    with monkeypatch.context() as patch:
        patch.setattr(files, "write", full)
        assert refusal(box.owner, "write", project="ops", body="Late.") == "The disk is full."
        assert call(box.owner, "write", token, project="ops", body="Late.").status_code == 507
    first, second = (call(box.owner, "write", token, project="ops", body="Late.").json() for _ in range(2))
    assert first == second
    assert first["result"]["structuredContent"]["new"]


def test_a_batch_is_answered_in_the_one_revision_that_has_them(box):
    def send(messages, revision="2025-03-26"):
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": revision}
        return box.owner.post(
            "/mcp", json=messages, headers={**headers, "Idempotency-Key": f"{revision}-{len(messages)}"}
        )

    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    writes = [
        {"jsonrpc": "2.0", "id": body, "method": "tools/call", "params": {"name": "memory_write", "arguments": note}}
        for body in ("quince", "medlar")
        for note in [{"project": "ops", "body": body}]
    ]
    assert send(writes, "2025-06-18").status_code == 400
    assert [reply["id"] for reply in send([notice, *writes]).json()] == ["quince", "medlar"]
    assert sorted(note["body"] for note in box.owner.everything("/m/ops")) == ["medlar", "quince"]
    assert [send(batch).status_code for batch in ([notice], [], [notice] * 21)] == [202, 400, 400]
