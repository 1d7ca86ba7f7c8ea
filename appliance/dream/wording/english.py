"""The closed classes of English words, and a stemmer for the rest."""

import re


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


COORDINATORS = words("and or , & ; plus")
NEGATIONS = words("not no never none nobody nothing nowhere neither nor without")
PRONOUNS = words("i me my we us our you your he him his she her it its they them their itself herself himself")
FUNCTION_WORDS = (
    COORDINATORS
    | PRONOUNS
    | words(
        """a an the this that these those there here which who whom whose what when where why how
        am is are was were be been being has have had having do does did will would shall
        of in on at to for from by with as into onto per via than then but so also because since while
        each every any up out"""
    )
)

# What makes a statement less than a plain fact. A note with one of these never stands for a note without.
HEDGES = words(
    """may might could maybe perhaps possibly probably likely unlikely reportedly allegedly supposedly apparently
    rumoured rumored if unless except sometimes occasionally rarely seldom usually almost nearly formerly"""
)

# The steps of each scale exclude one another; the words within a step say the same.
SCALES: tuple[tuple[frozenset[str], ...], ...] = tuple(
    tuple(words(step) for step in scale.split("|"))
    for scale in (
        "before beforehand prior ahead earlier | after afterwards later | during",
        "above over more exceeding minimum least | below under less fewer maximum",
        "all every each any always | most usually often | some several sometimes | few rarely seldom",
        "must required mandatory | should recommended | may can optional allowed",
        "first | second | third | fourth | fifth | last",
        "hourly | daily nightly | weekly | fortnightly | monthly | quarterly | yearly annual annually",
        "yesterday | today tonight | tomorrow",
        "last previous | next",
        "morning mornings | afternoon afternoons | evening evenings",
        "weekday weekdays | weekend weekends",
        "including included includes | excluding excluded excludes",
        "he him his | she her",
        "north northern | south southern",
        "east eastern | west western",
    )
)

# Small words that decide the sense when one takes the other's place in an otherwise equal phrase.
OPPOSED = tuple(
    words(pair)
    for pair in (
        "to from", "for from", "for by", "and or", "in out", "on off", "up down", "with against", "for against",
        "is was", "are were", "has had", "i you", "we you", "we they", "my your", "our your", "our their", "us them",
        "because so",
    )
)  # fmt: skip
# Before an amount or a date, each of these gives it another part: a start, a limit, a difference or the value itself.
LEAD_INS = (words("from since after"), words("by until before within"), words("at on in to"), words("every each"))

_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|ly|al)$")


def stem(word: str) -> str:
    """Enough of a lower-case word to match its regular inflections."""
    root = _ENDING.sub("", re.sub(r"(?<=\w\w)ie[sd]$", "y", word))
    root = re.sub(r"(?<=\w{3})ing$", "", root)
    return re.sub(r"(?<=\w{3})e$|(?<=\w([bdglmnprt]))\1$", "", root)
