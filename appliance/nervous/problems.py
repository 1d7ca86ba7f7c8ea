"""The mentions of troubles and fixes in the histories, by id and hash, and the problems that they belong to."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec

from appliance.nervous.database import Nervous
from appliance.nervous.examined import drop_bookmarks

Kind = Literal["trouble", "due", "fixed"]
Terms = dict[int, float]  # the weight of each, by its hash

INDEXED_TERMS = 8  # of a mention

_COLUMNS = "entry, statement, text_hash, agent, created, position, kind, score, passage, problem, terms"
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_decode_terms = msgspec.msgpack.Decoder(Terms).decode


class Mention(NamedTuple):
    entry: str
    statement: str  # its hash
    text_hash: str  # the entry's
    agent: str
    created: float  # the entry's, in seconds
    position: int  # in its log
    kind: Kind
    score: float  # how sure the classifier was, up to 1
    passage: str  # the same for the statements of one account, such as a symptom and its fix
    problem: str | None
    packed_terms: bytes

    @property
    def terms(self) -> Terms:
        return _decode_terms(self.packed_terms)

    @property
    def order(self) -> tuple[float, int]:
        return self.created, self.position


class Stored(NamedTuple):
    number: int
    mention: Mention
    vector: bytes


def pack_terms(terms: Terms) -> bytes:
    return msgspec.msgpack.encode(terms)


def load_entries_read(nervous: Nervous) -> dict[str, tuple[str, str]]:
    """The text hash and the reader of each."""
    return {entry: (text_hash, reader) for entry, text_hash, reader in nervous.rows("SELECT * FROM entries_read")}


def count_entries_read(nervous: Nervous) -> int:
    return int(nervous.rows("SELECT count(*) FROM entries_read")[0][0])


def find_unread(nervous: Nervous, reader: str, entries: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Of these ids with their text hashes, the ids that this reader has yet to read with that text."""
    query = (
        "SELECT value ->> 0 FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM entries_read"
        " WHERE entry = value ->> 0 AND text_hash = value ->> 1 AND reader = ?)"
    )
    return nervous.sift(query, entries, reader)


def store_mentions(
    nervous: Nervous, entries: Mapping[str, str], reader: str, found: Iterable[tuple[Mention, bytes]]
) -> None:
    """They replace those of `entries`, given with their text hashes. One that is found again keeps its problem."""
    listed = json.dumps(list(entries))
    with nervous.transaction():
        earlier = nervous.rows(
            f"DELETE FROM mentions WHERE entry {_IN_LIST} RETURNING entry, statement, problem", listed
        )
        problems = {(entry, statement): problem for entry, statement, problem in earlier}
        nervous.each(
            "INSERT OR REPLACE INTO entries_read VALUES (?, ?, ?)", [(*one, reader) for one in entries.items()]
        )
        for mention, vector in found:
            row = mention._replace(problem=problems.get((mention.entry, mention.statement)))
            insert = f"INSERT OR IGNORE INTO mentions ({_COLUMNS}, vector, grouped) VALUES ({'?, ' * 12}0)"
            for (number,) in nervous.rows(f"{insert} RETURNING mention", *row, vector):
                terms = mention.terms
                weightiest = sorted(terms, key=terms.__getitem__, reverse=True)[:INDEXED_TERMS]
                nervous.each("INSERT INTO mention_terms VALUES (?, ?)", [(term, number) for term in weightiest])


def forget_entries(nervous: Nervous, entries: Iterable[str]) -> None:
    """With their mentions, and whatever only those had given to a problem."""
    listed = json.dumps(list(entries))
    with nervous.transaction():
        nervous.rows(f"DELETE FROM entries_read WHERE entry {_IN_LIST}", listed)
        drop_bookmarks(nervous)
        gone = nervous.rows(f"DELETE FROM mentions WHERE entry {_IN_LIST} RETURNING problem", listed)
        _renew_problems(nervous, {problem for (problem,) in gone if problem})


def load_waiting(nervous: Nervous, reader: str, most: int) -> list[Stored]:
    """The latest of those that have yet to be grouped."""
    return _load_stored(nervous, reader, "NOT grouped", most)


