"""The signs, in their words alone, that two texts give two values for one subject and not one value each for two.

No sign decides anything. `inference.calibration` weighs them, and weighs them anew for each point of difference.
"""

import re
from functools import cached_property
from typing import Literal

from appliance.core.dates.words import RELATIVE
from appliance.core.sentences import split_sentences
from appliance.core.wording.diff import ARTICLES, COPULAS, Diff, Phrase, pair_sentences, respell, substitute
from appliance.core.wording.tokens import Token

Point = Literal["value", "name", "roles", "claim"]

_MASKS = {"number": "N", "date": "DATE", "name": "X", "identifier": "X"}
_TOGETHER = frozenset({"with", "mit", "avec", "con", "跟"})
_ONE_HOLDER = re.compile(
    r"\b(?:is|are|as|ist) (?:the|our|der|die)\b|^(?:the|our|der|die|das) .{0,200} (?:is|ist) "
    r"|\b(?:only|sole|solely|one|allein\w*|einzig\w*)\b|唯一|のみ|だけ",
    re.IGNORECASE,
)
_PASSING = "|".join(RELATIVE[span] for span in (("day", 0), ("day", 1), ("week", 0)))
_READING = re.compile(rf"\b(?:was|were|had|took|wurde|war|lag)\b|(?<![a-z])(?:{_PASSING})(?![a-z])", re.IGNORECASE)
_OCCASION = re.compile(
    rf"{_READING.pattern}|(?<!is )(?<!are )(?<!be )(?<!not )(?<!-)\b\w{{3,}}ed\b|[た了]。?$|完成", re.IGNORECASE
)
_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|new|again|moved|switched|changed|renamed|replaced|upgraded|postponed|raised"
    r"|lowered|increased|reduced|jetzt|nun|ab sofort|neue?[rs]?|maintenant|désormais|ahora)\b"
    r"|改|现在|変更|変わ|になりま",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_RARE = 3  # few pairs show such a sign, so at a size of 1 the fit would hold its weight near 0
_LABEL_WITHIN = 4  # words of the start


class Contrast:
    """One sentence of each of two texts, within those texts."""

    def __init__(self, sentences: Diff, whole: Diff) -> None:
        self.sentences = sentences
        self.whole = whole

    @cached_property
    def point(self) -> Point:
        diff = self.sentences
        if _exchanges(diff, "number") or _exchanges(diff, "date"):
            return "value"
        if diff.swapped or not (any(diff.own) or diff.is_negated_once):
            return "roles"
        is_named = all(any(token.is_value or token.text[0].isupper() for token in own) for own in diff.own)
        return "name" if is_named else "claim"

    @property
    def is_minimal(self) -> bool:
        """Whether the sentences are one pattern, filled in differently."""
        edits = self.sentences.edits
        return bool(edits) and all(ours and theirs for ours, theirs in edits) and self.sentences.frame >= 0.5

    @property
    def is_reading(self) -> bool:
        """Whether each tells of a moment of its own, with the figure that it had: "Run took 41 ms"."""
        is_tied = self._shares_a_value or self._differs_in_year or self._announces_change
        return self.point == "value" and not is_tied and all(map(_READING.search, self.sentences.texts))

    @property
    def _shares_a_value(self) -> bool:
        return any(token.is_value and token not in self.sentences.own[0] for token in self.sentences.content[0])

    @property
    def _differs_in_year(self) -> bool:
        return all(any(_YEAR.fullmatch(token.key) for token in own) for own in self.sentences.own)

    @property
    def _announces_change(self) -> bool:
        return bool(_CHANGE.search(self.whole.texts[1])) and not _CHANGE.search(self.whole.texts[0])

    @property
    def masked(self) -> tuple[str, str]:
        """The sentences, with a placeholder for each value that only one of them has."""
        ours, theirs = (
            substitute(text, ((token, _MASKS[token.sort]) for token in own if token.is_value))
            for text, own in zip(self.sentences.texts, self.sentences.own, strict=True)
        )
        return ours, theirs

    @property
    def equalised(self) -> str | None:
        """The second sentence with the first one's values in the place of its own, if any correspond."""
        spare = [token for token in self.sentences.own[0] if token.is_value]
        changes = []
        for token in self.sentences.own[1]:
            if partner := next((one for one in spare if _name_sort(one) == _name_sort(token)), None):
                spare.remove(partner)
                changes.append((token, partner.text))
        return substitute(self.sentences.texts[1], changes) if changes else None

    @property
    def own_words(self) -> tuple[str, str]:
        """What only one sentence has, besides amounts and dates."""
        ours, theirs = (" ".join(token.text for token in own if not _is_measure(token)) for own in self.sentences.own)
        return ours, theirs

    def list_denials(self) -> list[tuple[str, str]]:
        """Each sentence with "not" before its own word, beside the other one. Empty unless one word was replaced."""
        diff = self.sentences
        exchanged = [(ours[0], theirs[0]) for ours, theirs in diff.exchanges]
        if len(exchanged) != 1 or diff.is_negated_once:
            return []
        return [
            (substitute(diff.texts[side], [(word, f"not {word.text}")]), diff.texts[1 - side])
            for side, word in enumerate(exchanged[0])
        ]

    def list_signs(self) -> dict[str, float]:
        diff, whole = self.sentences, self.whole
        stretches = sorted(map(_count_stretches, diff.rows, diff.own))
        units = [{token.key.partition(" ")[2] for token in own if token.sort == "number"} - {""} for own in diff.own]
        words_exchanged = any(all(not all(map(_is_measure, side)) for side in pair) for pair in diff.exchanges)
        is_long = len(split_sentences(whole.texts[0])) > 2
        is_occasion = all(map(_OCCASION.search, diff.texts))
        is_numbered = all(map(_has_label, whole.rows, whole.own))
        has_one_value = not any(self.own_words) and all(len({token.start for token in own}) == 1 for own in diff.own)
        return {
            "one value alone": has_one_value and not (is_occasion or is_numbered),
            "a change announced": self._announces_change,
            "years differ": self._differs_in_year,
            "another opening": all(row[:1] == own[:1] for row, own in zip(whole.content, whole.own, strict=True)),
            "side by side": _RARE * (bool(diff.swapped) and any(token.key in _TOGETHER for token in diff.rows[0])),
            "unnamed occasions": _RARE * (is_occasion and not self._shares_a_value),
            "errands": _RARE * all(map(_is_errand, diff.rows)),
            "least shared": min(diff.shares),
            "most shared": max(diff.shares),
            "edits": min(len(diff.edits), 4),
            "one edit": len(diff.edits) == 1,
            "fewest own stretches": min(stretches[0], 3),
            "most own stretches": min(stretches[1], 4),
            "one only adds": bool(diff.own[0]) != bool(diff.own[1]),
            "the rest is equal": not any(self.own_words),
            "words exchanged": words_exchanged * diff.frame,
            "a word replaced": bool(diff.replacement),
            "words besides values": sum(any(token.sort == "word" for token in own) for own in diff.own),
            "two exchanges": (len(diff.exchanges) > 1) * diff.frame,
            "dates differ": all(any(_name_sort(token) in ("month", "quarter") for token in own) for own in diff.own),
            "identifiers differ": _exchanges(diff, "identifier"),
            "one unit": bool(units[0] & units[1]),
            "negated once": diff.is_negated_once,
            "swapped": bool(diff.swapped),
            # Most languages name the subject first, and then say something about it.
            "start of difference": max(map(_locate_difference, whole.content, whole.own)),
            "long": is_long,
            "opening differs": is_long and whole.texts[0].startswith(diff.texts[0][:30]),
            "numbered subject": is_numbered,
            "after a copula": all(map(_follows_copula, diff.rows, diff.own)),
            "one holder": all(map(_ONE_HOLDER.search, diff.texts)),
            "occasions": is_occasion,
        }


