"""A box that has only the former default embedder works on with it, and changes over when the present one arrives."""

import pytest

from appliance.index import lookup, vectors
from appliance.index.search.records import search
from appliance.inference.catalogue import GRANITE, MINILM
from bench.harness import QUIET


@pytest.fixture
def cache(tmp_path, monkeypatch, models, minilm):
    """It holds what a box of the first release has."""
    folder = tmp_path / "models"
    folder.mkdir()
    for path in {*models.values(), minilm} - {models["embedder"]}:
        put(path, folder)
    monkeypatch.setenv("COMMONPLACE_MODELS", str(folder))
    return folder


def put(model, folder):
    for file in model.parent.glob(f"{model.name}*"):
        (folder / file.name).symlink_to(file)


def embedder_of(box):
    status = box.owner.call("GET", "/status")
    assert (status["status"], status["troubles"]) == ("ok", [])
    return status["models"][0]["model"], " ".join(status["advice"])


def test_it_stays_on_the_old_one_and_says_so_until_the_new_one_comes(cache, start_box, models):
    box = start_box()
    backup = box.owner.write("The backup runs every night at two.")
    box.owner.write("Wanda wants a warm winter coat.")
    name, advice = embedder_of(box)
    assert name == MINILM
    assert f"still uses {MINILM}" in advice
    assert "commonplace models pull" in advice
    assert box.owner.search("when is data copied for safety?")[0]["id"] == backup["id"]

    put(models["embedder"], cache)
    assert embedder_of(box) == (GRANITE, "")
    box.settle()
    assert box.owner.search("备份什么时候运行")[0]["id"] == backup["id"]


def test_the_change_waits_for_the_end_of_a_dream(cache, start_box, models):
    box = start_box()
    assert embedder_of(box)[0] == MINILM
    with box.library.models.turn:
        put(models["embedder"], cache)
        name, advice = embedder_of(box)
        assert (name, "once no dream is running" in advice) == (MINILM, True)
    assert embedder_of(box)[0] == GRANITE


def test_a_new_one_that_is_damaged_does_not_take_over(cache, start_box, models):
    box = start_box()
    assert embedder_of(box)[0] == MINILM
    (cache / models["embedder"].name).write_bytes(b"GGUF")
    name, advice = embedder_of(box)
    assert (name, "is damaged" in advice) == (MINILM, True)


def test_an_owner_who_chose_the_old_one_keeps_it(start_box, minilm):
    box = start_box(QUIET.replace("[models]", f'[models]\nembedder = "{MINILM}"'))
    assert embedder_of(box) == (MINILM, "")
    for number in range(5):
        box.owner.write(f"Der Server {number} wird nicht mehr gesichert.")
    assert f'Set models.embedder = "{GRANITE}"' in embedder_of(box)[1]


def test_a_vector_of_the_old_one_is_neither_compared_nor_stored(cache, start_box, models):
    box = start_box()
    box.owner.write("The backup runs every night at two.")
    library, everything = box.library, lookup.Filter(readable=lambda _: True)
    old = library.embedder()
    put(models["embedder"], cache)
    new = library.embedder()
    box.settle()

    def cosine(embedder):
        return search(library.index, "backup", embedder.embed("backup"), everything, limit=1)[0].cosine

    assert cosine(old) is None
    assert cosine(new) > 0.6

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library, "embedder", lambda: None)  # so that the box leaves the next note to this test
        box.owner.write("The wiki moved.")
        vectors.embed_pending(library.index, old.embed_all, limit=5)
        assert vectors.count_pending(library.index) == 1
        vectors.embed_pending(library.index, new.embed_all, limit=5)
        assert vectors.count_pending(library.index) == 0


def test_an_owners_embedder_that_loads_and_cannot_run_leaves_search_by_keyword(start_box, minilm, tmp_path):
    path = tmp_path / "own.gguf"
    weights = minilm.read_bytes().replace(MINILM.encode(), MINILM.upper().encode())
    path.write_bytes(weights[:-1000] + b"\xff" * 1000)
    box = start_box(QUIET.replace("[models]", f'[models]\nembedder = "{path}"'))
    note = box.owner.write("The wiki moved.")
    assert [found["id"] for found in box.owner.search("wiki")] == [note["id"]]
    assert "weights are damaged" in box.owner.call("GET", "/status")["troubles"][0]
