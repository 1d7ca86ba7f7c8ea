"""What each of two texts has that the other lacks, and where."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import combinations, pairwise, product

from appliance.core.sentences import split_sentences
from appliance.core.text import normal_form
from appliance.core.wording.tokens import Token, find_content, make_plain, tokenize

Phrase = tuple[Token, ...]

_ROOT = 5  # words that begin with so many equal letters are taken for forms of one word
CLOSE = 0.7
_SHUFFLED_WORDS, _SHUFFLED_FRAME = 0.75, 0.55
_PHRASE = 6  # words
ARTICLES = ("a", "an", "the")
COPULAS = frozenset({"is", "are", "be", "been", "was", "ist", "sind", "是", "は", ","})
_JOINERS = frozenset({",", "and", "or", "und", "oder", "et", "ou", "y", "和", "と"})


class Diff:
    """Two texts side by side. Each attribute that is a pair has the first text's part, then the second's."""

    def __init__(self, first: str, second: str) -> None:
        self.texts = make_plain(first), make_plain(second)
        self.rows = tokenize(self.texts[0]), tokenize(self.texts[1])

    @cached_property
    def content(self) -> tuple[Phrase, Phrase]:
        ours, theirs = (tuple(token for token in row if token.has_content) for row in self.rows)
        return ours, theirs

    @cached_property
    def own(self) -> tuple[Phrase, Phrase]:
        """The words and values that the other text has nowhere."""
        return find_missing(self.content[0], self.content[1]), find_missing(self.content[1], self.content[0])

    @cached_property
    def shares(self) -> tuple[float, float]:
        """How much of each text's content the other has."""
        ours, theirs = (1 - len(own) / max(1, len(whole)) for own, whole in zip(self.own, self.content, strict=True))
        return ours, theirs

    @cached_property
    def negations(self) -> tuple[int, int]:
        ours, theirs = (sum(token.sort == "negation" for token in row) for row in self.rows)
        return ours, theirs

    @property
    def is_negated_once(self) -> bool:
        return bool(self.negations[0]) != bool(self.negations[1])

    @cached_property
    def edits(self) -> list[tuple[Phrase, Phrase]]:
        """The stretches in which the texts differ when read in order. One side is empty where words were added."""
        ours, theirs = self._bare
        steps = self._matcher.get_opcodes()
        return [(ours[a:b], theirs[c:d]) for change, a, b, c, d in steps if change != "equal"]

    @cached_property
    def exchanges(self) -> list[tuple[Phrase, Phrase]]:
        """For each edit that puts new content in the place of other content, those words and values."""
        own = {*self.own[0]}, {*self.own[1]}
        sides = ([tuple(t for t in edit[side] if t in own[side]) for side in (0, 1)] for edit in self.edits)
        return [(ours, theirs) for ours, theirs in sides if ours and theirs]

    @cached_property
    def frame(self) -> float:
        """The share of all the words that stand in the same order in both."""
        return self._matcher.ratio()

    @property
    def is_close(self) -> bool:
        """Whether one text is an edit of the other, and no retelling. Then each changed word was probably chosen."""
        return self.frame >= CLOSE or (len(self.edits) <= 1 and self.frame >= 0.5)

    @cached_property
    def replacement(self) -> tuple[Token, Token] | None:
        """Two plain words of which each has the other's neighbour: "any expense above", "a discount above"."""
        slots = (
            [
                (
                    token,
                    {("after", row[at - 1].key), ("before", row[(at + 1) % len(row)].key)}
                    - {("after", ","), ("before", ",")},
                )
                for at, token in enumerate(row)
                if token in own and token.sort == "word" and own.isdisjoint(row[at - 1 : at] + row[at + 1 : at + 2])
            ]
            for row, own in zip(map(_drop_articles, self.rows), map(set, self.own), strict=True)
        )
        return next(((ours, theirs) for (ours, here), (theirs, there) in product(*slots) if here & there), None)

    @cached_property
    def modifiers(self) -> list[tuple[Token, Token]]:
        """Two words that stand before the same one: "the staging cluster", "the production cluster"."""
        ours, theirs = (
            {
                head.key: word
                for word, head in pairwise(row)
                if word.sort == head.sort == "word" and word in own and head not in own and len(head.text) > 1
            }
            for row, own in zip(self.rows, self.own, strict=True)
        )
        return [(word, theirs[head]) for head, word in ours.items() if head in theirs]

    @cached_property
    def disorder(self) -> float:
        """The share of the common content that has moved."""
        common = {token.key for token in self.content[0]} & {token.key for token in self.content[1]}
        ours, theirs = ([token.key for token in row if token.key in common] for row in self.content)
        return 1 - SequenceMatcher(None, ours, theirs, autojunk=False).ratio()

    @property
    def is_shuffle(self) -> bool:
        """Whether most of a text stands as it was and a few words have moved, which is where every model errs most."""
        return self.disorder > 0 and min(self.shares) >= _SHUFFLED_WORDS and self.frame > _SHUFFLED_FRAME

    @cached_property
    def swapped(self) -> tuple[str, str] | None:
        """Two things that took each other's place, other than in a list: "from A to B", "from B to A"."""
        return _find_transposed(*self.rows) or _find_swapped(*map(_join_names, self.rows))

    @cached_property
    def is_rewired(self) -> bool:
        """Whether a word went from one neighbour to another: "the old key of the door", "the key of the old door"."""
        ours, theirs = ({t.key for t in content if t.sort in ("word", "name")} for content in self.content)
        here, there = (
            {
                (word.key, head.key)
                for word, head in pairwise(_drop_articles(row))
                if {word.key, head.key} <= ours & theirs
            }
            for row in self.rows
        )
        return any(was[0] == now[0] or was[1] == now[1] for was, now in product(here - there, there - here))

    @cached_property
    def is_displaced(self) -> bool:
        """Whether a word of both texts stands between the same two neighbours as another does in the other text."""
        common = {token.key for token in self.content[0]} & {token.key for token in self.content[1]}
        keys = (["", *(token.key for token in _drop_articles(row)), ""] for row in self.rows)
        here, there = ({slot for slot in zip(row, row[1:], row[2:], strict=False) if slot[1] in common} for row in keys)
        return any(was[::2] == now[::2] for was, now in product(here - there, there - here))

    @cached_property
    def _bare(self) -> tuple[Phrase, Phrase]:
        ours, theirs = (tuple(t for t in row if t.sort != "stop" and t.key not in ARTICLES) for row in self.rows)
        return ours, theirs

    @cached_property
    def _matcher(self) -> SequenceMatcher[str]:
        ours, theirs = ([token.key for token in row] for row in self._bare)
        return SequenceMatcher(None, ours, theirs, autojunk=False)