def list_contrasts(first: str, second: str) -> list[Contrast]:
    """One for each pair of sentences in which the texts differ, with the likeliest to disagree first."""

    def rank(diff: Diff) -> tuple[bool, bool, bool, float]:
        values = all(any(token.is_value for token in own) for own in diff.own)
        return all(any(map(_is_measure, own)) for own in diff.own), diff.is_negated_once, values, -min(diff.shares)

    whole = Diff(first, second)
    diffs = (Diff(ours, respell(theirs, like=ours)) for ours, theirs in pair_sentences(first, second))
    return [Contrast(diff, whole) for diff in sorted(diffs, key=rank, reverse=True)]


def add_point(signs: dict[str, float], point: Point) -> dict[str, float]:
    """Each sign counts once in general, and once more for what it means on this point."""
    return signs | {point: 1} | {f"{point}: {name}": value for name, value in signs.items()}


def _is_measure(token: Token) -> bool:
    return token.sort in ("number", "date")


def _name_sort(token: Token) -> str:
    """As `sort`, but it tells a month, a weekday and a time of day apart."""
    return token.key.partition(" ")[0] if token.sort == "date" else token.sort


def _exchanges(diff: Diff, sort: str) -> bool:
    ours, theirs = ({_name_sort(token) for token in own if token.sort == sort} for own in diff.own)
    return bool(ours & theirs)


def _count_stretches(row: Phrase, own: Phrase) -> int:
    marks = "".join("x" if token in own else " " for token in row if token.sort != "small")
    return len(marks.split())


def _locate_difference(content: Phrase, own: Phrase) -> float:
    return content.index(own[0]) / len(content) if own else 1


def _has_label(row: Phrase, own: Phrase) -> bool:
    """Whether a number of its own names its subject: "Room 12 has a projector"."""
    content = [token for token in row if token.has_content]
    return any(
        token in own and token.text[-1].isdigit() and " " not in token.key and row[row.index(token) - 1].has_content
        for token in content[1:-1][:_LABEL_WITHIN]
    )


def _is_errand(row: Phrase) -> bool:
    """As "Renew the certificate" is."""
    return len(row) > 1 and row[0].sort == "word" and row[1].key in ARTICLES


def _follows_copula(row: Phrase, own: Phrase) -> bool:
    return bool(own) and any(token.key in COPULAS for token in row[: row.index(own[0])])
