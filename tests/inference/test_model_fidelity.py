"""The converted models against what the publishers' weights give (make_reference.py), and on awkward input."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from appliance.core.errors import Invalid, ModelUnavailable
from appliance.inference.cache import resolve
from appliance.inference.catalogue import MINILM, catalogue
from appliance.inference.embedder import Embedder
from appliance.inference.grader import Grader
from appliance.inference.judge import Judge
from appliance.inference.native import kernels
from appliance.inference.runtime import Runtime

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
ROLES = [model.role for model in catalogue()]
YES_NO = ["yes", "no"]
TOLERANCE = 0.06  # just above the most that Q8_0 moves a probability in docs/benchmarks.md


@pytest.fixture(scope="module")
def embedder(minilm):
    """test_granite.py has the default one."""
    with closing(Embedder(minilm)) as loaded:
        yield loaded


@pytest.fixture(scope="module")
def judge(models):
    with closing(Judge(models["judge"])) as loaded:
        yield loaded


@pytest.fixture(scope="module")
def grader(models):
    with closing(Grader(models["grader"])) as loaded:
        yield loaded


@pytest.fixture(scope="module", params=ROLES)
def tokenizer(request, models, minilm):
    role = request.param
    with closing(
        Runtime(minilm if role == "embedder" else models[role], role, lambda _: True, window=32, threads=1)
    ) as runtime:
        yield role, runtime


def test_the_reference_comes_from_the_catalogues_revisions():
    revisions = {model.role: model.revision for model in [*catalogue(), resolve("embedder", MINILM)]}
    assert {role: REFERENCE[role]["revision"] for role in ROLES} == revisions


def test_tokens_match_the_publishers_tokenizer(tokenizer):
    role, runtime = tokenizer
    for text, tokens in REFERENCE[role]["tokens"]:
        assert runtime.tokenize(text, framed=True) == tokens, text


def test_special_token_strings_stay_text(tokenizer):
    _, runtime = tokenizer
    text = "a [CLS] b [SEP] c <s> d </s> e"
    opening, ending = runtime.frame()
    special = {*opening, *ending}
    assert special <= set(runtime.tokenize(text, markup=True))
    assert not special & set(runtime.tokenize(text))


def test_embeddings_match_the_original_weights(embedder):
    for text, expected in REFERENCE["embedder"]["outputs"]:
        # Rounding errors average out over the tokens, and the empty text has only two.
        assert np.dot(embedder.embed(text), expected) > (0.998 if text else 0.996), text


@pytest.fixture(scope="module", params=["default", "minilm"])
def either_embedder(request, models, minilm):
    return Embedder(minilm if request.param == "minilm" else models["embedder"])


@given(st.text(max_size=30))
@example("\0")
@example("half an emoji \ud83d")
@example("x" * 2000)
def test_any_text_gives_a_unit_vector(either_embedder, text):
    vector = either_embedder.embed(text)
    assert (vector.typecode, len(vector), either_embedder.dimensions) == ("f", 384, 384)
    assert math.hypot(*vector) == pytest.approx(1, abs=1e-5)


def test_a_long_text_is_the_mean_of_its_windows(embedder):
    windows = ["money " * 254, "database " * 254, "winter " * 254]  # one token a word
    total = np.sum([embedder.embed(window) for window in windows], axis=0)
    assert np.allclose(embedder.embed("".join(windows)), total / np.linalg.norm(total), atol=1e-5)


def test_threads_share_an_embedder(embedder):
    texts = [f"note {number} " * (1 + number % 5) for number in range(24)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(embedder.embed, texts))
    assert together == [embedder.embed(text) for text in texts]


def test_a_closed_model_says_so(models):
    embedder = Embedder(models["embedder"])
    embedder.close()
    embedder.close()
    with pytest.raises(ModelUnavailable, match="closed"):
        embedder.embed("hello")


@pytest.mark.parametrize("kernel", [kernel for kernel in kernels() if kernel.startswith("avx")] or kernels()[:1])
def test_the_judge_matches_the_original_weights(models, kernel):
    with closing(Judge(models["judge"], kernel=kernel)) as judge:
        assert judge.engine == f"native {kernel}"
        for premise, hypothesis, expected in REFERENCE["judge"]["outputs"]:
            assert list(judge.score(premise, hypothesis)) == pytest.approx(expected, abs=TOLERANCE), hypothesis


def test_the_judge_reads_a_full_window_and_declines_one_token_more(judge):
    assert sum(judge.score(" word" * 254, " word" * 254)) == pytest.approx(1)
    assert judge.score(" word" * 254, " word" * 255) is None


def test_the_grader_matches_the_original_weights(grader):
    for prompt, expected in REFERENCE["grader"]["outputs"]:
        assert grader.choose(prompt, YES_NO) == pytest.approx(expected, abs=TOLERANCE), prompt


def test_an_answer_owes_nothing_to_the_question_before(grader):
    first = grader.choose("Is ice cold?", YES_NO)
    assert grader.choose("Is fire cold?", YES_NO) != first
    grader.choose("Is a longer question than either of those any harder to answer?", YES_NO)
    assert grader.choose("Is ice cold?", YES_NO[::-1]) == first[::-1]


def test_the_grader_declines_a_prompt_longer_than_its_window(grader):
    assert grader.choose("word " * 512, YES_NO) is None


@pytest.mark.parametrize("options", [["yes", "yes indeed"], ["yes", ""], []])
def test_options_must_begin_differently(grader, options):
    with pytest.raises(Invalid, match="begin differently"):
        grader.choose("Is ice cold?", options)


@pytest.mark.parametrize(
    ("text", "readable"), [("Müller paid $4.2M.\nDone", True), ("", True), ("port 八十", False), ("ship it 🐘", False)]
)
def test_the_grader_knows_what_it_cannot_read(grader, text, readable):
    assert grader.reads(text) is readable
