"""The records that a `[[link]]` may mean, and those that may hold one. Brackets are indexed like any other token."""

from appliance.core.note import Note
from appliance.index import schema, words
from appliance.index.database import select
from appliance.index.rows import read_page
from appliance.index.scope import IN_PARTITIONS, Filter, scope_of
from appliance.index.store import Index

MOST_READ = 300


def list_called(index: Index, filter: Filter, name: str) -> list[Note]:
    """Those whose title may be this name, and those with its words in their file's name or their stable name."""
    if not (wanted := _require_words(name)):
        return []
    first = words.tokenize(name).split()[0]
    by_file, by_title = f"context: ({wanted})", f'tokens: (^"{first}" AND {wanted})'
    return _list_matching(index, filter, by_file) + _list_matching(index, filter, by_title)


def list_linking(index: Index, filter: Filter, name: str) -> list[Note]:
    """Those that have a link, and the words of this name."""
    wanted = _require_words(name)
    return _list_matching(index, filter, f'tokens: ("{words.tokenize("[[")}" AND {wanted})') if wanted else []


def _require_words(name: str) -> str:
    found = (words.token(word) for word in words.split(words.fold(name)) if word[0].isalnum())
    return " AND ".join(f'"{token}"' for token in dict.fromkeys(found))


def _list_matching(index: Index, filter: Filter, match: str) -> list[Note]:
    """Those with the least besides the words in their context first, since a name is all of one."""
    with index.reading(slow=True) as db:
        found = select(
            db,
            f"SELECT note FROM (SELECT rowid AS posting, rowid >> {schema.PARTITION_SHIFT} AS partition"
            " FROM words WHERE words MATCH :match) CROSS JOIN passages"
            f" ON passage = posting >> {schema.PASSAGE_SHIFT} & {schema.PASSAGE_MASK}"
            f" WHERE {IN_PARTITIONS} GROUP BY note ORDER BY min(length(passages.context)) LIMIT {MOST_READ}",
            {"match": match, "partitions": scope_of(db, filter).values["partitions"]},
        )
        return read_page(db, (number for (number,) in found))
