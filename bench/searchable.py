"""The time from a workspace's import until all of it is searchable by meaning: python -m bench.searchable FOLDER...

Each folder is one agent's. The client and the server share this process, so the processor time is that of both.
The daily notes, which the box would write every half minute, are left out.
"""

import contextlib
import functools
import tempfile
import time
from pathlib import Path
from unittest import mock

import click

from appliance.app import background
from appliance.client import Client
from appliance.client.workspace.send import import_path
from appliance.index.vectors import count_pending
from appliance.inference import embedder
from appliance.inference.native import kernels
from bench.harness import RunningBox


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--kernel", type=click.Choice(kernels()), default=kernels()[0], show_default=True)
def main(folders: tuple[Path, ...], kernel: str) -> None:
    start = functools.partialmethod(embedder.Embedder.__init__, kernel=kernel)  # no setting chooses a kernel
    with (
        mock.patch.object(embedder.Embedder, "__init__", start),
        mock.patch.object(background, "LOOK_EVERY", 3600),
        tempfile.TemporaryDirectory() as scratch,
        contextlib.closing(RunningBox(Path(scratch))) as box,
    ):
        engine = box.library.require_embedder("There is nothing to measure.").engine
        clients = [Client(box.url, box.agent(f"agent{number}").key) for number in range(len(folders))]
        started, worked = time.perf_counter(), time.process_time()
        for client, folder in zip(clients, folders, strict=True):
            import_path(client, folder, {"project": "home", "dry_run": False}, lambda *_: None)
        imported = time.perf_counter() - started
        while count_pending(box.library.index):
            time.sleep(0.2)
        click.echo(
            f"{engine}: imported after {imported:.1f} s, searchable after {time.perf_counter() - started:.1f} s, "
            f"processor {time.process_time() - worked:.1f} s"
        )


if __name__ == "__main__":
    main()
