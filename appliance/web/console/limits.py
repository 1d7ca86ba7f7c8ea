"""Changing a key's limits."""

import re
from typing import Any

from litestar import get, post

from appliance.core.access import OWNER
from appliance.core.errors import CommonplaceError, NotFound
from appliance.core.names import check_name
from appliance.librarian.admin import keys
from appliance.librarian.admin.quotas import find_default_quota
from appliance.librarian.library import Library
from appliance.librarian.projects import list_projects
from appliance.web.console.field_errors import InvalidField, StaleField, at_field
from appliance.web.console.forms import fingerprint, is_edited, read_shown
from appliance.web.console.visit import Notice, Page, Segment, TheVisit, Visit

_NUMBERS = {"quota_mb": "The quota", "requests_per_minute": "The number of requests"}


@get("/keys/{key_id:str}", sync_to_thread=True)
def read_limits(visit: TheVisit, key_id: Segment) -> Page:
    return _limits_page(visit, _find_key(visit, key_id))


@post("/keys/{key_id:str}", sync_to_thread=True)
def change_limits(visit: TheVisit, key_id: Segment) -> Page:
    key = _find_key(visit, key_id)
    try:
        limits: dict[str, Any] = {name: _read(name, text) for name, text in visit.edited(_show(key)).items()}
        if any(is_edited(visit.form, name) for name in ("reach", "projects", "new_project")):
            _require_same_projects(visit, key)
            limits["projects"] = read_projects(visit)
        if "reset_usage" in visit.form:
            limits["reset_usage"] = True
        keys.change_keys(visit.library, OWNER, key.id, keys.KeyChange(**limits))
    except CommonplaceError as error:
        return _limits_page(visit, key, code=error.status, notice=visit.refusal(error))
    return visit.go("/agents", f"The limits of {key.agent} are saved." if limits else "Nothing was changed.")


def list_project_choices(library: Library) -> list[str]:
    named = {name for key in library.keys.all() if not key.revoked for name in key.projects or ()}
    return sorted(named.union(project.name for project in list_projects(library, OWNER)) - {"global", "private"})


def read_projects(visit: Visit) -> tuple[str, ...] | None:
    """None is every project. Naming any project rules that out, so a slip never widens a key."""
    with at_field("projects"):
        chosen = [check_name(name, "a project") for name in visit.form.get("projects", ())]
    if typed := visit.field("new_project").strip():
        with at_field("new_project"):
            chosen.append(_read_new_project(visit.library, typed))
    if chosen and visit.field("reach") == "all" and read_shown(visit.form).get("reach") == fingerprint(["some"]):
        raise InvalidField("reach", "To give it every project, also clear the projects below.")
    if not chosen and visit.field("reach") == "some":
        raise InvalidField("new_project", "Tick at least one project, or name a new one.")
    return tuple(chosen) or None


def _read_new_project(library: Library, typed: str) -> str:
    if "," in typed:
        raise InvalidField("new_project", "Name one project here, without a comma. Tick the others above.")
    name, known = check_name(typed, "a project"), set(list_project_choices(library))
    if name not in known and known.intersection(name.split()):
        raise InvalidField("new_project", "That would be one new project. Tick those that exist in the list above.")
    return name


def _require_same_projects(visit: Visit, key: keys.ListedKey) -> None:
    """An older tab must not give back a project that has been taken away since."""
    now = fingerprint(key.projects or ())
    if read_shown(visit.form).get("projects", now) != now:
        listed = "every project" if key.projects is None else ", ".join(key.projects) or "none"
        said = f"The projects were changed to {listed} while your page was open. Check them, and save again."
        raise StaleField("projects", said)


def _find_key(visit: Visit, key_id: str) -> keys.ListedKey:
    for key in keys.list_keys(visit.library, OWNER):
        if key.id == key_id and not (key.revoked or key.owner):
            return key
    raise NotFound("There is no such key in use, or it is an owner key, which has no limits.")


def _show(key: keys.ListedKey) -> dict[str, str]:
    return {name: str(getattr(key, name) or "") for name in (*_NUMBERS, "role")} | {"read_only": "on" * key.read_only}


def _read(name: str, text: str) -> object:
    if name not in _NUMBERS:
        return bool(text) if name == "read_only" else text or None
    if text.strip() and not re.fullmatch("[1-9][0-9]{0,8}", text.strip()):
        raise InvalidField(name, f"{_NUMBERS[name]} is a whole number above 0. Leave it empty for the default.")
    return int(text) if text.strip() else None


def _limits_page(visit: Visit, key: keys.ListedKey, *, code: int = 200, notice: Notice | None = None) -> Page:
    library = visit.library
    return visit.page(
        "key",
        code=code,
        notice=notice,
        key=key,
        shown=_show(key),
        allowed=key.projects,
        projects=sorted({*list_project_choices(library), *(key.projects or ())}),
        roles=sorted({*library.settings.roles, *filter(None, [key.role])}),
        default_quota=find_default_quota(library),
    )


HANDLERS = [read_limits, change_limits]
