"""Fetching the missing models while the server runs. Converting takes memory, so a child process does it."""

import contextlib
import functools
import logging

from appliance.core.errors import ModelUnavailable
from appliance.inference import cache
from appliance.inference.catalogue import Model, Role
from appliance.inference.child import Child, report
from appliance.inference.pull import Progress, pull
from appliance.librarian.day_models import ROLES
from appliance.librarian.library import Library

log = logging.getLogger(__name__)


def fetch_missing(library: Library) -> bool:
    """Returns whether all of them are there now."""
    models = library.models
    is_named = library.settings.models.advisor and models.chat()  # a chat model is never fetched unasked
    roles: list[Role] = [*ROLES, "advisor"] if is_named else [*ROLES]
    if models.chat() or library.settings.model_server.url:
        roles.append("checker")
    chosen = (cache.resolve(role, models.choice(role)) for role in roles if not cache.locate(role, models.choice(role)))
    missing = [model for model in chosen if isinstance(model, Model)]
    models.fetching = {model.role: "It will be fetched in the background." for model in missing}
    with contextlib.closing(Child(library.closing)) as child:
        for model in missing:
            log.info("Fetching the %s, %s (%d MB).", model.role, model.name, model.download_size // 1_000_000)
            try:
                child.call(pull, model, report, on_report=functools.partial(_note_progress, library, model))
            except ModelUnavailable as error:
                if library.closing.is_set():
                    break
                models.fetching[model.role] = error.detail
                is_needed = model.role == "embedder" and not models.standing_in()
                log.warning("%s%s", error.detail, " Until then, search is by keyword only." if is_needed else "")
            else:
                del models.fetching[model.role]
                log.info("The %s is ready.", model.role)
                library.work_waiting.set()
    return not models.fetching


def _note_progress(library: Library, model: Model, progress: Progress) -> None:
    share = f" ({progress.done / progress.total:.0%})" if progress.total else ""
    library.models.fetching[model.role] = progress.delay or f"It is on its way: {progress.stage}{share}."
    if progress.delay:
        log.info("%s", progress.delay)
