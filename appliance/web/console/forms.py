"""What every form gets after its page is rendered: a record of what it showed, and what was typed into it before.

The markup is the templates' own, in which every value is escaped and in double quotes, so patterns can read it.
"""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit

from appliance.core.files import digest

SHOWN = "shown"  # a hidden field: a digest of what each control held when the page was sent
UNPLACED = "<!-- unplaced -->"  # where a page shows typed text whose form is gone

_FORM = re.compile(r'(<form\b[^>]*\bmethod="post"[^>]*>)(.*?)</form>', re.DOTALL)
_CONTROL = re.compile(r"<(input)\b([^>]*)>|<(textarea|select)\b([^>]*)>(.*?)</\3>", re.DOTALL)
_OPTION = re.compile(r"<option\b([^>]*)>(.*?)</option>", re.DOTALL)
_ATTRIBUTE = re.compile(r'([\w-]+)(?:="([^"]*)")?')
_FOLDED_OVER_TYPED = re.compile(r'<details\b(?=(?:(?!</details>).)*?(?:data-typed|aria-invalid)=")', re.DOTALL)
_TICKS = ("checkbox", "radio")


@dataclass(frozen=True)
class Typed:
    """A form as it was sent, to be shown again."""

    path: str  # where it was sent
    fields: Mapping[str, list[str]]
    error: str = ""
    at: str | None = None  # the field that the error is about
    is_stale: bool = False  # the owner is being told of a newer value, so the next save may replace it

    @property
    def shown(self) -> dict[str, str]:
        return read_shown(self.fields)

    def is_edited(self, name: str) -> bool:
        return is_edited(self.fields, name)


@dataclass(frozen=True)
class _Control:
    tag: str
    attributes: dict[str, str]
    content: str

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    @property
    def kind(self) -> str:
        return self.attributes.get("type", self.tag)

    @property
    def is_kept(self) -> bool:
        return bool(self.name) and self.kind not in ("hidden", "password", "file")

    @property
    def value(self) -> str:
        """As a browser would send it untouched."""
        if self.kind in _TICKS:
            return self.attributes.get("value", "on") if "checked" in self.attributes else ""
        if self.tag == "textarea":
            return html.unescape(self.content).removeprefix("\n")
        if self.tag == "select":
            options = sorted(_OPTION.finditer(self.content), key=lambda one: "selected" not in _attributes(one[1]))
            return _value_of(options[0]) if options else ""
        return self.attributes.get("value", "")

    def holding(self, values: list[str]) -> "_Control":
        attributes, content, value = dict(self.attributes), self.content, next(iter(values), "")
        if self.kind in _TICKS:
            attributes.pop("checked", None)
            attributes |= {"checked": ""} if attributes.get("value", "on") in values else {}
        elif self.tag == "textarea":
            content = "\n" + html.escape(value)
        elif self.tag == "select":
            content = "".join(
                f'<option value="{html.escape(_value_of(one))}"{" selected" * (_value_of(one) in values)}>'
                f"{one[2]}</option>"
                for one in _OPTION.finditer(content)
            )
        else:
            attributes["value"] = value
        return _Control(self.tag, attributes, content)

    def render(self, **more: str) -> str:
        pairs = " ".join(f'{name}="{html.escape(value)}"' for name, value in (self.attributes | more).items())
        return f"<input {pairs}>" if self.tag == "input" else f"<{self.tag} {pairs}>{self.content}</{self.tag}>"


def fingerprint(values: Iterable[str]) -> str:
    """The same for a value and for what a browser makes of it."""
    texts = (re.sub(r"\r\n?", "\n", value).replace("\0", "\ufffd") for value in values if value)
    return digest("\0".join(texts).encode(errors="replace"))[:12]


def read_shown(fields: Mapping[str, list[str]]) -> dict[str, str]:
    return dict(parse_qsl(fields.get(SHOWN, [""])[0]))


