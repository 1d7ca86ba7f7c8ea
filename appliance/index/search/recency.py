"""Of two statements about one thing, the newer comes first."""

import functools
from collections.abc import Callable, Iterable

from appliance.index.search.fusion import Candidate, Match
from appliance.index.search.keywords import Keywords

COMPARED = 12  # of the best candidates
# Two passages are about one thing when the newer holds the terms that the older does, scores at most this much less,
# and has this share of the shorter one's words in common with it.
MARGIN = 1.0
MARGIN_WITH_EVERY_TERM = 3.0  # then the query itself says what they are about
SHARED_WORDS = 0.5

# For "now", "current" and "latest". A newer statement seldom repeats every word of the older, so less is asked of it.
MARGIN_FOR_NEWEST = 6.0
SHARED_WORDS_FOR_NEWEST = 0.3
CONTENDING_SHARE = 0.4  # of what the better one holds of the query
NEWEST_BONUS = 3.0  # for the newest of the contenders, and less for the others down to the oldest
CONTENDERS = 30

# A later day's word on a subject need not be in like words. It is asked to hold this much of what the earlier holds of
# the query, and to be nearly as close to it in meaning.
HELD_TO_PASS = 0.7  # among the best, within MARGIN_WITH_EVERY_TERM
HELD_BY_LAST_WORD = 0.6  # by the one that goes before them all, whatever its score
FARTHER = 0.1  # of the range from unrelated texts to equal ones
# In like words it may be farther, and come from further down whatever its score.
RETOLD_AMONG = 40
RETOLD_WORDS = 0.45
FARTHER_IF_RETOLD = 0.3
DAY = 23 * 3600 * 10**6  # the shortest, in the microseconds that the key of a time counts

Coverage = Callable[[Iterable[str]], float]


def put_newer_first(order: list[Candidate]) -> list[Candidate]:
    def outdates(new: Candidate, old: Candidate) -> bool:
        holds_as_much = new.terms >= old.terms and new.match >= old.match and new.on_subject >= old.on_subject
        margin = MARGIN_WITH_EVERY_TERM if old.match > Match.PART else MARGIN
        return holds_as_much and old.score - new.score <= margin

    return _reorder(order, outdates, SHARED_WORDS)


def put_later_days_first(order: list[Candidate], keywords: Keywords, cosine_range: float) -> list[Candidate]:
    """The last word on what the best passage is about goes first, and the other good ones follow by their days."""

    @functools.cache
    def keeps_subject(new: frozenset[str], old: frozenset[str], share: float) -> bool:
        # The rarest word tells whose port or price it is. A rare pair of characters may just straddle two words.
        rarest = max(old, key=lambda term: (not keywords.terms[term].is_pair, keywords.weights[term], term))
        return rarest in new and keywords.coverage(new & old) >= share * keywords.coverage(old)

    def follows(new: Candidate, old: Candidate, share: float, farther: float = FARTHER) -> bool:
        if new.created <= old.created or not old.terms or not keeps_subject(new.terms, old.terms, share):
            return False
        if old.match >= Match.PHRASE and new.match < old.match:
            return False
        if new.cosine is None or old.cosine is None:
            is_near = new.terms >= old.terms
        else:
            is_near = new.cosine >= old.cosine - farther * cosine_range
        return is_near and _has_own_date(new) and _is_days_later(new, old)

    def passes(new: Candidate, old: Candidate) -> bool:
        return old.score - new.score <= MARGIN_WITH_EVERY_TERM and follows(new, old, HELD_TO_PASS)

    def retells(new: Candidate, old: Candidate) -> bool:
        return follows(new, old, HELD_BY_LAST_WORD, FARTHER_IF_RETOLD)

    order = _reorder(_reorder(order, retells, RETOLD_WORDS, RETOLD_AMONG), passes, 0)
    later = [each for each in order if follows(each, order[0], HELD_BY_LAST_WORD)]
    last = max(later, key=lambda each: (each.created, each.score), default=None)
    return [last, *(each for each in order if each is not last)] if last else order


def favour_newest(order: list[Candidate], coverage: Coverage) -> list[Candidate]:
    first = order[:CONTENDERS]
    most = max((coverage(each.terms) for each in first), default=0)
    contenders = [each for each in first if coverage(each.terms) >= CONTENDING_SHARE * most]
    times = sorted({each.created for each in contenders})
    for each in contenders:
        each.score += NEWEST_BONUS * (times.index(each.created) + 1) / len(times)

    def outdates(new: Candidate, old: Candidate) -> bool:
        holds_enough = coverage(new.terms & old.terms) >= CONTENDING_SHARE * coverage(old.terms)
        return holds_enough and old.match is not Match.ASKED_FOR and old.score - new.score <= MARGIN_FOR_NEWEST

    order = sorted(order, key=lambda each: (each.match is Match.ASKED_FOR, each.score), reverse=True)
    return _reorder(order, outdates, SHARED_WORDS_FOR_NEWEST)


def _reorder(
    order: list[Candidate], outdates: Callable[[Candidate, Candidate], bool], shared: float, among: int = COMPARED
) -> list[Candidate]:
    """Each of the best moves up before the first older one that is in like words and that it outdates."""
    first: list[Candidate] = []
    for new in order[:among]:
        older = (
            place
            for place, old in enumerate(first)
            if new.created > old.created and not new.terms.isdisjoint(old.terms) and new.in_span >= old.in_span
            if outdates(new, old) and not _are_of_one_day(new, old)
            if not shared or len(new.words & old.words) >= shared * min(len(new.words), len(old.words))
        )
        first.insert(next(older, len(first)), new)
    return first + order[among:]


def _are_of_one_day(new: Candidate, old: Candidate) -> bool:
    """An imported entry without a time is dated at midnight, so two files of one day stand in no order."""
    are_two_files = new.list_key is not None and old.list_key not in (None, new.list_key)
    return are_two_files and not _is_days_later(new, old)


def _is_days_later(new: Candidate, old: Candidate) -> bool:
    return not old.created or int(new.created, 16) - int(old.created, 16) >= DAY


def _has_own_date(each: Candidate) -> bool:
    """A long imported file is as new as its newest part, which says nothing of the others."""
    return each.is_history or not each.is_derived or each.list_key is not None or each.siblings == 1
