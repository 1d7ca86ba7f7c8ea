"""The checker against the publisher's tokenizer and weights (make_reference.py)."""

import json
from pathlib import Path

import pytest

from appliance.core.errors import ModelUnavailable
from appliance.inference.cache import resolve
from appliance.inference.catalogue import CHECKER
from appliance.inference.checker import WINDOW, Checker
from appliance.inference.native import NativeModel, kernels

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())["checker"]


def test_tokens_match_the_publishers_tokenizer(checker):
    assert REFERENCE["revision"] == resolve("checker", CHECKER).revision
    model = NativeModel(checker, "checker", window=WINDOW)
    for text, tokens in REFERENCE["tokens"]:
        assert [*model.opening, *model.tokenize(text.strip()), *model.closing] == tokens, text
    assert {*model.opening, *model.closing}.isdisjoint(model.tokenize("a [SEP] b [CLS]"))


@pytest.mark.parametrize("kernel", [name for name in kernels() if name != "portable"] or kernels())
def test_probabilities_match_the_original_weights(checker, kernel):
    model = Checker(checker, kernel=kernel)
    for premise, hypothesis, expected in REFERENCE["outputs"]:
        assert list(model.score(premise, hypothesis)) == pytest.approx(expected, abs=0.1), hypothesis


def test_a_pair_that_does_not_fit_gets_no_score(checker):
    assert Checker(checker).score("winter " * 300, "money " * 300) is None


def test_another_kind_of_model_is_refused(models):
    with pytest.raises(ModelUnavailable, match="wrong kind of model"):
        Checker(models["embedder"])
