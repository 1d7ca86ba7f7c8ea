import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import apsw
import pytest
from msgspec.structs import replace

from appliance.core.errors import ModelUnavailable, StorageFailed, Unavailable
from appliance.index import lookup, vectors
from appliance.index.search.records import search
from appliance.index.store import Index, IndexedFile
from tests.index.small_index import (
    ALL,
    DIMENSIONS,
    HERE,
    THERE,
    crowd,
    embed,
    embed_all,
    found,
    ids,
    note,
    one_by_one,
    put,
)


def test_files_keep_their_signatures_warnings_and_notes(index):
    entries = tuple(note(f"h{n}", f"run {n}", path="log.md", form="history", minute=n) for n in range(3))
    index.update([IndexedFile("log.md", "1", entries), IndexedFile("odd.md", "2", (), "Bad front matter")])
    assert index.signatures() == {"log.md": "1", "odd.md": "2"}
    assert (index.signature("odd.md"), index.signature("absent.md")) == ("2", None)
    assert index.warnings() == [("odd.md", "Bad front matter")]
    assert lookup.in_file(index, "log.md") == list(entries)

    index.update([IndexedFile("log.md", "3", entries[1:])], ["odd.md"])
    assert (index.signatures(), index.warnings()) == ({"log.md": "3"}, [])
    assert lookup.get(index, "h0") is None


def test_vectors_survive_moves_archiving_and_metadata(index):
    first = note("a", "blue whale")
    put(index, first)
    embed_all(index)
    moved = replace(first, path="archive/a.md", status="archived", place=THERE, tags=("sea",))
    put(index, moved, removed=["a.md"])
    assert (vectors.count_pending(index), lookup.get(index, "a"), found(index, "whale")) == (0, moved, [])
    archive = lookup.Filter(lambda place: place == THERE, statuses=("archived",))
    [hit] = search(index, "sea", embed("blue whale"), archive, limit=5)
    assert (hit.cosine, hit.coverage) == (pytest.approx(1), 1)


def test_an_edit_embeds_only_the_passages_that_changed(index):
    sections = [f"# Part {n}\n" + f"word{n} " * 80 for n in range(4)]
    put(index, note("a", "\n".join(sections), given_title="Guide"))
    embed_all(index)
    put(index, note("a", "\n".join([*sections[:3], "# End\nfresh"]), given_title="Guide"))
    asked = []
    assert vectors.embed_pending(index, one_by_one(lambda text: asked.append(text) or embed(text)), limit=10) == 1
    assert asked == ["Guide\n# End\nfresh"]
    assert (found(index, "word3"), found(index, "fresh")) == ([], ["a"])


def test_pending_follows_the_embedder(index):
    put(index, note("a", "one"), note("b", "two"))
    assert (vectors.count_pending(index), vectors.embed_pending(index, one_by_one(embed), limit=5)) == (2, 0)
    vectors.use_embedder(index, "first", DIMENSIONS)
    assert vectors.embed_pending(index, one_by_one(embed), ids=["a"], limit=5) == 1
    vectors.use_embedder(index, "first", DIMENSIONS)
    assert vectors.count_pending(index) == 1
    vectors.use_embedder(index, "second", 8)
    assert vectors.count_pending(index) == 2
    with pytest.raises(ModelUnavailable, match="expects 8"):
        vectors.embed_pending(index, one_by_one(embed), limit=5)


@pytest.mark.parametrize(
    "meanwhile",
    [lambda index: put(index, note("a", "new text")), lambda index: vectors.use_embedder(index, "other", DIMENSIONS)],
)
def test_a_vector_that_went_stale_while_it_was_made_is_not_stored(index, meanwhile):
    put(index, note("a", "old text"))
    vectors.use_embedder(index, "first", DIMENSIONS)
    vectors.embed_pending(index, one_by_one(lambda text: meanwhile(index) or embed(text)), limit=5)
    assert vectors.count_pending(index) == 1


