"""The native encoder against llama.cpp and NumPy, on every kernel that this machine can run."""

import platform
import shutil
import subprocess
import sys
import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.core.errors import Invalid, ModelUnavailable
from appliance.inference.embedder import Embedder
from appliance.inference.llama_embedder import LlamaEmbedder
from appliance.inference.native import NativeModel, kernels
from tests.native.tiny_bert import PIECES, TOKENS, expected, read_weights, write_bert

TEXTS = [
    "",
    "Invoice INV-5120 isn't paid: $4.2M, due 3 March (see nginx.conf). [SEP] C++ x_y=f(a[0]);",
    "Müller zahlt 4,2 Mio. € für die Straße; İstanbul'da ÅNGSTRÖM, ﬁne ½, Tiếng Việt",
    "今天玩成语接龙游戏。データベースは毎晩がんばる 안녕하세요",
    "Привет, ΟΔΥΣΣΕΥΣ! قاعدة البيانات שָׁלוֹם डेटाबेस हिन्दी ฐานข้อมูล",
    "tab\tline\nnul\0soft\u00adhyphen\u00a0zero\u200bwidth 👩\u200d👩\u200d👧 half \ud83d " + "x" * 150,
    " ".join(f"On day {day} the backup of the billing database finished." for day in range(40)),
]


@pytest.fixture(scope="module")
def reference(minilm):
    with closing(LlamaEmbedder(minilm, window=256)) as loaded:
        yield loaded


@pytest.fixture(scope="module")
def native(minilm):
    return NativeModel(minilm, "embedder", window=256)


def cosine(a, b):
    return np.dot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)


def test_the_kernels_follow_the_processors_flags(models):
    flags = set(Path("/proc/cpuinfo").read_text().split()) if platform.machine() == "x86_64" else set()
    needs = {"avx512": {"avx512bw", "avx512dq", "avx512vl", "avx512_vnni"}, "avxvnni": {"avx2", "fma", "avx_vnni"}}
    needs |= {"avx2": {"avx2", "fma"}, "ssse3": {"ssse3"}, "portable": set()}
    assert kernels() == [kernel for kernel, needed in needs.items() if needed <= flags]
    assert Embedder(models["embedder"]).engine == f"native {kernels()[0]}"
    with pytest.raises(Invalid, match=r"no kernel called 'mmx'.*portable"):
        Embedder(models["embedder"], kernel="mmx")


def test_every_kernel_agrees_with_llama_cpp(minilm, reference):
    engines = [NativeModel(minilm, "embedder", window=256, kernel=kernel) for kernel in kernels()]
    assert [model.engine for model in engines] == [f"native {kernel}" for kernel in kernels()]
    for text in TEXTS:
        tokens = [*reference.opening, *reference.tokenize(text)[:254], *reference.closing]
        wanted = reference.pool(tokens)
        for model in engines:
            assert cosine(model.pool(tokens), wanted) >= 0.995, (model.engine, text)


@pytest.mark.parametrize("pooling", ["MEAN", "CLS", "RANK"])
def test_awkward_shapes_and_lengths_agree_with_numpy(tmp_path, pooling):
    design = {"heads": 2, "layers": 2, "pooling": pooling}
    path = write_bert(tmp_path / "tiny.gguf", width=96, hidden=544, window=131, **design)
    weights, random = read_weights(path), np.random.default_rng(0)
    role = "reranker" if pooling == "RANK" else "embedder"
    for length in (1, 2, 3, 4, 7, 9, 16, 17, 64, 65, 131):
        tokens, second = random.integers(len(TOKENS), size=length).tolist(), length // 2
        wanted = expected(weights, tokens, [0] * second + [1] * (length - second), **design)
        for kernel in kernels():
            found = NativeModel(path, role, window=256, kernel=kernel).pool(tokens[:second], tokens[second:])
            assert np.allclose(found, wanted, atol=0.08), (kernel, length)


@pytest.mark.parametrize("pooling", ["MEAN", "CLS", "RANK"])
@pytest.mark.parametrize("kernel", kernels())
def test_an_input_among_others_gives_exactly_what_it_gives_alone(tmp_path, pooling, kernel):
    path = write_bert(tmp_path / "tiny.gguf", layers=2, window=400, pooling=pooling)
    model = NativeModel(path, "reranker" if pooling == "RANK" else "embedder", window=400, kernel=kernel)
    random = np.random.default_rng(0)
    lengths = [3, 17, 1, 171, 1, 400, 193, 33, 2, *[1] * 200]
    inputs = [random.integers(len(TOKENS), size=length).tolist() for length in lengths]
    assert model.pool_all(inputs) == list(map(model.pool, inputs))
    assert model.pool_all([]) == []