def find_missing(tokens: Iterable[Token], within: Sequence[Token]) -> Phrase:
    """Those of the tokens that the others do not have in any spelling."""
    keys = {other.key for other in within}
    kin: dict[str, list[Token]] = defaultdict(list)  # to try every token against every other would slow each write
    for other in within:
        kin[other.key[:_ROOT]].append(other)
    measures = [other for other in within if _may_measure(other)]

    def is_missing(token: Token) -> bool:
        others = (*kin.get(token.key[:_ROOT], ()), *(measures if _may_measure(token) else ()))
        return not any(_stands_for(other, token) for other in others)

    return tuple(token for token in tokens if token.key not in keys and is_missing(token))


def _may_measure(token: Token) -> bool:
    return bool(token.digits) or token.sort in ("number", "date")


def measure_overlap(first: str, second: str) -> float:
    """The share of the longer text's words and values that the other has too."""
    ours, theirs = find_content(first), find_content(second)
    return len(ours & theirs) / max(1, len(ours), len(theirs))


def _drop_shared(first: str, second: str) -> tuple[list[str], list[str]]:
    """Each text's sentences, without those that the other has too."""
    ours, theirs = split_sentences(make_plain(first)), split_sentences(make_plain(second))
    shared = set(map(normal_form, ours)) & set(map(normal_form, theirs))
    here, there = ([one for one in side if normal_form(one) not in shared] for side in (ours, theirs))
    return here, there


def pair_sentences(first: str, second: str) -> list[tuple[str, str]]:
    """The sentences that the texts do not share, each beside the one most like it, in the first text's order."""
    ours, theirs = _drop_shared(first, second)
    if min(len(ours), len(theirs)) <= 1:
        return [(" ".join(ours), " ".join(theirs))] if ours and theirs else []
    here, there = ([*map(find_content, side)] for side in (ours, theirs))

    def rank(pair: tuple[int, int]) -> tuple[float, int]:
        a, b = here[pair[0]], there[pair[1]]
        return -len(a & b) / max(1, len(a), len(b)), abs(pair[0] - pair[1])

    partners: dict[int, int] = {}
    for a, b in sorted(product(range(len(ours)), range(len(theirs))), key=rank):
        if a not in partners and b not in partners.values():
            partners[a] = b
    return [(ours[a], theirs[b]) for a, b in sorted(partners.items())]


def substitute(plain: str, changes: Iterable[tuple[Token, str]]) -> str:
    """The text with other words in the place of some of its tokens."""
    for (start, end), new in sorted({(token.start, token.end): new for token, new in changes}.items(), reverse=True):
        plain = plain[:start] + new + plain[end:]
    return plain


