"""Commands for the models. They work on the shared cache, and need neither a server nor the data folder's lock."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from appliance.cli.common import data_option, examples, json_option, say, show, table
from appliance.core.errors import Invalid
from appliance.core.settings import FILE_NAME, Settings, load_settings
from appliance.inference import cache
from appliance.inference.catalogue import (
    CHAT_MODELS,
    CHECKER,
    GRANITE,
    MINILM,
    NIGHT_MODEL,
    SHRUNK,
    Model,
    catalogue,
    list_with_companions,
)
from appliance.inference.offer import describe_cost

if TYPE_CHECKING:
    from appliance.inference.pull import Progress


def list_chosen_models(data: Path) -> dict[str, Model | Path]:
    """By role: what this data folder's settings ask for, or the defaults where it has none."""
    settings = load_settings(data) if (data / FILE_NAME).exists() else Settings()
    chosen: dict[str, Model | Path] = {
        model.role: cache.resolve(model.role, getattr(settings.models, model.role)) for model in catalogue()
    }
    if settings.models.advisor not in ("", settings.models.grader):
        chosen["advisor"] = cache.resolve("advisor", settings.models.advisor)
    elif not settings.models.advisor and (pulled := [name for name in CHAT_MODELS if cache.locate("advisor", name)]):
        chosen["advisor"] = find_model(pulled[0])
    if "advisor" in chosen or settings.model_server.url:
        chosen["checker"] = find_model(CHECKER)
    return chosen


def find_model(name: str) -> Model:
    known = catalogue(everything=True)
    for model in known:
        if name.lower() in (model.name.lower(), model.repository.lower()):
            return model
    raise Invalid(f"The catalogue has no model {name[:80]!r}. It has: {', '.join(model.name for model in known)}.")


def describe_model(role: str, model: Model | Path) -> dict[str, Any]:
    path = model if isinstance(model, Path) else cache.converted_path(model)
    return {
        "role": role,
        "name": model.name + SHRUNK if isinstance(model, Model) and model.copy_of else model.name,
        "licence": None if isinstance(model, Path) else model.licence,
        "present": path.is_file(),
        "bytes": path.stat().st_size if path.is_file() else None,
        "path": str(path),
    }


def as_table(reply: dict[str, Any]) -> str:
    def row(model: dict[str, Any]) -> list[str]:
        state = f"{model['bytes'] / 1e6:.0f} MB" if model["present"] else "missing"
        name = model["name"] + " (stands in)" * model.get("stands_in", False)
        return [model["role"], name, model["licence"] or "", state]

    return table([["ROLE", "MODEL", "LICENCE", "ON DISK"], *map(row, reply["results"])]) + f"\nIn {cache.cache_dir()}"


class ProgressLines:
    """One line that redraws on a terminal; elsewhere, a line for every quarter."""

    def __init__(self) -> None:
        self._last: object = None

    def __call__(self, progress: "Progress") -> None:
        percent = 100 * progress.done // (progress.total or 1)
        line = f"{progress.model}: {progress.stage} {percent:3d}% of {progress.total / 1e6:.0f} MB"
        if progress.delay:
            say("\n" * sys.stderr.isatty() + f"{progress.model}: {progress.delay}", err=True)
        elif sys.stderr.isatty():
            click.echo(f"\r{line}\x1b[K", err=True, nl=percent == 100)
        elif (step := (progress.model, progress.stage, percent // 25)) != self._last:
            self._last = step
            say(line, err=True)


@click.group()
@data_option
def models(data: Path) -> None:
    """Fetch and list the models. COMMONPLACE_MODELS moves their cache."""


@models.command("pull", epilog=examples("commonplace models pull", f"commonplace models pull {NIGHT_MODEL}"))
@click.argument("name", required=False)
@data_option
@json_option
def pull_models(name: str | None, data: Path, as_json: bool) -> None:
    """Fetch, check and convert what is missing or damaged. An interrupted pull resumes.

    With NAME, fetch that model of the catalogue, such as the optional night model, whose cost is said first.
    """
    from appliance.inference.pull import pull

    chosen = {one.role: one for one in list_with_companions(find_model(name))} if name else list_chosen_models(data)
    for model in chosen.values():
        if isinstance(model, Model):
            if model.role == "advisor" and not cache.converted_path(model).is_file():
                say(f"{model.name}: {describe_cost(model)}", err=True)
            pull(model, ProgressLines())
    show({"results": [describe_model(*entry) for entry in chosen.items()]}, as_json, as_table)


@models.command("list", epilog=examples("commonplace models list"))
@data_option
@json_option
def list_models(data: Path, as_json: bool) -> None:
    """Show each role's model, and whether it is there."""
    results = [describe_model(*entry) for entry in list_chosen_models(data).items()]
    if any(one["name"] == GRANITE and not one["present"] for one in results) and cache.locate("embedder", MINILM):
        results.append(describe_model("embedder", find_model(MINILM)) | {"stands_in": True})
    show({"results": results}, as_json, as_table)
