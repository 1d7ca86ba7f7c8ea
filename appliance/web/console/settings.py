"""The settings as one form, which is made from their definitions. A save writes only what the owner changed."""

import errno
import functools
import os
import socket
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import msgspec
from litestar import get, post

from appliance.core.access import OWNER
from appliance.core.errors import CommonplaceError, Invalid
from appliance.core.names import check_name
from appliance.core.settings import Section, ServerSettings, Settings, load_settings
from appliance.core.tls import tls_context
from appliance.inference import cache
from appliance.librarian.admin import backups, webhook
from appliance.librarian.day_models import ROLES, DayModels
from appliance.librarian.notes.fields import check_line
from appliance.web.console.field_errors import InvalidField, at_field, check_form
from appliance.web.console.visit import Notice, Page, TheVisit, Visit

LONGEST = 2000  # characters of a value
GREATEST = 10**9


@dataclass(frozen=True)
class Field:
    name: str  # section.name
    description: str
    default: Any
    value: Any
    options: tuple[str, ...]
    is_secret: bool  # it is never shown, so an empty field keeps it
    form: str | None  # what its pattern asks for, in words

    @property
    def label(self) -> str:
        words = self.name.partition(".")[2].replace("_", " ").capitalize()
        return words.replace("Tls", "TLS").replace("Url", "URL").replace(" mb", " in MB")

    @property
    def is_switch(self) -> bool:
        return isinstance(self.default, bool)

    @property
    def text(self) -> str:
        if self.is_secret:
            return ""
        if self.is_switch:
            return "on" if self.value else ""
        if isinstance(self.value, tuple):
            return ", ".join(self.value)
        return str(self.value).removesuffix(".0") if isinstance(self.value, float) else str(self.value)

    def read(self, text: str) -> Any:
        """The value that this text means, if the setting can have it."""
        section, _, name = self.name.partition(".")
        with at_field(self.name):
            value = self._parse(check_line(text, "This", LONGEST) or "")
        try:
            check_form({section: {name: value}}, Settings)
        except InvalidField as error:
            raise InvalidField(self.name, self.form or error.detail) from None
        return value

    def _parse(self, text: str) -> Any:
        if self.is_switch:
            return bool(text)
        if isinstance(self.default, tuple):
            return tuple(part.strip() for part in text.split(",") if part.strip())
        try:
            value = type(self.default)(text)
        except ValueError:
            raise Invalid(f"This must be a {'whole number' if isinstance(self.default, int) else 'number'}.") from None
        if isinstance(value, int) and value > GREATEST:
            raise Invalid("That number is too large.")
        return value


@get("/settings", sync_to_thread=True)
def read_settings(visit: TheVisit) -> Page:
    return _settings_page(visit)


@post("/settings", sync_to_thread=True)
def save_settings(visit: TheVisit) -> Page:
    from appliance.core.settings_file import change_settings

    try:
        fields = _list_fields(load_settings(visit.library.data))
        new = _read_changes(visit, fields)
        changes = {name: None if value == fields[name].default else value for name, value in new.items()}
        if "model_server.url" in changes:  # a key is never sent on to another server
            changes["model_server.key"] = visit.field("model_server.key").strip() or None
        if changes:
            change_settings(visit.library.data, changes, check=functools.partial(_require_working, visit, changes))
    except CommonplaceError as error:
        return _settings_page(visit, code=error.status, notice=visit.refusal(error))
    named = ", ".join(f"{name.partition('.')[0].replace('_', ' ')} › {fields[name].label}" for name in new)
    return visit.go("/settings", f"Saved: {named}." if new else "Nothing was changed.")


@post("/webhook/test", sync_to_thread=True)
def try_webhook(visit: TheVisit) -> Page:
    """With the address as it is typed. It saves nothing, and all that was typed stays in the form."""
    saved = load_settings(visit.library.data)
    fields = _list_fields(saved)
    typed = {
        name.partition(".")[2]: fields[name].read(visit.field(name))
        for name in ("webhook.url", "webhook.format")
        if name in visit.form
    }
    tried = msgspec.structs.replace(saved.webhook, **typed)
    with at_field("webhook.url"):
        if not tried.url:
            raise Invalid("Type the webhook's address first.")
        webhook.send_test(visit.library, OWNER, tried)
    said = "The test message was delivered." + " The webhook is not saved yet." * (tried != saved.webhook)
    return visit.go_with("/settings", Notice(said, typed=visit.typed()))


