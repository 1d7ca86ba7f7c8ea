"""How far a search's hit bears on what was asked. A search returns something for any query, so rank cannot tell."""

import re
from dataclasses import dataclass
from typing import Literal

from appliance.core.settings import ModelSettings
from appliance.index import words
from appliance.index.english import STOP_WORDS
from appliance.index.query import parse
from appliance.index.search import Hit
from appliance.librarian.library import Library

Bearing = Literal["known", "related", "nothing"]

# The least closeness for "related" and for "known", with an embedder and without. bench/desk.py fits them.
BY_MEANING = (0.5, 1.05)
BY_KEYWORD = (0.35, 0.75)
WORDS_WEIGHT = 0.5  # beside the cosine
FOR_A_TASK = 0.4  # lower, since a note need bear on only one part of a task

_ASKING = re.compile(
    r"\b(?:(?:any|some)(?:one|body|thing)|ever|already|yet|(?<=we )know|(?<=is )known)\b"
    # Search drops English question words by itself.
    r"|[什甚][么麼](?:时候|時候)?|[为為]什[么麼]|怎[么麼][样樣]?|如何|哪[里裡儿个些]?|多[少久]|有没有|是不是|[谁誰吗嗎呢]"
    r"|いつ|どこ|なぜ|[でま]すか",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?<![.?!:] )(?<!^)\b[A-Z][A-Za-z]+|(?<!\S)\S*\d\S*")
_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u024f\u1e00-\u1eff]")


@dataclass(frozen=True)
class Closeness:
    value: float
    by_meaning: bool
    has_names: bool  # the note holds every name and number of the question

    def bearing(self, bars: tuple[float, float] | None = None) -> Bearing:
        related, known = bars or (BY_MEANING if self.by_meaning else BY_KEYWORD)
        return "nothing" if self.value < related else "known" if self.value >= known and self.has_names else "related"


def subject_of(question: str) -> str:
    """Without the words of "has anyone ever" and "what do we know", which no answer would hold."""
    subject = _ASKING.sub(" ", question)
    return subject if re.search(r"\w", subject) else question


def closeness(library: Library, question: str, hit: Hit) -> Closeness:
    note = hit.note
    about = [note.given_title, hit.passage, *note.tags, note.name, note.agent, note.place.label]
    held = f" {words.tokens(' '.join(filter(None, about)))} {words.date_tokens(note.created)} "
    terms = parse(subject_of(question)).terms
    plain = sum(weight for term, weight in terms.items() if f" {term} " in held) / max(sum(terms.values()), 1)
    # `coverage` favours rare words, which means little among a handful of notes; the plain share steadies it.
    share = (plain + hit.coverage) / 2
    names = [word for word in words.split(words.fold(" ".join(_NAME.findall(question)))) if word.isalnum()]
    has_names = all(f" {words.token(name)} " in held for name in names if name not in STOP_WORDS)
    cosine = _trusted_cosine(library, question, hit)
    return Closeness(share if cosine is None else cosine + WORDS_WEIGHT * share, cosine is not None, has_names)


def bears_on(library: Library, task: str, hit: Hit) -> bool:
    cosine = _trusted_cosine(library, task, hit)
    return hit.coverage > 0 if cosine is None else cosine + WORDS_WEIGHT * hit.coverage >= FOR_A_TASK


def _trusted_cosine(library: Library, asked: str, hit: Hit) -> float | None:
    """To the default embedder, which knows English, any two texts in another script look alike."""
    is_default = library.settings.models.embedder == ModelSettings().embedder
    is_unread = is_default and 10 * len(_OTHER_SCRIPT.findall(asked)) > len(asked)
    return None if is_unread or not re.search(r"\w", asked) else hit.cosine