def test_an_input_of_several_batches_agrees_with_numpy(tmp_path):
    design = {"heads": 2, "layers": 2, "pooling": "MEAN"}
    path = write_bert(tmp_path / "tiny.gguf", window=401, **design)
    tokens = np.random.default_rng(0).integers(len(TOKENS), size=401).tolist()
    found = NativeModel(path, "embedder", window=401).pool(tokens)
    assert np.allclose(found, expected(read_weights(path), tokens, [0] * 401, **design), atol=0.02)


@pytest.mark.parametrize("threads", [1, 3])
def test_texts_embedded_together_get_their_own_vectors(tmp_path, threads):
    embedder = Embedder(write_bert(tmp_path / "tiny.gguf"))
    texts = ["ab cde a " * number for number in range(20)]  # most are cut into several parts
    assert embedder.embed_all(texts, threads=threads) == list(map(embedder.embed, texts))


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_tokens_are_llama_cpps(native, reference, text):
    assert (native.opening, native.closing) == (reference.opening, reference.closing)
    assert list(native.tokenize(text)) == reference.tokenize(text)


def test_every_character_is_read_as_llama_cpp_reads_it(native, reference):
    # The two know different versions of Unicode, so this keeps to one that both include.
    # It leaves out ▁, which inside a word llama.cpp takes for the start of another.
    old = unicodedata.ucd_3_2_0
    characters = [c for c in map(chr, range(0x30000)) if old.category(c) != "Cn" and c != "▁"]
    for start in range(0, len(characters), 500):
        text = " ".join(f"a{character}b" for character in characters[start : start + 500])
        assert list(native.tokenize(text)) == reference.tokenize(text), hex(ord(characters[start]))


@given(st.text(st.characters(max_codepoint=0x52F) | st.sampled_from(" aeinst"), max_size=60))
def test_random_text_has_llama_cpps_tokens(native, reference, text):
    assert list(native.tokenize(text)) == reference.tokenize(text)


def test_a_cased_vocabulary_keeps_case_and_accents(tmp_path):
    for cased, pieces in ((True, ["▁A", "b", "▁É", "cde", "[UNK]"]), (False, ["▁ab", "▁e", "cde", "[UNK]"])):
        model = NativeModel(write_bert(tmp_path / f"{cased}.gguf", cased=cased), "embedder", window=16)
        assert [TOKENS[token] for token in model.tokenize("Ab Écde abz")] == pieces


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("abc", ["▁a", "bc"]),  # the best sum, where the longest first piece would be "▁ab"
        ("  A  b ", ["▁a", "▁", "b", "▁"]),
        ("ée", ["▁", "c"]),  # the normaliser's longest match
        ("é", ["▁", "de"]),
        ("ax€yb", ["▁a", "<unk>", "b"]),
        ("", []),
    ],
)
def test_unigram_takes_the_likeliest_spelling_of_normalised_text(tmp_path, text, pieces):
    model = NativeModel(write_bert(tmp_path / "tiny.gguf", unigram=True), "embedder", window=16)
    assert [list(PIECES)[token] for token in model.tokenize(text)] == pieces


@pytest.mark.parametrize("design", [{"stored": "F16"}, {"heads": 4}, {"pooling": "LAST"}], ids=str)
def test_llama_cpp_takes_the_embedders_that_the_native_encoder_cannot(tmp_path, design):
    path = write_bert(tmp_path / "other.gguf", **design)
    with closing(Embedder(path)) as embedder:
        assert embedder.engine == "llama.cpp"
        assert np.linalg.norm(embedder.embed("ab cde " * 20)) == pytest.approx(1)


def test_the_days_models_load_no_heavy_library(models):
    program = (
        "import sys, pathlib, appliance.inference.embedder as e, appliance.inference.reranker as r;"
        "e.Embedder(pathlib.Path(sys.argv[1])).embed('a'); r.Reranker(pathlib.Path(sys.argv[2])).score('a', 'b');"
        "print(sorted({'numpy', 'llama_cpp', 'gguf', 'httpx'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", program, models["embedder"], models["reranker"]]
    assert subprocess.check_output(command, text=True) == "[]\n"


def test_closing_under_other_threads_ends_their_work_and_unmaps_the_file(models, tmp_path):
    path = shutil.copyfile(models["embedder"], tmp_path / "copy.gguf")
    embedder, started = Embedder(path), threading.Barrier(4)
    vector = embedder.embed(TEXTS[1])

    def embed_until_closed():
        started.wait(30)
        try:
            for _ in range(1000):
                assert embedder.embed(TEXTS[1]) == vector
        except ModelUnavailable as error:
            return error.detail

    with ThreadPoolExecutor(3) as pool:
        ends = [pool.submit(embed_until_closed) for _ in range(3)]
        started.wait(30)
        assert embedder.embed(TEXTS[1]) == vector
        assert str(path) in Path("/proc/self/maps").read_text()
        embedder.close()
    assert all("closed" in end.result() for end in ends)
    assert str(path) not in Path("/proc/self/maps").read_text()
