"""The private parts of libraries that are in use. A test here fails when a new version changes one."""

import asyncio
import importlib.metadata
import inspect
import re
import socket
import tomllib
from pathlib import Path

import pytest
import uvicorn
from litestar import Litestar, Request, get
from litestar.exceptions import HTTPException
from litestar.params import FromQuery
from litestar.testing import RequestFactory, create_test_client
from packaging.requirements import Requirement
from uvicorn.server import ServerState

from appliance.app.server import Server
from appliance.web import connections
from appliance.web.litestar_internals import LeanLitestar, describe_without_url, forget_body, hung_up
from appliance.web.openapi import CONFIG

ROOT = Path(__file__).parents[1]


def test_the_lock_file_names_no_host_and_meets_every_requirement():
    lock, project = (ROOT / "requirements.lock").read_text(), tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert re.findall(r"://|--(?!hash=)\S+", lock) == []
    locked = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", lock))
    wanted = map(Requirement, project["project"]["dependencies"] + project["project"]["optional-dependencies"]["dev"])
    assert [one.name for one in wanted if locked[one.name] not in one.specifier] == []


@pytest.mark.parametrize("name", ["litestar", "llama-cpp-python", "uvicorn"])
def test_the_version_that_is_tried_here_is_the_only_one_allowed(name):
    assert f'"{name}=={importlib.metadata.version(name)}"' in (ROOT / "pyproject.toml").read_text()


@pytest.mark.parametrize(
    ("ours", "names"),
    [
        (LeanLitestar, "_get_default_plugins"),
        (Server, "startup main_loop capture_signals"),
        (connections.Connection, "on_headers_complete on_body on_response_complete send_400_response"),
    ],
)
def test_each_overridden_method_is_still_the_librarys(ours, names):
    for name in names.split():
        own, theirs = (list(inspect.signature(getattr(one, name)).parameters) for one in (ours, ours.__base__))
        assert own == theirs, name


def test_litestar_adds_no_plugin_for_a_package_that_is_only_installed_and_no_pages():
    def list_plugins(app):
        return [plugin for plugin in app.plugins if type(plugin).__module__.startswith("litestar.plugins.pydantic")]

    lean = LeanLitestar([], openapi_config=CONFIG, logging_config=None)
    assert list_plugins(Litestar([], logging_config=None))
    assert (list_plugins(lean), lean.routes) == ([], [])


def request_with(*messages):
    async def receive():
        return next(coming)

    coming, scope = iter(messages), RequestFactory(LeanLitestar([], logging_config=None)).get().scope
    scope["state"].clear()
    scope["route_handler"].resolve_request_max_body_size = lambda: 100
    return Request(scope, receive)


def test_litestars_scope_lets_go_of_a_body():
    body = b'{"body": "%b"}' % b"Port 80."
    request = request_with({"type": "http.request", "body": body})
    asyncio.run(request.json())
    assert repr(request.scope["state"]).count("Port 80.") == 2
    assert (forget_body(request.scope), "Port 80." in repr(request.scope["state"])) == (len(body), False)


def test_litestars_error_for_a_client_that_left_is_recognised():
    with pytest.raises(HTTPException) as raised:
        asyncio.run(request_with({"type": "http.disconnect"}).body())
    assert hung_up(raised.value)


def test_litestars_error_for_a_missing_parameter_loses_its_url():
    @get("/", sync_to_thread=False)
    def search(q: FromQuery[str]) -> str:
        return q

    errors = []
    with create_test_client(
        search, after_exception=[lambda error, _: errors.append(error)], logging_config=None
    ) as web:
        web.get("/?key=secret")
    assert ["secret" in errors[0].detail, "secret" in describe_without_url(errors[0])] == [True, False]


def test_uvicorns_connection_has_the_state_that_the_limits_read():
    async def look():
        async def wait(scope, receive, send):
            started.set()
            await done.wait()

        started, done, state, loop = asyncio.Event(), asyncio.Event(), ServerState(), asyncio.get_running_loop()
        connection = connections.Connection(
            uvicorn.Config(wait, interface="asgi3", ws="none", log_config=None), state, {}
        )
        ours, theirs = socket.socketpair()
        with theirs:
            transport, _ = await loop.connect_accepted_socket(lambda: connection, ours)
            theirs.sendall(b"POST /a HTTP/1.1\r\nContent-Length: 9\r\n\r\n1")
            await asyncio.wait_for(started.wait(), 20)
            assert type(transport).max_size > transport.max_size == connections.READ_BYTES
            assert (connection.url, connection.headers) == (b"/a", [(b"content-length", b"9")])
            assert (state.connections, list(connection.pipeline)) == ({connection}, [])
            assert (connection.flow.read_paused, connection.timeout_keep_alive_task) == (False, None)
            cycle = connection.cycle
            assert cycle.more_body and cycle.message_event.is_set()  # noqa: PT018
            flags = (
                cycle.response_started,
                cycle.response_complete,
                cycle.disconnected,
                cycle.waiting_for_100_continue,
            )
            assert flags == (False,) * 4
            transport.abort()
            done.set()
            await asyncio.gather(*state.tasks)

    asyncio.run(look())


def test_llama_cpp_still_shows_its_library_and_its_folder():
    from llama_cpp import llama_cpp as bindings

    assert any(bindings._base_path.glob("libllama.*"))
    assert bindings._lib.ggml_backend_load_all_from_path
