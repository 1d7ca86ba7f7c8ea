"""Floors for merging and conflicts, on a third of the labelled pairs that nothing was fitted to."""

from collections import defaultdict

from bench.pairs import HELD_BACK, dream_over, read_pairs


def test_a_dream_merges_restatements_flags_contradictions_and_loses_no_fact(box):
    pairs = read_pairs(HELD_BACK)[::3]
    outcomes, report = dream_over(box, pairs)
    groups = defaultdict(list)
    for pair, outcome in zip(pairs, outcomes, strict=True):
        groups[pair.label if pair.is_english or pair.label != "same" else "unread"].append(outcome)

    def share(label, fate):
        return sum(getattr(outcome, fate) for outcome in groups[label]) / len(groups[label])

    assert report["accepted"]
    assert [pair for pair, outcome in zip(pairs, outcomes, strict=True) if outcome.lost] == []
    assert share("same", "merged") >= 0.7
    assert share("contradicts", "flagged") >= 0.6
    assert share("distinct", "flagged") <= 0.2
