"""Agents that can only fetch a URL."""

import logging.handlers
import re

import pytest

from appliance.web.api import load_routes
from appliance.web.markdown import as_markdown
from appliance.web.middleware import OPEN


@pytest.fixture
def fetch(box):
    return lambda path, method="GET", **options: box.owner.request(
        method, path, headers={"Authorization": ""}, **options
    )


def test_a_key_in_the_url_reads_markdown_that_is_not_cached(box, fetch):
    note, key = box.owner.write("Müller's ferry leaves at 06:10."), box.agent("scout").key
    for path in (
        "/search?q=M%C3%BCller&",
        f"/notes/{note['id']}?",
        "/m/ops?",
        "/ask?q=ferry&",
        "/briefing?task=ferry&",
    ):
        reply = fetch(f"{path}key={key}")
        assert reply.headers["content-type"].startswith("text/markdown"), reply.text
        assert (reply.headers["cache-control"], reply.headers["referrer-policy"]) == ("no-store", "no-referrer")
        assert note["id"] in reply.text
        assert "leaves at 06:10" in reply.text
    assert fetch(f"/search?q=ferry&key={key}&format=json").json()["results"][0]["id"] == note["id"]
    assert box.owner.get("/search?q=ferry", headers={"Accept": "text/markdown"}).text.startswith("## ")


def test_a_key_in_the_url_neither_writes_nor_rules_nor_is_repeated(box, fetch, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    log = logging.handlers.BufferingHandler(100_000)  # caplog would also switch on loggers that the box switches off
    monkeypatch.setattr(logging.getLogger(), "handlers", [log])
    key, private = box.owner.key, box.agent("scout").write("My own.", "private")
    replies = [
        (401, fetch(f"/m/ops?key={key}", "POST", json={"body": "No."})),
        (401, fetch(f"/mcp?key={key}", "POST", json={"jsonrpc": "2.0", "id": 1, "method": "ping"})),
        (403, fetch(f"/keys?key={key}")),
        (403, fetch(f"/status?key={key}")),
        (404, fetch(f"/notes/{private['id']}?key={key}")),
        (400, fetch(f"/search?key={key}")),
        (400, fetch(f"/search?q=a&limit=many&key={key}")),
        (404, fetch(f"/nowhere?key={key}")),
        (401, fetch(f"/m?key={key}x")),
        (401, fetch("/m?key=")),
    ]
    for status, reply in replies:
        assert (reply.status_code, reply.headers["cache-control"]) == (status, "no-store"), reply.text
        assert key not in reply.text + str(reply.headers)
    assert not [record for record in log.buffer if key in record.getMessage() and record.name != "httpx"]
    assert box.owner.call("GET", "/m/ops")["results"] == []


def test_a_notes_text_cannot_pose_as_another_result():
    text = as_markdown({"results": [{"title": "One\n## Two", "id": "a", "body": "x\n\n## Three\r## Four"}]})
    assert [line for line in text.splitlines() if line.startswith("#")] == ["## One ## Two"]


def test_what_is_open_and_what_the_page_promises(box, fetch):
    routes = [route for route in load_routes().routes if hasattr(route, "route_handlers")]
    opened = {route.path for route in routes for handler in route.route_handlers if handler.opt.get(OPEN)}
    assert opened == {"/health", "/llms.txt", "/openapi.json", "/commonplace.pyz"}
    assert [fetch(path).status_code for path in opened] == [200] * 4

    def shape(path):
        return re.sub(r"\{\w+\}", "{}", path)

    document = fetch("/openapi.json").json()
    operations = {
        (verb.upper(), shape(path)): each for path, all_ in document["paths"].items() for verb, each in all_.items()
    }
    promised = re.findall(r"^- `([A-Z]+) ([^`?]+)\??([^`]*)`(?: \{(.*?)\})?", fetch("/llms.txt").text, re.MULTILINE)
    assert len(promised) > 20
    for method, path, query, fields in promised:
        operation = operations[method, shape(path)]
        assert set(re.findall(r"\w+", query)) <= {each["name"] for each in operation.get("parameters", [])}, path
        if fields:
            (name,) = re.findall(r"#/components/schemas/(\w+)", str(operation["requestBody"]))
            assert set(re.findall(r"\w+", fields)) <= set(document["components"]["schemas"][name]["properties"]), path
