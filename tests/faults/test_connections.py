"""What a connection may do before its key is looked at, and a client that stops sending or reading."""

import contextlib
import http.client
import json
import logging
import socket
import ssl

import httpx
import pytest

from appliance.app.server import Server
from appliance.core.settings import FILE_NAME
from appliance.librarian.notes.fields import MAX_BODY
from appliance.librarian.search.notes_only import MAX_QUERY
from appliance.web import connections, rate_limits
from bench.harness import QUIET, eventually
from tests.support import make_certificate

HEALTH = b"GET /health HTTP/1.1\r\n"


@pytest.fixture
def dial(box, caplog):
    with contextlib.ExitStack() as stack:

        def connect(sending=b""):
            line = stack.enter_context(socket.socket())
            line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            line.settimeout(60)
            line.connect(("127.0.0.1", httpx.URL(box.url).port))
            line.sendall(sending)
            return line

        yield connect
    assert box.owner.get("/m").status_code == 200
    assert [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


def head(client, request, *headers):
    return "\r\n".join([f"{request} HTTP/1.1", f"Authorization: Bearer {client.key}", *headers, "\r\n"]).encode()


def reply_on(line):
    with contextlib.closing(http.client.HTTPResponse(line)) as reply:
        reply.begin()
        return reply.status, json.loads(reply.read())


def test_a_head_past_its_limits_is_refused_even_if_it_never_ends(box, dial):
    trailers = head(box.owner, "POST /m/ops", "Transfer-Encoding: chunked") + b"0\r\n"
    for sent, status, words in (
        (b"GET /?" + b"a" * 1_000_000, 431, "32,000 bytes"),
        (HEALTH + b"A: " + b"a" * 1_000_000, 431, "32,000 bytes"),
        (HEALTH + b"A: " + b"a" * connections.MAX_HEAD_BYTES + b"\r\n\r\n", 431, "32,000 bytes"),
        (HEALTH + b"A: b\r\n" * 1000, 431, "300 headers"),
        (HEALTH + b"Cookie: " + b"a=b;" * 1000 + b"\r\n\r\n", 431, "cookies"),
        (b"GET /health?" + b"a&" * 1000 + b" HTTP/1.1\r\n\r\n", 431, "parameters"),
        (b"GET /notes/" + b"a" * connections.MAX_PATH_BYTES + b" HTTP/1.1\r\n\r\n", 414, "4,000 bytes"),
        (trailers + b"A: " + b"a" * 1_000_000, 431, "32,000 bytes"),
        (b"\x16\x03\x01 hello", 400, "not well-formed HTTP"),
    ):
        answered, problem = reply_on(dial(sent))
        assert (answered, words in problem["detail"]) == (status, True), sent[:50]
    assert box.owner.get("/search", params={"q": "🐘" * MAX_QUERY, "tag": ["a"] * 100}).status_code == 200


def test_requests_may_be_pipelined_but_not_without_end(dial):
    with dial((HEALTH + b"\r\n") * 9 + HEALTH + b"Connection: close\r\n\r\n").makefile("rb") as replies:
        assert replies.read().count(b"200 OK") == 10
    with contextlib.suppress(ConnectionResetError):
        assert dial((HEALTH + b"\r\n") * 1000).recv(100) == b""


def test_a_client_that_stalls_is_dropped_and_one_that_waits_for_the_box_is_not(box, dial, monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE", 1)
    poll = dial(head(box.owner, "GET /inbox?wait=60"))
    kept = dial(HEALTH + b"\r\n")
    assert reply_on(kept)[0] == 200
    silent, in_head = dial(), dial(HEALTH)
    in_body = [dial(head(box.owner, "POST /m/ops", "Content-Length: 100") + b"{") for _ in range(rate_limits.AT_ONCE)]
    assert silent.recv(1) == b""
    assert {reply_on(line)[0] for line in (in_head, *in_body)} == {408}

    box.owner.call("POST", "/events", {"topic": "hello", "to": "owner"})  # so the key has its places back
    assert reply_on(poll)[1]["results"][0]["topic"] == "hello"
    kept.sendall(HEALTH + b"\r\n")
    assert reply_on(kept)[0] == 200


def test_unread_replies_hold_only_their_keys_places_and_not_for_ever(box, dial, monkeypatch):
    deaf, lines = box.agent("deaf"), []
    deaf.call("PUT", "/drafts/long", {"body": "é" * MAX_BODY})
    made = connections.Connection.connection_made

    def with_a_small_buffer(connection, transport):
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        lines.append(transport)
        made(connection, transport)

    monkeypatch.setattr(connections.Connection, "connection_made", with_a_small_buffer)
    monkeypatch.setattr(connections, "PATIENCE", 1)
    for _ in range(2 * rate_limits.AT_ONCE):
        dial(head(deaf, "GET /drafts/long"))
    held = []
    eventually(lambda: held.append(sum(bool(line.get_write_buffer_size()) for line in lines)) or all_closed(lines))
    assert max(held) == rate_limits.AT_ONCE
    assert deaf.get("/m").status_code == 200


def all_closed(transports):
    return transports and all(transport.is_closing() for transport in transports)


def test_idle_connections_make_way_and_busy_ones_do_not(box, dial, monkeypatch):
    monkeypatch.setattr(connections, "MOST_CONNECTIONS", 5)
    idle = [dial() for _ in range(5)]
    polls = []
    for count in range(1, 6):
        polls.append(dial(head(box.owner, "GET /inbox?wait=60")))
        eventually(lambda count=count: len(box.library.notifier) == count)
    assert [line.recv(1) for line in idle] == [b""] * 5
    status, problem = reply_on(dial())
    assert (status, "5 connections" in problem["detail"]) == (503, True)
    with httpx.Client(transport=httpx.HTTPTransport(uds=str(box.data / "commonplace.sock")), trust_env=False) as local:
        local.post("http://box/events", json={"topic": "hello", "to": "owner"}).raise_for_status()
    assert {reply_on(poll)[0] for poll in polls} == {200}


def test_a_connection_that_arrives_as_the_box_stops_is_closed(box, dial, monkeypatch):
    lines, stop = [], Server.stop

    def dial_at_each_turn(loop):
        with contextlib.suppress(ConnectionError):
            lines.append(dial())
            loop.call_later(0, dial_at_each_turn, loop)

    def stop_amid_arrivals(server):
        server._loop.call_soon_threadsafe(lambda: (dial_at_each_turn(server._loop), stop(server)))

    box.stop()
    with monkeypatch.context() as patch:
        patch.setattr(Server, "stop", stop_amid_arrivals)
        box.start()
    box.restart()
    assert lines
    for line in lines:
        line.setblocking(False)
        with contextlib.suppress(ConnectionResetError):  # it was never accepted
            assert line.recv(1) == b""


def test_an_idle_client_with_tls_does_not_use_up_the_grace_of_a_stop(box, caplog):
    make_certificate(box.data)
    (box.data / FILE_NAME).write_text(f'[server]\ntls_certificate = "box.pem"\ntls_key = "key.pem"\n{QUIET}')
    box.restart()
    url = box.url.replace("http", "https")
    with httpx.Client(verify=ssl.create_default_context(cafile=box.data / "box.pem"), trust_env=False) as client:
        client.get(f"{url}/health").raise_for_status()
        box.stop()
    assert [record.message for record in caplog.records if record.levelno >= logging.ERROR] == []
