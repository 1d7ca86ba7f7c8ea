"""How long an event takes to reach 50 listeners, beside the cost of one search on the same box."""

import argparse
import json
import multiprocessing
import selectors
import socket
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

from bench.harness import Client, scratch_box
from bench.nights import DATA

TARGET = 3  # times the cost of a search


def open_stream(url: str, key: str) -> socket.socket:
    """A bare socket, so that the listeners' own parsing is not what gets measured."""
    address = urlsplit(url)
    stream = socket.create_connection((address.hostname, address.port or 80), timeout=60)
    stream.sendall(f"GET /events/stream HTTP/1.1\r\nHost: box\r\nAuthorization: Bearer {key}\r\n\r\n".encode())
    greeting = b""
    while b"\n\n" not in greeting:
        greeting += _received(stream)
    return stream


def measure(url: str, keys: list[str], queries: list[str]) -> tuple[list[float], list[float]]:
    """Milliseconds for each search, and from sending each event until the last listener has it. They alternate."""
    searches, deliveries = [], []
    with ExitStack() as stack:
        client, selector = stack.enter_context(Client(url, keys[0])), stack.enter_context(selectors.DefaultSelector())
        for key in keys:
            stream = stack.enter_context(open_stream(url, key))
            selector.register(stream, selectors.EVENT_READ, stream)
        for number, query in enumerate(queries):
            started = time.perf_counter()
            client.search(query)
            searches.append((time.perf_counter() - started) * 1000)

            body = f"round {number}: done"
            started = time.perf_counter()
            client.call("POST", "/events", {"topic": "bench", "body": body})
            _await_everywhere(selector, body.encode())
            deliveries.append((time.perf_counter() - started) * 1000)
    return searches, deliveries


def _await_everywhere(selector: selectors.BaseSelector, text: bytes) -> None:
    heard = {one.data: b"" for one in selector.get_map().values()}
    while not all(text in so_far for so_far in heard.values()):
        for ready, _ in selector.select():
            heard[ready.data] += _received(ready.data)


def _received(stream: socket.socket) -> bytes:
    if not (data := stream.recv(65536)):
        raise ConnectionError("The box closed a stream.")
    return data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listeners", type=int, default=50)
    parser.add_argument("--notes", type=int, default=500, help="how many notes the searches run over")
    parser.add_argument("--rounds", type=int, default=200)
    options = parser.parse_args()
    rows = [json.loads(line) for line in DATA.read_text().splitlines()]
    with scratch_box() as box:
        for number in range(options.notes):
            row = rows[number % len(rows)]
            box.owner.write(row["body"], title=f"{row['title']} {number}")
        box.settle()
        keys = [box.agent(f"listener-{number}").key for number in range(options.listeners)]
        queries = [f"{rows[number % len(rows)]['title']} {number}" for number in range(options.rounds)]
        # In a process of their own, the clients do not share the server's interpreter lock.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as clients:
            searches, deliveries = clients.submit(measure, box.url, keys, queries).result()

    for what, times in (f"search of {options.notes} notes", searches), (f"event to {len(keys)} listeners", deliveries):
        print(f"{what}: median {statistics.median(times):.1f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.1f} ms")
    ratio = statistics.median(deliveries) / statistics.median(searches)
    print(f"ratio of the medians: {ratio:.2f} (target: at most {TARGET})")


if __name__ == "__main__":
    main()
