"""The other memory servers: how each is installed, started on loopback, written to and searched."""

import contextlib
import json
import os
import subprocess
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

from appliance.core.settings import Settings
from appliance.inference.embedder import Embedder
from appliance.librarian.day_models import DayModels
from appliance.measuring import corpus, serving
from appliance.measuring.serving import Running, Wire
from bench import stand_ins

ONNX_MODEL = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main"
MCP_REVISION = "2026-07-28"


@dataclass(frozen=True)
class Rival:
    name: str
    packages: tuple[str, ...]
    serve: Callable[[Path, Path], contextlib.AbstractContextManager[Running]]  # given its environment and its data
    sizes: tuple[int, ...]  # of memory, by default
    copy_in: Callable[[Path, range], None] | None = None  # stores notes without the server

    def installed(self, keep: Path, python: str) -> Path:
        venv = keep / self.name
        if not (venv / "installed").exists():
            subprocess.run([python, "-m", "venv", venv], check=True)
            subprocess.run([venv / "bin" / "pip", "install", "--quiet", *self.packages], check=True)
            (venv / "installed").touch()
        return venv


class _ServiceWire(Wire):
    def write(self, number: int) -> None:
        note = {"content": corpus.note_and_question(number)[0], "tags": [corpus.project_of(number)]}
        reply = self.call("POST", "/api/memories", note)
        if not reply["success"] and "uplicate" not in reply["message"]:  # it answers 200 whatever happened
            raise RuntimeError(f"The peer did not store note {number}: {reply['message']}")

    def search(self, number: int) -> list[str]:
        reply = self.call("POST", "/api/search", {"query": corpus.note_and_question(number)[1], "n_results": 10})
        return [result["memory"]["content"] for result in reply["results"]]


def _serve_service(venv: Path, data: Path) -> contextlib.AbstractContextManager[Running]:
    """With its defaults and our embedding model, but announcing nothing, and storing notes that are merely alike."""
    home = venv.with_name("home")
    model = home / ".cache" / "mcp_memory" / "onnx_models" / "all-MiniLM-L6-v2" / "onnx"
    model.mkdir(parents=True, exist_ok=True)
    for name in ("onnx/model.onnx", "tokenizer.json", "config.json"):
        if not (file := model / Path(name).name).exists():
            reply = httpx.get(f"{ONNX_MODEL}/{name}", follow_redirects=True, timeout=600)
            file.write_bytes(reply.raise_for_status().read())
    wire = _ServiceWire(serving.free_port())
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "MCP_MEMORY_BASE_DIR": str(data),
        "MCP_HTTP_HOST": "127.0.0.1",
        "MCP_HTTP_PORT": str(wire.port),
        "MCP_ALLOW_ANONYMOUS_ACCESS": "true",
        "MCP_MDNS_ENABLED": "false",
        "MCP_MEMORY_USE_ONNX": "1",
        "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
        "MCP_SEMANTIC_DEDUP_ENABLED": "false",
    }
    return serving.running([str(venv / "bin" / "memory"), "server", "--http"], wire, data / "server.log", env)


class _BasicWire(Wire):
    def write(self, number: int) -> None:
        text, folder = corpus.note_and_question(number)[0], corpus.project_of(number)
        self._use("write_note", title=f"Note {number}", content=text, directory=folder, overwrite=True)

    def search(self, number: int) -> list[str]:
        found = self._use("search_notes", query=corpus.note_and_question(number)[1])
        if isinstance(found, str):  # advice, while it has no notes; also how it reports a failure
            if found.startswith("# Search Failed"):
                raise RuntimeError(found)
            return []
        return [result["content"].strip() for result in found["results"]]

    def _use(self, tool: str, **arguments: object) -> Any:
        meta = {"protocolVersion": MCP_REVISION, "clientCapabilities": {}}
        params = {
            "name": tool,
            "arguments": arguments | {"output_format": "json"},
            "_meta": {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()},
        }
        headers = {"MCP-Protocol-Version": MCP_REVISION, "Mcp-Method": "tools/call", "Mcp-Name": tool}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        result = self.call("POST", "/mcp", request, headers)["result"]
        if result.get("isError"):
            raise RuntimeError(f"The peer's {tool} failed: {result['content']}")
        return result["structuredContent"]["result"]


@contextlib.contextmanager
def _embedding_service() -> Iterator[int]:
    """Our embedder behind OpenAI's protocol, on a port of loopback."""
    embedder = Embedder(DayModels(Settings().models).path("embedder"))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            vectors = [{"index": at, "embedding": list(embedder.embed(text))} for at, text in enumerate(texts)]
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": vectors}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@contextlib.contextmanager
def _serve_basic(venv: Path, data: Path) -> Iterator[Running]:
    """With our embedder, whose memory is not counted as its own, and without its updates and analytics."""
    wire = _BasicWire(serving.free_port())
    command = [str(venv / "bin" / "basic-memory"), "mcp", "--transport", "streamable-http", "--port", str(wire.port)]
    with _embedding_service() as port:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(data),
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_PROVIDER": "openai",
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_MODEL": "all-MiniLM-L6-v2",
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_DIMENSIONS": "384",
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_API_BASE": f"http://127.0.0.1:{port}",
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_API_KEY": "none",
            "BASIC_MEMORY_AUTO_UPDATE": "false",
            "BASIC_MEMORY_NO_PROMOS": "1",
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_JSON_RESPONSE": "true",
        }
        with serving.running(command, wire, data / "server.log", env) as server:
            yield server


RIVALS = (
    Rival(
        "mcp-memory-service",
        ("mcp-memory-service==12.4.0", "onnxruntime", "tokenizers<1"),
        _serve_service,
        (1000, 10_000),
        stand_ins.copy_into_service,
    ),
    Rival("basic-memory", ("basic-memory==0.24.1",), _serve_basic, (300,)),
)
