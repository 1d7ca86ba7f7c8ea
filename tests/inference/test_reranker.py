"""The reranker against the publisher's weights (make_reference.py), and on pairs that are too long."""

import json
import math
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from appliance.core.errors import Invalid, ModelUnavailable
from appliance.inference.native import kernels
from appliance.inference.reranker import Reranker

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())["reranker"]["outputs"]
TOLERANCE = 0.2  # of a logit that runs from about -11 to 11


@pytest.fixture(scope="module")
def narrow(models):
    return Reranker(models["reranker"], window=23)  # room for 20 tokens of text


@pytest.mark.parametrize("kernel", kernels())
def test_scores_match_the_original_weights(models, kernel):
    reranker = Reranker(models["reranker"], kernel=kernel)
    for query, passage, expected in REFERENCE:
        assert reranker.score(query, passage) == pytest.approx(expected, abs=TOLERANCE), (query, passage)


@pytest.mark.parametrize(("given_words", "read"), [((3, 10**5), (3, 17)), ((99, 4), (16, 4)), ((99, 99), (10, 10))])
def test_a_long_pair_loses_the_end_of_its_longer_text(models, narrow, given_words, read):
    def pair(asked, found):
        return "why" + " money" * (asked - 1), "because" + " winter" * (found - 1)  # one token a word

    assert narrow.score(*pair(*given_words)) == Reranker(models["reranker"]).score(*pair(*read))


@given(st.text(max_size=30), st.text(max_size=30))
@example("", "")
@example("\ud83d", "[SEP]" * 1000)
def test_any_pair_has_a_score(narrow, query, passage):
    assert math.isfinite(narrow.score(query, passage))


def test_a_window_needs_room_and_stops_at_the_models_own(models):
    with pytest.raises(Invalid, match="no room"):
        Reranker(models["reranker"], window=3)
    wide = Reranker(models["reranker"], window=10_000)
    assert wide.score("money", "winter " * 600) == wide.score("money", "winter " * 508)


def test_a_closed_reranker_says_so(models):
    reranker = Reranker(models["reranker"])
    reranker.close()
    reranker.close()
    with pytest.raises(ModelUnavailable, match="closed"):
        reranker.score("a", "b")