def is_edited(fields: Mapping[str, list[str]], name: str) -> bool:
    """An empty tick is not sent, so only the record of what was shown can tell that it was cleared."""
    shown = read_shown(fields)
    return fingerprint(fields.get(name, [])) != shown[name] if name in shown else name in fields


def complete_forms(page: str, path: str, typed: Typed | None) -> str:
    """`path` is the page's own, where a form without an action is sent."""

    def complete(form: re.Match[str]) -> str:
        nonlocal typed
        opening, inside, grouped = form[1], form[2], dict[str, list[str]]()
        controls = [_read_control(found) for found in _CONTROL.finditer(inside)]
        for control in controls:
            if control.is_kept:
                grouped.setdefault(control.name, []).append(control.value)
        shown = {name: fingerprint(values) for name, values in grouped.items()}
        if typed and _is_origin(typed, form, controls, path):
            edited = {name for name in shown if typed.is_edited(name)}
            inside = _fill(inside, controls, typed, edited)
            seen = {typed.at} if typed.is_stale else set()
            shown |= {name: was for name, was in typed.shown.items() if name in edited - seen}
            typed = None
        record = f'<input type="hidden" name="{SHOWN}" value="{html.escape(urlencode(shown))}">' if shown else ""
        return f"{opening}{inside}{record}</form>"

    was_typed = bool(typed)
    page = _FORM.sub(complete, page)
    page = _FOLDED_OVER_TYPED.sub("<details open", page) if was_typed else page
    return page.replace(UNPLACED, _render_unplaced(typed) if typed else "", 1)


def _is_origin(typed: Typed, form: re.Match[str], controls: list[_Control], path: str) -> bool:
    """A form is known by where it is sent, and by the hidden fields that say what it is about."""
    actions = [_attributes(form[1]).get("action", ""), *re.findall(r'formaction="([^"]*)"', form[2])]
    about = (one for one in controls if one.kind == "hidden" and one.name not in ("token", "etag"))
    return typed.path in (urlsplit(action).path or path for action in actions) and all(
        one.value in typed.fields.get(one.name, [one.value]) for one in about
    )


def _fill(inside: str, controls: list[_Control], typed: Typed, edited: set[str]) -> str:
    names = [one.name for one in controls if one.name and one.kind != "hidden"]
    named = next((name for name in names if f"`{name}`" in typed.error), names[0] if len(names) == 1 else None)
    faulty = (typed.at or named) if typed.error else None

    def fill(found: re.Match[str]) -> str:
        nonlocal faulty
        control = _read_control(found)
        if control.name in edited or (control.name == "etag" and "etag" in typed.fields and not typed.is_stale):
            control = control.holding(typed.fields.get(control.name, []))
            control.attributes["data-typed"] = ""
        if typed.at in names or named:
            control.attributes.pop("autofocus", None)
        if control.name != faulty:
            return control.render()
        faulty = None
        marks = {"autofocus": "", "aria-invalid": "true", "aria-describedby": "field-error"}
        return f'{control.render(**marks)}<span class="field-error" id="field-error">{html.escape(typed.error)}</span>'

    return _CONTROL.sub(fill, inside)


def _render_unplaced(typed: Typed) -> str:
    texts = [text for name in typed.shown if typed.is_edited(name) for text in typed.fields.get(name, []) if text]
    boxes = "".join(
        f'<textarea readonly dir="auto" rows="{min(10, 2 + len(text) // 40)}" aria-label="What you typed">\n'
        f"{html.escape(text)}</textarea>"
        for text in texts
    )
    return boxes and f'<section class="card"><h2>What you typed, which is not saved</h2>{boxes}</section>'


def _read_control(found: re.Match[str]) -> _Control:
    return _Control(found[1] or found[3], _attributes(found[2] or found[4] or ""), found[5] or "")


def _attributes(text: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(text)}


def _value_of(option: re.Match[str]) -> str:
    return _attributes(option[1]).get("value", " ".join(html.unescape(option[2]).split()))
