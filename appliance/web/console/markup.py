"""Agents' text as HTML. Nothing else in the console makes markup from text that it does not own."""

import difflib
import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Protocol

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from appliance.index import words
from appliance.index.search import query
from appliance.librarian.notes.links import LINK

MOST_RENDERED = 100_000  # characters; a longer text is shown as it is
MOST_COMPARED = 1000  # pieces; aligning takes time with the square of this
MOST_SEARCHED = 5000  # characters of a text in a list
SNIPPET = 200

_PIECE = re.compile(rf"[{words.UNSPACED}]|[^\W{words.UNSPACED}]+(?:[.,:'’-][^\W{words.UNSPACED}]+)*|\s+|.", re.DOTALL)
_MARKED = re.compile(r"<mark>([^<]*)</mark>")
_BETWEEN_TAGS = re.compile(r"(?<=>)[^<]+")
_OF_A_NAME = re.compile(r"[A-Za-z0-9/\\.]")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """No script, and no relative link either: it would lead into the console in the agent's words."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


class Links(Protocol):
    """Where a text's references lead, as URLs."""

    def follow(self, target: str) -> str | None: ...

    def locate(self, record_id: str) -> str | None: ...


def _read_link(state: StateInline, silent: bool) -> bool:
    if not (link := LINK.match(state.src, state.pos, state.posMax)) or state.linkLevel:
        return False
    if not silent:
        token = state.push("note_link", "", 0)
        token.content, token.info, token.markup = link[3] or link[1] + (link[2] or ""), link[1], link[0]
    state.pos = link.end()
    return True


