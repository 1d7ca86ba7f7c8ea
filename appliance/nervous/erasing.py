"""Erasing text from `nervous.db`. Whatever an agent says is stored in a JSON column called `record`."""

import json
from collections.abc import Callable
from typing import Any

from appliance.nervous.database import Nervous


def rewrites(nervous: Nervous, erased: Callable[[str], str]) -> list[tuple[str, str, str]]:
    """The table, the record and what it should become, for each record that `erased` changes."""
    tables = nervous.rows(
        "SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns"
        " WHERE tables.type = 'table' AND columns.name = 'record' AND tables.name != 'keys'"
    )
    return [
        (table, record, json.dumps(_with_erased(json.loads(record), erased), ensure_ascii=False, separators=(",", ":")))
        for (table,) in tables
        for (record,) in nervous.rows(f"SELECT record FROM {table}")
        if erased(record) != record
    ]


def erase(nervous: Nervous, erased: Callable[[str], str]) -> None:
    with nervous.transaction():
        for table, record, clean in rewrites(nervous, erased):
            nervous.rows(f"UPDATE {table} SET record = ? WHERE record = ?", clean, record)
        nervous.rows("DELETE FROM replies")  # sealed, so they cannot be searched
    nervous.scrub()


def _with_erased(value: Any, erased: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {erased(key): _with_erased(item, erased) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_erased(item, erased) for item in value]
    if isinstance(value, str):
        return erased(value)
    return value if erased(str(value)) == str(value) else erased(str(value))
