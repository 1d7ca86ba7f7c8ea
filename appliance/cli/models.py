"""Commands for the models. They work on the shared cache, and need neither a server nor the data folder's lock."""

import sys
from pathlib import Path
from typing import Any

import click

from appliance.cli.common import data_option, examples, json_option, say, show, table
from appliance.core.settings import FILE_NAME, Settings, load_settings
from appliance.inference import cache
from appliance.inference.catalogue import Model, catalogue
from appliance.inference.pull import Progress, pull


def chosen_models(data: Path) -> dict[str, Model | Path]:
    """By role: what this data folder's settings ask for, or the defaults where it has none."""
    settings = load_settings(data) if (data / FILE_NAME).exists() else Settings()
    return {model.role: cache.resolve(model.role, getattr(settings.models, model.role)) for model in catalogue()}


def described(role: str, model: Model | Path) -> dict[str, Any]:
    path = model if isinstance(model, Path) else cache.converted_path(model)
    return {
        "role": role,
        "name": model.name,
        "licence": None if isinstance(model, Path) else model.licence,
        "present": path.is_file(),
        "bytes": path.stat().st_size if path.is_file() else None,
        "path": str(path),
    }


def as_table(reply: dict[str, Any]) -> str:
    def row(model: dict[str, Any]) -> list[str]:
        state = f"{model['bytes'] / 1e6:.0f} MB" if model["present"] else "missing"
        return [model["role"], model["name"], model["licence"] or "", state]

    return table([["ROLE", "MODEL", "LICENCE", "ON DISK"], *map(row, reply["results"])]) + f"\nIn {cache.cache_dir()}"


class ProgressLines:
    """One line that redraws on a terminal; elsewhere, a line for every quarter."""

    def __init__(self) -> None:
        self._last: object = None

    def __call__(self, progress: Progress) -> None:
        percent = 100 * progress.done // (progress.total or 1)
        line = f"{progress.model}: {progress.stage} {percent:3d}% of {progress.total / 1e6:.0f} MB"
        if sys.stderr.isatty():
            click.echo(f"\r{line}\x1b[K", err=True, nl=percent == 100)
        elif (step := (progress.model, progress.stage, percent // 25)) != self._last:
            self._last = step
            say(line, err=True)


@click.group()
@data_option
def models(data: Path) -> None:
    """Fetch and list the models. COMMONPLACE_MODELS moves their cache."""


@models.command("pull", epilog=examples("commonplace models pull"))
@data_option
@json_option
def pull_models(data: Path, as_json: bool) -> None:
    """Fetch, check and convert what is missing or damaged. An interrupted pull resumes."""
    chosen = chosen_models(data)
    for model in chosen.values():
        if isinstance(model, Model):
            pull(model, ProgressLines())
    show({"results": [described(*entry) for entry in chosen.items()]}, as_json, as_table)


@models.command("list", epilog=examples("commonplace models list"))
@data_option
@json_option
def list_models(data: Path, as_json: bool) -> None:
    """Show each role's model, and whether it is there."""
    show({"results": [described(*entry) for entry in chosen_models(data).items()]}, as_json, as_table)
