"""What a dream needs to set new statements beside earlier ones: the records to read, and how rare words are."""

from collections.abc import Iterable

from appliance.index import words
from appliance.index.database import select
from appliance.index.schema import PASSAGE_MASK, PASSAGE_SHIFT, as_json
from appliance.index.scope import IN_PARTITIONS, Filter, scope_of
from appliance.index.search.keywords import Keywords
from appliance.index.search.query import Query, Term, parse
from appliance.index.store import Index


def find_in_like_words(index: Index, among: Filter, text: str, *, limit: int) -> list[str]:
    """The ids of about so many records. Of equally good ones, the latest."""
    with index.reading(slow=True) as db:
        scope, query = scope_of(db, among), parse(text)
        passages = Keywords(db, scope, query).candidates(limit) if scope.partitions and query.terms else ()
        found = select(
            db,
            "SELECT DISTINCT notes.id FROM json_each(?) CROSS JOIN passages ON passage = value JOIN notes USING (note)",
            (as_json(passages),),
        )
    return [record_id for (record_id,) in found]


def weigh_words(index: Index, among: Filter, phrases: Iterable[str]) -> dict[str, float]:
    """The rarer in these records, the heavier. A phrase is made of the index's tokens."""
    query = Query(dict.fromkeys(phrases, Term()), "", "")
    with index.reading(slow=True) as db:
        scope = scope_of(db, among)
        return Keywords(db, scope, query).weights if scope.partitions else dict.fromkeys(query.terms, 1.0)


def holds_verbatim(index: Index, among: Filter, text: str, *, besides: str) -> bool:
    """Whether one of these records has the text, word for word."""
    tokens = words.tokenize(text)
    with index.reading(slow=True) as db:
        scope = scope_of(db, among)
        return bool(
            tokens
            and select(
                db,
                f"SELECT 1 FROM words CROSS JOIN passages ON passage = words.rowid >> {PASSAGE_SHIFT} & {PASSAGE_MASK}"
                " CROSS JOIN notes USING (note) WHERE words MATCH :phrase AND notes.id != :besides"
                f" AND {IN_PARTITIONS} {scope.condition} LIMIT 1",
                scope.values | {"phrase": f'"{tokens}"', "besides": besides},
            )
        )