def load_related(nervous: Nervous, reader: str, waiting: Sequence[Stored], *, for_each: int, most: int) -> list[Stored]:
    """Of the grouped ones, the latest that have one of these mentions' terms, with the rest of their passages.

    Any room that is left goes to those stored last, so a short history is grouped alike whether it came at once or not.
    """
    sharing = nervous.rows(
        "SELECT DISTINCT mention FROM json_each(?) AS wanted, mentions WHERE mention IN (SELECT mention FROM"
        " mention_terms JOIN mentions USING (mention) WHERE term = wanted.value AND grouped"
        " ORDER BY mention_terms.mention DESC LIMIT ?)",
        json.dumps(list({term for one in waiting for term in one.mention.terms})),
        for_each,
    )
    condition = f"grouped AND passage IN (SELECT passage FROM mentions WHERE mention {_IN_LIST})"
    related = _load_stored(nervous, reader, condition, most, json.dumps([number for (number,) in sharing]))
    last = f"mention IN (SELECT mention FROM mentions WHERE grouped ORDER BY mention DESC LIMIT {most})"
    return list({one.number: one for one in (*related, *_load_stored(nervous, reader, last, most))}.values())[:most]


def store_groups(nervous: Nervous, problems: Mapping[int, str | None], merged: Mapping[str, str]) -> None:
    """Give each of these mentions its problem. In `merged` are the problems that have become part of others."""
    with nervous.transaction():
        listed = json.dumps(list(problems))
        before = nervous.rows(f"SELECT DISTINCT problem FROM mentions WHERE mention {_IN_LIST}", listed)
        nervous.each("UPDATE mentions SET problem = ? WHERE problem = ?", [(new, old) for old, new in merged.items()])
        rows = [(problem, number) for number, problem in problems.items()]
        nervous.each("UPDATE mentions SET problem = ?, grouped = 1 WHERE mention = ?", rows)
        _renew_problems(nervous, filter(None, {*problems.values(), *(problem for (problem,) in before)}))


def load_mentions(nervous: Nervous, problem: str | None = None) -> list[Mention]:
    """Those of one problem, or of all, the oldest first."""
    condition, values = ("problem = ?", [problem]) if problem else ("problem IS NOT NULL", [])
    rows = nervous.rows(f"SELECT {_COLUMNS} FROM mentions WHERE {condition} ORDER BY created, position", *values)
    return list(map(Mention._make, rows))


def find_by_terms(nervous: Nervous, terms: Iterable[int], most: int) -> list[str]:
    """The problems that have two of them and a fix, those with the most terms first."""
    query = (
        f"SELECT problem FROM problem_terms AS keyed WHERE term {_IN_LIST} GROUP BY 1 HAVING count(*) > 1 AND EXISTS"
        " (SELECT 1 FROM mentions WHERE problem = keyed.problem AND kind = 'fixed') ORDER BY count(*) DESC, 1 LIMIT ?"
    )
    return [problem for (problem,) in nervous.rows(query, json.dumps(list(terms)), most)]


def load_told(nervous: Nervous) -> dict[str, str]:
    return dict(nervous.rows("SELECT problem, state FROM problems_told"))


def store_told(nervous: Nervous, states: Mapping[str, str]) -> None:
    nervous.each("INSERT OR REPLACE INTO problems_told VALUES (?, ?)", list(states.items()))


def _load_stored(nervous: Nervous, reader: str, condition: str, most: int, *values: str) -> list[Stored]:
    """Vectors of another reader could not be compared."""
    rows = nervous.rows(
        f"SELECT mention, {_COLUMNS}, vector FROM mentions WHERE {condition} AND EXISTS (SELECT 1 FROM entries_read"
        " AS read WHERE read.entry = mentions.entry AND reader = ?) ORDER BY created DESC, position DESC LIMIT ?",
        *values,
        reader,
        most,
    )
    return [Stored(row[0], Mention._make(row[1:-1]), row[-1]) for row in rows]


def _renew_problems(nervous: Nervous, problems: Iterable[str]) -> None:
    """A problem is looked up by the terms that several of its mentions have."""
    for problem in problems:
        nervous.rows("DELETE FROM problem_terms WHERE problem = ?", problem)
        nervous.rows(
            "INSERT INTO problem_terms SELECT term, problem FROM mentions JOIN mention_terms USING (mention)"
            " WHERE problem = ? GROUP BY term HAVING count(*) > 1",
            problem,
        )
        nervous.rows(
            "DELETE FROM problems_told WHERE problem = ?1 AND NOT EXISTS (SELECT 1 FROM mentions WHERE problem = ?1)",
            problem,
        )
