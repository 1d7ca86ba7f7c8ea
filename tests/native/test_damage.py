"""Damaged files and odd input give an error or a result, never a crash: from Python, and under ASan and UBSan."""

import json
import math
import os
import random
import subprocess
from array import array
from collections import Counter
from pathlib import Path

import gguf
import pytest

from appliance.core.errors import ModelUnavailable
from appliance.inference._encoder import Encoder, kernels
from appliance.inference.embedder import Embedder
from appliance.inference.native import NativeModel
from appliance.inference.reranker import Reranker
from tests.native.tiny_bert import TOKENS, write_bert

HERE = Path(__file__).parent
NATIVE = HERE.parents[1] / "native"
COMPILER = [os.environ.get("CC", "cc"), "-std=c11", "-Og", "-Wall", "-Wextra", "-I", NATIVE]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
SANITIZERS += ["--param=asan-instrumentation-with-call-threshold=0"]  # the same checks as calls, which compile sooner


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    sources = [HERE / "driver.c", *(source for source in NATIVE.glob("*.c") if source.name != "binding.c")]
    subprocess.run([*COMPILER, *SANITIZERS, "-c", *sources], cwd=folder, check=True)
    return list(folder.iterdir())


def link_driver(objects, program):
    subprocess.run([*COMPILER, *SANITIZERS, *objects, "-lm", "-o", program], check=True)

    def run(*arguments):
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="module")
def driver(objects, tmp_path_factory):
    return link_driver(objects, tmp_path_factory.mktemp("driver") / "driver")


def test_no_kernel_overflows_on_the_worst_input(driver):
    assert driver("products") == kernels()


@pytest.mark.skipif("avx2" not in kernels(), reason="The emulation needs AVX2.")
@pytest.mark.parametrize("instruction", ["RIGHT_VNNI", "WRONG_VNNI"])
def test_the_vnni_kernel_is_exact_in_emulation_and_steps_aside_for_a_wrong_instruction(objects, tmp_path, instruction):
    emulated = tmp_path / "kernel_avxvnni.o"
    emulation = ["-include", HERE / "emulated_vnni.h", f"-D{instruction}"]
    subprocess.run([*COMPILER, *emulation, "-c", NATIVE / "kernel_avxvnni.c", "-o", emulated], check=True)
    others = [file for file in objects if file.name != emulated.name]
    used = link_driver([emulated, *others], tmp_path / "driver")("products")
    assert ("avxvnni" in used) == (instruction == "RIGHT_VNNI")
    assert used[-3:] == ["avx2", "ssse3", "portable"]


@pytest.mark.parametrize(("pooling", "buckets"), [("MEAN", 0), ("RANK", 0), ("RANK", 16)])
def test_every_length_stays_within_its_memory(driver, tmp_path, pooling, buckets):
    path = write_bert(tmp_path / "tiny.gguf", hidden=64, layers=2, window=104, pooling=pooling, buckets=buckets)
    assert driver("lengths", path) == {"finite": 104 * len(kernels())}


@pytest.mark.parametrize(
    "design", [{"pooling": "MEAN"}, {"pooling": "RANK"}, {"unigram": True}, {"buckets": 4}], ids=str
)
def test_fuzzed_files_and_texts_pass_the_sanitizers(driver, tmp_path, design):
    counts = driver("fuzz", write_bert(tmp_path / "tiny.gguf", **design), 1, 6000)
    assert min(counts.values()) > 20, counts


@pytest.mark.parametrize("unigram", [False, True])
def test_a_file_cut_at_any_length_is_refused(tmp_path, unigram):
    path = write_bert(tmp_path / "tiny.gguf", unigram=unigram)
    with path.open("r+b") as file:
        assert Encoder(file).outputs == 32
        for length in reversed(range(path.stat().st_size)):
            file.truncate(length)
            with pytest.raises(ValueError, match=r"is cut short|is not whole GGUF"):
                Encoder(file)


def test_a_token_table_that_can_no_longer_be_read_gives_an_error(tmp_path):
    path = write_bert(tmp_path / "tiny.gguf")
    model = NativeModel(path, "embedder", window=16)
    os.truncate(path, 0)
    with pytest.raises(ModelUnavailable, match="cannot be read: Input/output error"):
        model.pool([2, 3])


def test_a_fuzzed_reranker_gives_a_score_or_says_what_is_wrong(tmp_path):
    path = write_bert(tmp_path / "tiny.gguf", pooling="RANK")
    whole, header = path.read_bytes(), gguf.GGUFReader(path).data_offset
    chance, outcomes = random.Random(0), Counter()
    for number in range(400):
        changed = bytearray(whole)
        changed[chance.randrange(header)] = chance.randrange(256)
        path = tmp_path / f"{number}.gguf"
        path.write_bytes(changed)
        try:
            outcomes[math.isfinite(Reranker(path).score("ab", "cde a"))] += 1
        except ModelUnavailable as error:
            outcomes["refused" if str(path) in error.detail else error.detail] += 1
    assert set(outcomes) == {True, "refused"}


@pytest.mark.parametrize(
    "name", ["token_embd_norm.weight", "blk.0.ffn_up.bias", "blk.0.attn_q.bias", "blk.0.ffn_down.weight"]
)
@pytest.mark.parametrize("kernel", kernels())
def test_weights_that_are_not_numbers_give_no_vector(tmp_path, name, kernel):
    path = write_bert(tmp_path / "tiny.gguf")
    tensor = next(tensor for tensor in gguf.GGUFReader(path).tensors if tensor.name == name)
    changed = bytearray(path.read_bytes())
    changed[tensor.data_offset : tensor.data_offset + 4] = b"\xff" * 4
    path.write_bytes(changed)
    with pytest.raises(ModelUnavailable, match="weights are damaged"):
        Embedder(path, kernel=kernel).embed("ab")


@pytest.mark.parametrize(
    ("tokens", "second"), [(b"", 0), (b"abc", 0), ([len(TOKENS)], 1), ([2**32 - 1], 1), ([0] * 17, 17), ([0], -1)]
)
def test_tokens_that_do_not_fit_are_refused(tmp_path, tokens, second):
    with write_bert(tmp_path / "tiny.gguf").open("rb") as file:
        encoder = Encoder(file)
    with pytest.raises(ValueError, match="tokens"):
        encoder.run((bytes(4), 1), (tokens if isinstance(tokens, bytes) else array("I", tokens).tobytes(), second))


@pytest.mark.parametrize("layers", [0, 2, 2**20])
def test_a_wrong_count_of_layers_never_reaches_llama_cpp(tmp_path, layers):
    path = write_bert(tmp_path / "tiny.gguf")
    changed = bytearray(path.read_bytes())
    value = changed.index(b"bert.block_count") + len(b"bert.block_count") + 4  # past the field's type
    changed[value : value + 4] = layers.to_bytes(4, "little")
    path.write_bytes(changed)
    with pytest.raises(ModelUnavailable, match=r"is damaged: (bert\.block_count|blk\.1)"):
        Embedder(path)
