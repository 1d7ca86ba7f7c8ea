from contextlib import closing

import pytest
from msgspec.structs import replace

from appliance.core.errors import ModelUnavailable
from appliance.core.place import Place
from appliance.dream.audit import audit
from appliance.dream.plan import Merge
from appliance.inference.grader import Grader
from tests.dream.small_memory import note


class MissingGrader:
    def choose(self, *_):
        raise ModelUnavailable("The grader is missing.")

    reads = choose


@pytest.fixture(scope="module")
def grader(models):
    with closing(Grader(models["grader"])) as model:
        yield model


def merge(copy, survivor):
    return Merge(note(copy), note(survivor), "The two notes have the same text.")


def test_identical_text_needs_no_grader():
    verdict = audit(merge("服务器**正常**。", "服务器正常"), MissingGrader())
    assert (verdict.upheld, verdict.score) == (True, None)


def test_anything_else_needs_the_grader():
    with pytest.raises(ModelUnavailable):
        audit(merge("The fee was paid.", "The fee was paid on 3 May."), MissingGrader())


def test_identical_text_is_not_enough():
    one = note("The disk is full.", "Host A")
    for survivor in (one, note(one.body, "Host B"), replace(one, id="other", place=Place("project", "lab"))):
        assert not audit(Merge(one, survivor, ""), MissingGrader()).upheld


@pytest.mark.parametrize(
    ("copy", "survivor"),
    [
        ("The clinic bought a scanner.", "The clinic purchased a scanner."),
        ("The clinic bought a scanner.", "The clinic bought a scanner in March."),
        ("Photos go camera → NAS every evening.", "Every evening, photos go camera → NAS."),
        (
            "The pump is in the shed. " * 60 + "Ana has the key.",
            "The pump is in the shed. " * 60 + "The key is with Ana.",
        ),
        ("Dvořák has the key.", "The key is with Dvořák."),
    ],
)
def test_upholds_a_sound_merge(grader, copy, survivor):
    verdict = audit(merge(copy, survivor), grader)
    assert verdict.upheld
    assert 0.5 < verdict.score <= 1


@pytest.mark.parametrize(
    ("copy", "survivor"),
    [
        ("The pump is in the shed.", "We prefer short meetings."),
        ("Water the ferns.", "The invoice for the roof was paid on 3 May."),
        ("Keep the logs.", "The boiler is serviced in the spring."),
        ("The shop is closed.", "The shop is closed on Mondays."),
        ("Lena wrote the report.", "Lena presented the report."),
        ("The key is in the drawer under the printer.", "The key is in the drawer."),
        ("Run took 41 ms", "Run took 47 ms"),
    ],
)
def test_objects_whatever_reason_the_merge_gives(grader, copy, survivor):
    assert not audit(merge(copy, survivor), grader).upheld


@pytest.mark.parametrize(
    ("copy", "survivor"),
    [
        ("申请已经批准了。", "申请获得了批准。"),
        ("The pump is in the shed. " * 60, "The shed is where the pump is. " * 60),
    ],
)
def test_does_not_uphold_what_it_cannot_read(grader, copy, survivor):
    verdict = audit(merge(copy, survivor), grader)
    assert (verdict.upheld, verdict.score) == (False, None)
    assert "cannot read" in verdict.reason