def respell(plain: str, *, like: str) -> str:
    """The text with its amounts and dates spelled as in the other. The models take 2:30 pm and 14:30 for two times."""

    def group(text: str) -> dict[tuple[str, ...], Token]:
        spans: dict[int, list[Token]] = {}
        for token in tokenize(text):
            if token.sort in ("number", "date"):
                spans.setdefault(token.start, []).append(token)
        return {tuple(token.key for token in span): span[0] for span in spans.values()}

    spellings = group(like)
    return substitute(
        plain, ((token, spellings[keys].text) for keys, token in group(plain).items() if keys in spellings)
    )


def _stands_for(other: Token, token: Token) -> bool:
    if token.sort == other.sort == "date" and {*token.key.split(" or ")} & {*other.key.split(" or ")}:
        return True  # "half past five" may be either of two times
    if token.digits and token.digits == other.digits:  # a bare number may leave its unit unsaid
        return any(one.key == one.digits or one.sort == "word" for one in (token, other))
    for hour, bare in ((token, other), (other, token)):
        if hour.key == f"time {hour.digits}:00" and bare.key == str(int(hour.digits) - 12):  # "five" for 17:00
            return True
    if token.sort == "date":
        return other.key.startswith(f"{token.key} day ")  # "3 March" also says "March"
    if token.sort == other.sort == "word" and not (token.text[0].isupper() and other.text[0].isupper()):
        return len(token.key) >= _ROOT and token.key[:_ROOT] == other.key[:_ROOT]
    return False


def _find_transposed(first: Phrase, second: Phrase) -> tuple[str, str] | None:
    """Two phrases that have changed places, where nothing else has changed. It needs no capitals and no spaces.

    A date may stand anywhere, and so may the two sides of "is".
    """
    row, other = _drop_articles(first), _drop_articles(second)
    ours, theirs = [token.key for token in row], [token.key for token in other]
    if sorted(ours) != sorted(theirs) or ours == theirs:
        return None
    changed = [at for at, key in enumerate(ours) if key != theirs[at]]
    start, end = changed[0], changed[-1] + 1
    for a in range(start + 1, min(end, start + _PHRASE + 1)):
        for b in range(max(a + 1, end - _PHRASE), end):
            if theirs[start:end] != ours[b:end] + ours[a:b] + ours[start:a] or set(ours[a:b]) <= _JOINERS | COPULAS:
                continue
            if len({any(token.sort == "date" for token in part) for part in (row[start:a], row[b:end])}) == 1:
                return " ".join(token.text for token in row[start:a]), " ".join(token.text for token in row[b:end])
    return None


def _find_swapped(ours: list[Token], theirs: list[Token]) -> tuple[str, str] | None:
    """Two words or names that stand in each other's surroundings."""
    here, there = _find_single_positions(ours), _find_single_positions(theirs)
    for x, y in combinations([key for key in here if key in there], 2):
        a, b, c, d = here[x], here[y], there[y], there[x]
        if d < c or len({ours[at].sort in ("number", "date") for at in (a, b)}) > 1:
            continue
        between, across = ours[a + 1 : b], theirs[c + 1 : d]
        links = {token.key for token in between if not token.is_value or not token.text[0].isalnum()}
        if links <= _JOINERS or (links & _JOINERS - {","} and links <= _JOINERS | {ours[a - 1].key}):
            continue
        if links & _JOINERS - {","} and [t.key for t in between] != [t.key for t in across]:
            continue  # two whole clauses have changed places
        same_lead = (ours[a - 1].key, ours[b - 1].key) == (theirs[c - 1].key, theirs[d - 1].key)
        same_sequel = (ours[a + 1].key, ours[b + 1].key) == (theirs[c + 1].key, theirs[d + 1].key)
        if _list_plain_keys(between) == _list_plain_keys(across) and (same_lead or same_sequel):
            return ours[a].text, ours[b].text
    return None


def _drop_articles(row: Phrase) -> list[Token]:
    return [token for token in row if token.key not in ARTICLES]


def _list_plain_keys(row: Sequence[Token]) -> list[str]:
    return [token.key for token in row if not token.is_value and token.sort != "stop"]


def _join_names(row: Phrase) -> list[Token]:
    edge = Token("stop", ",", "", 0)
    joined = [edge]
    for token in row:
        last = joined[-1]
        if token.sort == "name" and last.sort in ("name", "word") and last.text[0].isupper():
            joined[-1] = Token("name", f"{last.key} {token.key}", f"{last.text} {token.text}", last.start)
        elif token.key not in ARTICLES:
            joined.append(token)
    return [*joined, edge]


def _find_single_positions(row: list[Token]) -> dict[str, int]:
    keys = [token.key for token in row]
    return {token.key: at for at, token in enumerate(row) if token.has_content and keys.count(token.key) == 1}