def test_clear_empties_the_index_and_keeps_the_embedder(index):
    put(index, note("a", "forgettable"))
    embed_all(index)
    index.clear()
    assert (index.signatures(), found(index, "forgettable")) == ({}, [])
    assert not any(b"forgettable" in path.read_bytes() for path in index.folder.iterdir())
    put(index, note("b"))
    assert vectors.embed_pending(index, one_by_one(embed), limit=5) == 1


def test_a_full_disk_changes_nothing(index):
    put(index, note("a", "kept"))
    with index.writing() as db:
        db.pragma("max_page_count", db.pragma("page_count") + 5)
    with pytest.raises(StorageFailed, match="free space"):
        put(index, *crowd(500), removed=["a.md"])
    assert (list(index.signatures()), lookup.count_by_place(index, ALL), found(index, "kept")) == (
        ["a.md"],
        {HERE: 1},
        ["a"],
    )


def overwrite(path, start, end):
    data = bytearray(path.read_bytes())
    first, last = int(len(data) * start), int(len(data) * end)
    data[first:last] = b"\xa5" * (last - first)
    path.write_bytes(data)


def set_version(path):
    db = apsw.Connection(str(path))
    db.pragma("user_version", 9999)
    db.close()


@pytest.mark.parametrize(
    ("harm", "left"),
    [
        (lambda path: None, 300),
        (lambda path: path.touch(), 300),
        (lambda path: overwrite(path, 0, 0.01), 0),
        (lambda path: overwrite(path, 0.5, 0.6), 0),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), 0),
        (lambda path: path.write_bytes(b""), 0),
        (set_version, 0),
    ],
)
def test_only_a_damaged_or_foreign_file_is_dropped_on_open(tmp_path, harm, left):
    index = Index(tmp_path)
    put(index, *crowd(300))
    index.close()
    harm(tmp_path / "index.db")
    index = Index(tmp_path)
    assert len(index.signatures()) == left
    put(index, note("a", "works"))
    assert found(index, "works") == ["a"]
    index.close()


def test_damage_met_in_use_names_the_remedy_and_is_gone_after_a_restart(tmp_path):
    index = Index(tmp_path)
    put(index, *crowd(300))
    index.close()
    index = Index(tmp_path)
    overwrite(tmp_path / "index.db", 0.3, 1)
    with pytest.raises(Unavailable, match="reindex"):
        found(index, "w1")
    index.close()
    index = Index(tmp_path)
    assert index.signatures() == {}
    index.close()


def test_a_process_that_dies_in_an_update_leaves_the_earlier_ones_and_never_loaded_numpy(tmp_path, request):
    script = f"""
import os, pathlib, sys
sys.path.insert(0, {str(request.config.rootpath)!r})
from tests.index.small_index import *
from appliance.index.store import Index
index = Index(pathlib.Path({str(tmp_path)!r}))
put(index, note("a", "kept"))
embed_all(index)
found(index, "kept", vector=embed("kept"))
def files():
    yield from (IndexedFile(each.path, "", (each,)) for each in crowd(2000))
    os._exit(3 if "numpy" in sys.modules else 7)
index.update(files())
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 7
    index = Index(tmp_path)
    assert (list(index.signatures()), found(index, "kept w0"), vectors.count_pending(index)) == (["a.md"], ["a"], 0)
    index.close()


def test_a_write_and_its_lookups_pass_while_every_search_connection_is_busy(index):
    with index.reading(slow=True), index.reading(slow=True):
        put(index, note("a", "text"))
        assert ids(lookup.with_body(index, HERE, "text")) == ["a"]


def test_many_threads_write_embed_and_search(index):
    embed_all(index)

    def work(number):
        put(index, note(f"n{number}", f"shared only{number}"))
        vectors.embed_pending(index, one_by_one(embed), limit=3)
        return found(index, f"only{number}", vector=embed("shared"))[0]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(100))) == [f"n{number}" for number in range(100)]
    embed_all(index)
    assert (lookup.count_by_place(index, ALL), vectors.count_pending(index)) == ({HERE: 100}, 0)
