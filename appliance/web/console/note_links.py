"""Where the references in a text lead in the console."""

import re
from urllib.parse import quote

from markupsafe import Markup

from appliance.core.access import OWNER
from appliance.core.names import ID_ALPHABET, ID_LENGTH
from appliance.core.note import Note
from appliance.index import lookup
from appliance.librarian.library import Library
from appliance.librarian.notes.links import follow_link
from appliance.web.console import ROOT

MOST_FOLLOWED = 500  # targets on one page

_ID = re.compile(rf"\b([{ID_ALPHABET}]{{{ID_LENGTH}}})\b")


class NoteLinks:
    def __init__(self, library: Library, beside: Note | None = None) -> None:
        self._library = library
        self._beside = beside
        self._urls: dict[str, str | None] = {}

    def follow(self, target: str) -> str | None:
        """A date that is no note's name leads to that day."""
        if target not in self._urls and len(self._urls) < MOST_FOLLOWED:
            day = re.fullmatch(r"(?:.*/)?(\d{4}-\d\d-\d\d)(?:\.md)?", target)
            note = follow_link(self._library, OWNER, target, beside=self._beside)
            self._urls[target] = _page_of(note) if note else day and f"{ROOT}/daily?day={day[1]}"
        return self._urls.get(target)

    def locate(self, record_id: str) -> str | None:
        note = lookup.get(self._library.index, record_id)
        return _page_of(note) if note else None

    def link_ids(self, sentence: str) -> Markup:
        """For the box's own sentences, which name a record by its bare id."""
        parts = ((part, self.locate(part) if at % 2 else None) for at, part in enumerate(_ID.split(sentence)))
        return Markup().join(Markup('<a href="{}">{}</a>').format(url, part) if url else part for part, url in parts)


def _page_of(note: Note) -> str:
    return f"{ROOT}/notes/{quote(note.id, safe='')}"