def require_usable(visit: Visit, settings: Settings, changed: Collection[str] = ()) -> None:
    """Refuse what is valid in the file and would still keep the box from starting, as no page could then mend it."""
    DayModels(settings.models)
    is_key_alone = "server.tls_key" in changed and "server.tls_certificate" not in changed
    with at_field("server.tls_key" if is_key_alone else "server.tls_certificate"):
        tls_context(visit.library.data, settings.server)
    with at_field("server.host" if "server.host" in changed else "server.port"):
        _require_listening(visit, settings.server)


def _require_working(visit: Visit, changed: Collection[str], settings: Settings) -> None:
    """Also refuse a new value that names what the box could not use."""
    for role in ROLES:
        choice = getattr(settings.models, role)
        if f"models.{role}" in changed and choice and (role, choice) != ("advisor", settings.models.grader):
            with at_field(f"models.{role}"):
                if isinstance(model := cache.resolve(role, choice), Path) and not os.path.isfile(model):  # noqa: PTH113
                    raise Invalid("There is no such file on the box.")
    if "backup.folder" in changed:
        with at_field("backup.folder"):
            backups.require_usable_folder(visit.library, OWNER, settings.backup.folder)
    projects = {"dream.general_project": [settings.dream.general_project], "dream.ask_first": settings.dream.ask_first}
    for setting in projects.keys() & changed:
        with at_field(setting):
            for name in projects[setting]:
                check_name(name, "a project")
    require_usable(visit, settings, changed)


def _require_listening(visit: Visit, wanted: ServerSettings) -> None:
    present, flags = visit.library.settings.server, visit.shared.console.flags
    if (wanted.host, wanted.port) == (present.host, present.port):
        return
    try:
        family = socket.AF_INET6 if ":" in wanted.host else socket.AF_INET
        socket.create_server((wanted.host, wanted.port), family=family).close()
    except (OSError, UnicodeError, TypeError) as error:
        is_own_port = wanted.port == flags.get("server.port", present.port)
        if not is_own_port or getattr(error, "errno", None) != errno.EADDRINUSE:
            cause = getattr(error, "strerror", None) or error
            raise Invalid(
                f"The box cannot listen on {wanted.host} port {wanted.port}: {cause}. Choose another."
            ) from None


def _read_changes(visit: Visit, fields: dict[str, Field]) -> dict[str, Any]:
    typed = visit.edited({name: field.text for name, field in fields.items()})
    read = {name: fields[name].read(text) for name, text in typed.items() if text.strip() or not fields[name].is_secret}
    return {name: value for name, value in read.items() if value != fields[name].value}


def _list_fields(settings: Settings) -> dict[str, Field]:
    return {field.name: field for fields in _sections(settings).values() for field in fields}


def _sections(settings: Settings) -> dict[str, list[Field]]:
    def field_of(section: str, field: msgspec.structs.FieldInfo) -> Field:
        kind, meta = get_args(field.type)[:2]
        options = tuple(option for option in get_args(kind) if isinstance(option, str))
        value, extra = getattr(getattr(settings, section), field.name), meta.extra or {}
        name = f"{section}.{field.name}"
        return Field(name, meta.description, field.default, value, options, "secret" in extra, extra.get("form"))

    return {
        section.name: [field_of(section.name, field) for field in msgspec.structs.fields(section.default)]
        for section in msgspec.structs.fields(Settings)
        if isinstance(section.default, Section)
    }


def _settings_page(visit: Visit, *, code: int = 200, notice: Notice | None = None) -> Page:
    saved = load_settings(visit.library.data)
    waiting = saved != visit.library.settings
    return visit.page("settings", code=code, notice=notice, sections=_sections(saved), waiting=waiting)


HANDLERS = [read_settings, save_settings, try_webhook]
