import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def faulty():
    """Starts a server that answers each request as it is told to, and returns its address and what it was sent."""
    with contextlib.ExitStack() as stack:

        def start(answer):
            received = []

            class Handler(BaseHTTPRequestHandler):
                def do_POST(self):
                    received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                    status, body = answer(received[-1])
                    with contextlib.suppress(OSError):
                        self.send_response(status)
                        self.send_header("Location", self.path)
                        self.end_headers()
                        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

                def log_message(self, *_):
                    pass

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=(0.02,)).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}/v1", received

        yield start
