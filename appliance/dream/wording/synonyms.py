"""Whether two texts, or two words within one sentence, may stand for each other."""

from appliance.core.sentences import split_sentences
from appliance.core.wording.diff import Diff, substitute
from appliance.core.wording.tokens import Token
from appliance.inference.scores import Judging
from appliance.librarian.notes.disagreement import Likeness

SURE = 0.9  # the judge's probability
_ALIKE_MODIFIERS = 0.7  # by the embedder


def are_alike(first: str, second: str, judge: Judging, least: float = SURE) -> bool:
    """Whether the judge finds that each follows from the other."""
    scores = (judge.score(*pair) for pair in ((first, second), (second, first)))
    return judge.reads(f"{first}\n{second}") and all(score and score.entails >= least for score in scores)


def find_other_modifier(diff: Diff, judge: Judging, likeness: Likeness) -> tuple[str, str] | None:
    """Two words before the same one that are no synonyms.

    In a retelling, every model takes "staging" for "production" there. The judge does not when nothing else changes.
    """
    for ours, theirs in diff.modifiers:
        if likeness(ours.text, theirs.text) < _ALIKE_MODIFIERS and not _may_replace(ours, theirs, diff.texts[1], judge):
            return ours.text, theirs.text
    return None


def _may_replace(new: Token, old: Token, text: str, judge: Judging) -> bool:
    sentences = zip(split_sentences(substitute(text, [(old, new.text)])), split_sentences(text), strict=False)
    changed = next((pair for pair in sentences if pair[0] != pair[1]), None)
    return changed is not None and are_alike(*changed, judge)
