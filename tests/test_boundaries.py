"""Rules of the layout that a contract on imports cannot state."""

import ast
import inspect
import pkgutil
from pathlib import Path

import appliance

SOURCE = Path(appliance.__file__).parent
RAW_CALLS = {"row", "rows", "each"}
WITHOUT_A_CALLER = {
    "admin.status.health",
    # Signing in.
    "admin.keys.authenticate",
    "admin.password.check",
    "admin.password.claim",
    "admin.password.find_salt",
    "admin.password.is_claimed",
    # Checks on a request, which serve no record.
    "admin.quotas.explain_no_room",
    "admin.quotas.find_default_quota",
    "admin.quotas.require_room",
    "board.listen.check_cursor",
    "notes.write.require_clock_near",
}


def parse_all(folder):
    return {path.relative_to(SOURCE.parent): ast.parse(path.read_bytes()) for path in sorted(folder.rglob("*.py"))}


def runs_sql(node):
    """Whether it is a raw call on something named `nervous`, or takes the connection of a transaction."""
    if isinstance(node, ast.withitem):
        return node.optional_vars and ast.unparse(node.context_expr).endswith("nervous.transaction()")
    return isinstance(node, ast.Attribute) and node.attr in RAW_CALLS and ast.unparse(node.value).endswith("nervous")


def test_sql_for_nervous_db_stands_in_its_own_package():
    found = {path for path, tree in parse_all(SOURCE).items() if any(map(runs_sql, ast.walk(tree)))}
    assert {path.parent for path in found} == {Path("appliance/nervous")}, sorted(map(str, found))


def list_used_of_librarian(tree):
    """The dotted name of all that a module imports from the librarian, and of each attribute that it takes of that."""
    imported = {
        name.asname or name.name: f"{node.module}.{name.name}"
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("appliance.librarian")
        for name in node.names
    }
    yield from imported.values()
    for node in ast.walk(tree):
        owner = isinstance(node, ast.Attribute) and imported.get(ast.unparse(node.value))
        if owner and inspect.ismodule(pkgutil.resolve_name(owner)):
            yield f"{owner}.{node.attr}"


def test_what_the_web_calls_in_the_librarian_takes_the_caller():
    names = {name for tree in parse_all(SOURCE / "web").values() for name in list_used_of_librarian(tree)}
    functions = filter(inspect.isfunction, map(pkgutil.resolve_name, names))
    unchecked = {
        f"{function.__module__}.{function.__name__}".removeprefix("appliance.librarian.")
        for function in functions
        if inspect.signature(function).parameters.keys() & {"library", "caller"} == {"library"}
    }
    assert unchecked == WITHOUT_A_CALLER
