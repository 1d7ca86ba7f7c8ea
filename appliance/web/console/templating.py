"""The templates, and what they may call."""

import functools
import json
import re
from datetime import date, datetime, time, timedelta
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from appliance.advisor.changes import span
from appliance.core.access import OWNER
from appliance.core.clock import Clock
from appliance.core.counting import counted
from appliance.core.place import Place, place_of_folder, place_of_path
from appliance.core.telling_apart import name_apart
from appliance.core.text import without_markup
from appliance.dream.report import headline_of
from appliance.index import lookup
from appliance.index.outdated import find_outdating
from appliance.index.passages import BETWEEN_HEADINGS
from appliance.librarian.library import Library
from appliance.web.console import markup
from appliance.web.console.assets import asset_url
from appliance.web.console.differences import is_folded, show_differences
from appliance.web.console.note_links import NoteLinks
from appliance.web.console.timelines import lay_out_timeline

_ONLY_LAYOUT = re.compile(r"```[\w+-]*|[-:| ]{3,}")  # a fence, a rule, or the line under a table's head


def create_templates(library: Library) -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"asset": asset_url, "note_of": functools.partial(lookup.get, library.index)}
    templates.globals["links_from"] = functools.partial(NoteLinks, library)
    templates.globals["is_outdated"] = lambda one: bool(find_outdating(library.index, [one], OWNER.may_read))
    templates.filters |= {
        "timeline": functools.partial(lay_out_timeline, library.clock),
        "contrasted": markup.mark_change,
        "day": functools.partial(name_day, library.clock),
        "markdown": markup.markdown,
        "differing": markup.mark_differences,
        "differing_in_view": show_differences,
        "is_folded": is_folded,
        "named_apart": name_apart,
        "headline": headline_of,
        "span": span,
        "matching": markup.mark_matches,
        "with_links": NoteLinks(library).link_ids,
        "heading": nearest_heading,
        "with_code": with_code,
        "unmarked": unmarked,
        "when": functools.partial(when, library.clock),
        "local": library.clock.local,
        "counted": counted,
        "size": size,
        "segment": segment,
        "place_of_path": lambda path: place_name(place_of_path(path)),
        "place_of_folder": lambda folder: place_name(place_of_folder(folder)),
        "as_json": lambda value: (
            value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        ),
    }
    return templates


def unmarked(text: str) -> str:
    """On one line, with a mark where each of its own ended: the bullets of a section have no full stops."""
    lines = (line.strip("| ") for line in without_markup(text[: markup.MOST_SEARCHED]).splitlines())
    return " / ".join(line for line in lines if line and not _ONLY_LAYOUT.fullmatch(line))


def nearest_heading(title: str) -> str:
    """An imported bullet's title is the whole trail of headings above it."""
    return title.rpartition(BETWEEN_HEADINGS)[2]


def with_code(text: str) -> Markup:
    """The box's own sentences name a command in backticks."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in parts)


def when(clock: Clock, moment: datetime, *, exact: bool = False) -> Markup:
    """As one would say it; the exact time is in the tooltip. Unless `exact`, midnight is a date with no time."""
    now, local = clock.local(), clock.local(moment)
    said = name_day(clock, local.date())
    if local.time() == time() and not exact:
        return Markup('<time datetime="{0}" title="{0}">{1}</time>').format(local.date(), said)
    if timedelta() <= now - local < timedelta(hours=1):
        minutes = (now - local) // timedelta(minutes=1)
        said = f"{minutes} min ago" if minutes else "just now"
    elif local.year == now.year or abs(now.date() - local.date()).days <= 1:
        said += f" {local:%H:%M}"
    full = f"{local:%Y-%m-%d %H:%M %Z}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(local.isoformat("T", "minutes"), full, said)


def name_day(clock: Clock, day: date) -> str:
    today = clock.local().date()
    near = {0: "today", 1: "yesterday", -1: "tomorrow"}.get((today - day).days)
    return near or f"{day.day} {day:%b}{f' {day.year}' * (day.year != today.year)}"


def size(count: float) -> str:
    if count >= 1e9:
        return f"{count / 1e9:,.1f} GB"
    return f"{count / 1e6:.0f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


def segment(text: str) -> str:
    return quote(text, safe="", errors="replace")


def place_name(place: Place) -> str:
    names = {"task": f"{place.project} / {place.task}", "desk": "history", "owner": "owner only"}
    return names.get(place.area) or place.label or ""
