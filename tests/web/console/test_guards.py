"""Who gets into the console. The routes are read from the application, so a new one is held to the same rules."""

import contextlib
import json
import re
import socket
from datetime import timedelta

import pytest

from appliance.core.access import OWNER
from appliance.librarian.admin.password import claim_code
from appliance.web.console.sign_in import MAX_OPEN_FORM
from tests.support import commonplace
from tests.web.console.helpers import NO_MODELS, PASSWORD, Visitor, said, sign_in

OPEN_TO_ALL = {
    "GET /",
    "GET /console/claim",
    "POST /console/claim",
    "GET /console/login",
    "POST /console/login",
    "GET /console/static/{name}",
}


def routes(box):
    """Each route's name, its method, and a URL that reaches it."""
    found = [
        (f"{method} {route.path_format}", method, box.url + re.sub(r"\{\w+\}", "x", route.path_format))
        for route in box.box.console.site().routes
        for method in route.methods
        if method != "OPTIONS"
    ]
    assert {name for name, _, _ in found} > OPEN_TO_ALL
    return found


@pytest.mark.parametrize("holder", ["nobody", "agent", "owner"])
def test_no_key_opens_any_route(console, holder):
    box, _ = console
    key = {"nobody": "", "agent": box.agent("ada").key, "owner": box.owner.key}[holder]
    with Visitor(box.url, headers={"Authorization": f"Bearer {key}".strip()}, params={"key": key}) as visitor:
        form = {"token": visitor.token()}  # anyone gets one with the log-in form
        for name, method, url in routes(box):
            if name not in OPEN_TO_ALL:
                reply = visitor.request(method, url, data=form, follow_redirects=False)
                assert (reply.status_code, reply.headers["location"].split("?")[0]) == (303, "/console/login"), name


def test_every_post_needs_the_token_of_its_own_browser(console):
    box, owner = console
    token = owner.token()
    with Visitor(box.url) as other:
        forgeries = [
            {"data": {}},
            {"data": {"token": "é"}},
            {"data": {"token": other.token()}},
            {"headers": {"X-Token": token, "Origin": "http://127.0.0.1:9"}},
            {"headers": {"X-Token": token, "Sec-Fetch-Site": "same-site"}},
        ]
    for name, method, url in routes(box):
        assert method in ("GET", "POST"), name
        for forgery in forgeries * (method == "POST"):
            assert owner.post(url, follow_redirects=False, **forgery).status_code == 403, (name, forgery)


def test_no_route_fails_on_nonsense(console):
    box, owner = console
    names = ("at", "cursor", "day", "kind", "since", "project", "topic", "q")
    for name, method, url in routes(box):
        if method == "GET" and name != "GET /console/board/news":
            for query in [{}, *({one: "-\0é/"} for one in names), {"day": "0001-01-01"}]:
                assert owner.get(url, params=query).status_code < 500, (name, query)
        elif method == "POST" and name != "POST /console/logout":
            assert owner.submit(url).status_code < 500, name


def test_a_session_opens_nothing_in_the_api(console):
    box, owner = console
    cookie = "; ".join(f"{name}={value}" for name, value in owner.cookies.items())
    assert owner.get(f"{box.url}/keys", headers={"Cookie": cookie}).status_code == 401


@pytest.mark.parametrize("path", ["/", "/nowhere", "/static/console.css"])
def test_every_reply_has_the_policy(console, path):
    policy = console[1].get(path).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


def test_the_code_claims_the_box_once(start_box):
    box = start_box(NO_MODELS)
    with Visitor(box.url) as first, Visitor(box.url) as second:
        assert first.get(box.url).url.path == "/console/claim"
        assert first.submit("/claim", code="", password=PASSWORD).status_code == 401  # before there is any code
        code = claim_code(box.library, OWNER)
        assert first.submit("/login", password="").status_code == 401
        assert "8 to" in said(first.submit("/claim", code=code, password="short"))
        assert "differ" in said(first.submit("/claim", code=code, password=PASSWORD, again="other"))
        before = dict(first.cookies)
        reply = first.submit("/claim", code=code.lower().replace("-", " "), password=PASSWORD)
        assert first.is_signed_in()
        assert dict(first.cookies) != before
        assert re.search("HttpOnly.*SameSite=lax", reply.history[0].headers["set-cookie"])
        second.submit("/claim", code=code, password="another password")
        assert not second.is_signed_in()
    assert claim_code(box.library, OWNER) is None
    stored = b"".join(path.read_bytes() for path in box.data.glob("nervous.db*"))
    assert PASSWORD.encode() not in stored


def test_guesses_are_limited_and_sessions_end(start_box):
    box = start_box(NO_MODELS)
    with contextlib.closing(sign_in(box)) as owner, Visitor(box.url) as guesser:
        assert [guesser.submit("/login", password="wrong").status_code for _ in range(6)] == [401] * 5 + [429]
        assert guesser.submit("/login", password=PASSWORD).status_code == 429
        box.clock.advance(timedelta(minutes=11))
        assert guesser.submit("/login", password=PASSWORD, next="//example.org/x").url.path == "/console"
        stolen = dict(guesser.cookies)
        guesser.submit("/logout")
        with Visitor(box.url, cookies=stolen) as thief:
            assert not thief.is_signed_in()
        box.restart()
        assert owner.is_signed_in()
        box.clock.advance(timedelta(days=31))
        wanted = owner.get("/notes?q=wiki").url.params["next"]
        assert owner.submit("/login", password=PASSWORD, next=wanted).url.raw_path == b"/console/notes?q=wiki"


def test_the_command_line_resets_the_password(start_box):
    box = start_box(NO_MODELS)
    assert json.loads(commonplace("status", "--json", "--data", box.data))["claim_code"] == claim_code(
        box.library, OWNER
    )
    with contextlib.closing(sign_in(box)) as owner:
        commonplace("password", "--data", box.data, stdin="ein neues Paßwort\n".encode())
        assert not owner.is_signed_in()
        assert owner.submit("/login", password=PASSWORD).status_code == 401
        owner.submit("/login", password="ein neues Paßwort")
        assert "not the password" in said(owner.submit("/password", current="wrong", password=PASSWORD))
        assert "is changed" in said(owner.submit("/password", current="ein neues Paßwort", password=PASSWORD))


@pytest.mark.parametrize("path", ["/claim", "/login"])
def test_a_form_that_needs_no_session_is_small(box, path):
    with Visitor(box.url) as stranger:
        assert stranger.post(path, content=b"x" * (MAX_OPEN_FORM + 1)).status_code == 413
        assert stranger.post(path, content=b"x" * MAX_OPEN_FORM).status_code == 403


def test_a_visitor_who_hangs_up_is_no_fault_of_the_box(box, caplog):
    with Visitor(box.url) as stranger:
        stranger.get("/claim")
        with socket.create_connection((stranger.base_url.host, stranger.base_url.port)) as leaving:
            leaving.sendall(b"POST /console/claim HTTP/1.1\r\nHost: box\r\nContent-Length: 100\r\n\r\ncode=")
            stranger.get("/claim")  # by now the other request is waiting for its body
    box.restart()  # which lets every request end first
    assert [record.getMessage() for record in caplog.records if record.levelname == "ERROR"] == []