# Agents write paths and programs, not escapes and entities, and a line such as `[wiki]: http://…` is there to be read.
_MARKDOWN = _Markdown("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_MARKDOWN.disable(["image", "escape", "entity", "reference"]).inline.ruler.before("link", "note_link", _read_link)


def markdown(text: str, links: Links | None = None, asked: str | None = None, *, focus: bool = False) -> Markup:
    """An image becomes a link to it, so that looking at a note fetches nothing.

    The words of a search are marked. With `focus`, the page opens at the line that has the most of them.
    """
    if len(text) > MOST_RENDERED:
        return Markup('<p class="as-written">{}</p>').format(text)
    tokens = _MARKDOWN.parse(text)
    _tame(tokens)
    for children in filter(None, (token.children for token in tokens)):
        _keep_marks_of_names(children)
        _lead_to_notes(children, links)
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    if wanted := _find_wanted(asked):
        html = _BETWEEN_TAGS.sub(lambda text: _mark_words(Markup(text[0]).unescape(), wanted), html)
        html = _focus_best_line(html) if focus else html
    return Markup(html)


def _focus_best_line(html: str) -> str:
    best = max(html.split("\n"), key=lambda line: len(set(" ".join(_MARKED.findall(line)).lower().split())))
    return html.replace(best, best.replace("<mark>", '<mark tabindex="-1" autofocus>', 1), 1)


def _tame(tokens: Iterable[Token]) -> None:
    for token in tokens:
        token.attrs.pop("style", None)  # a table's alignment, which the content security policy refuses
        if token.type.startswith("heading_"):
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"  # below the page's own
        elif token.type == "link_open":
            token.attrs |= {"rel": "noopener noreferrer nofollow", "title": token.attrs["href"]}
        _tame(token.children or ())


def _keep_marks_of_names(tokens: Sequence[Token]) -> None:
    """Markdown takes the marks in `__init__.py`, `logs/*/*.gz` and `2*3*4` for emphasis."""
    texts = ["\n" if token.type.endswith("break") else token.content for token in tokens]
    text, places = "".join(texts), list(itertools.accumulate(map(len, texts)))
    opened = []
    for token, place in zip(tokens, places, strict=True):
        if token.type in ("em_open", "strong_open"):
            opened.append((token, place))
        elif token.type in ("em_close", "strong_close"):
            opening, start = opened.pop()
            if not _is_emphasis(token.markup, text[start - 1 : start], text[start:place], text[place : place + 1]):
                for mark in (opening, token):
                    mark.type, mark.nesting, mark.content = "text", 0, mark.markup


def _is_emphasis(mark: str, before: str, inside: str, after: str) -> bool:
    if mark == "**":
        return before not in ("/", "\\") and not (before + inside + after).isdigit()
    if mark.startswith("_") and " " not in inside:
        return False
    return not (_OF_A_NAME.match(before) or inside.startswith((".", "/")) or inside.endswith(("/", "\\")))


def _lead_to_notes(tokens: Iterable[Token], links: Links | None) -> None:
    """A `[[link]]` that leads nowhere stays as it was written. An id in backticks is a link too."""
    depth = 0
    for token in tokens:
        depth += token.nesting if token.tag == "a" else 0
        if token.type == "note_link" and links and (url := links.follow(token.info)):
            html = Markup('<a href="{}">{}</a>').format(url, token.content)
        elif token.type == "note_link":
            html = Markup('<span class="quiet" title="No note has this name">{}</span>').format(token.markup)
        elif token.type == "code_inline" and links and not depth and (url := links.locate(token.content)):
            html = Markup('<a href="{}"><code>{}</code></a>').format(url, token.content)
        else:
            continue
        token.type, token.content = "html_inline", str(html)


def mark_differences(text: str, other: str) -> Markup:
    """`text` as it was written, with the words marked that `other` does not have in that place."""
    pieces = _PIECE.findall(text)
    return _marked(pieces, _find_differences(pieces, _PIECE.findall(other)))


def mark_change(text: str, other: str) -> Markup:
    """One line of `text` from near its first difference. If most of it differs, marks would tell nothing."""
    pieces = _PIECE.findall(text[:MOST_SEARCHED])
    found = sorted(_find_differences(pieces, _PIECE.findall(other[:MOST_SEARCHED])))
    is_reworded = 2 * len(found) > sum(not piece.isspace() for piece in pieces)
    return _cut_near(pieces, [] if is_reworded else found, SNIPPET)


def _find_differences(ours: Sequence[str], theirs: Sequence[str]) -> set[int]:
    places = [number for number, piece in enumerate(ours) if not piece.isspace()]
    own, others = [ours[place].casefold() for place in places], [one.casefold() for one in theirs if not one.isspace()]
    if max(len(own), len(others)) > MOST_COMPARED:
        known = set(others)
        shared = {number for number, word in enumerate(own) if word in known}
    else:
        blocks = difflib.SequenceMatcher(None, own, others, autojunk=False).get_matching_blocks()
        shared = {number for start, _, size in blocks for number in range(start, start + size)}
    return {place for number, place in enumerate(places) if number not in shared}


def mark_matches(text: str, asked: str | None, *, length: int = SNIPPET) -> Markup:
    """One line of `text` from near its first match, with the words marked that the search looked for."""
    wanted = _find_wanted(asked)
    pieces = _PIECE.findall(" ".join(text[:MOST_SEARCHED].split()))
    found = [number for number, piece in enumerate(pieces) if wanted and wanted & set(words.tokenize(piece).split())]
    return _cut_near(pieces, found, length)


def _cut_near(pieces: Sequence[str], found: Sequence[int], length: int) -> Markup:
    is_far = found and len("".join(pieces[: found[0] + 1])) > length // 2 < sum(map(len, pieces)) // 2
    start = max(found[0] - 12, 0) if is_far else 0
    end, used = start, 0
    while end < len(pieces) and used < length:
        used, end = used + len(pieces[end]), end + 1
    shown = _marked([piece[:length] for piece in pieces[start:end]], {number - start for number in found})
    return Markup("{}{}{}").format("…" * (start > 0), shown, "…" * (end < len(pieces)))


@functools.lru_cache(maxsize=1)  # a page marks many texts with one search
def _find_wanted(asked: str | None) -> frozenset[str]:
    """Without the symbols inside a term, or a search for 18.3 would mark every decimal."""
    terms = (term.split() for term in (query.parse(asked).terms if asked else ()))
    return frozenset(token for tokens in terms for token in tokens if token[0].isalnum() or not tokens[1:])


def _mark_words(text: str, wanted: frozenset[str]) -> str:
    pieces = _PIECE.findall(text)
    return _marked(pieces, {at for at, piece in enumerate(pieces) if wanted & set(words.tokenize(piece).split())})


def _marked(pieces: Sequence[str], marks: set[int]) -> Markup:
    html = Markup().join(
        Markup("<mark>{}</mark>").format(piece) if number in marks else escape(piece)
        for number, piece in enumerate(pieces)
    )
    return Markup(re.sub(r"</mark>( *)<mark>", r"\1", html))
