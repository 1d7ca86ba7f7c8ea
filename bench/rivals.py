"""The other memory servers: how each is installed, started on loopback, written to and searched."""

import contextlib
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from appliance.measuring import corpus, serving
from appliance.measuring.serving import Running, Wire

ONNX_MODEL = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main"
MCP_REVISION = "2026-07-28"


@dataclass(frozen=True)
class Rival:
    name: str
    packages: tuple[str, ...]
    serve: Callable[[Path, Path], contextlib.AbstractContextManager[Running]]  # given its environment and its data
    sizes: tuple[int, ...]  # of memory, by default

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
        return [] if isinstance(found, str) else [result["content"].strip() for result in found["results"]]  # advice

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


def _serve_basic(venv: Path, data: Path) -> contextlib.AbstractContextManager[Running]:
    """Without an embedder, which spares it time and memory, and without its updates and analytics."""
    wire = _BasicWire(serving.free_port())
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(data),
        "BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED": "false",
        "BASIC_MEMORY_AUTO_UPDATE": "false",
        "BASIC_MEMORY_NO_PROMOS": "1",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
        "FASTMCP_JSON_RESPONSE": "true",
    }
    command = [str(venv / "bin" / "basic-memory"), "mcp", "--transport", "streamable-http", "--port", str(wire.port)]
    return serving.running(command, wire, data / "server.log", env)


RIVALS = (
    Rival(
        "mcp-memory-service",
        ("mcp-memory-service==12.4.0", "onnxruntime", "tokenizers<1"),
        _serve_service,
        (1000, 10_000),
    ),
    Rival("basic-memory", ("basic-memory==0.24.1",), _serve_basic, (300,)),
)
