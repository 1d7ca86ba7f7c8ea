"""German gives every noun a capital, so the vetoes would take each synonym for another name."""

from difflib import SequenceMatcher

from appliance.core.wording.diff import CLOSE, Diff, substitute
from appliance.core.wording.tokens import Token
from appliance.librarian.notes.disagreement import Likeness

_ALIKE_NOUN = 0.25  # by the embedder
_ENDING = 2  # letters
_SPELLED_ALIKE = 0.6


def respell_nouns(diff: Diff, likeness: Likeness) -> Diff:
    """The texts, with the first one's word in the place of each capitalised word that it may stand for."""
    words = [token for token in diff.content[0] if token.text.isalpha()]
    # In a text that is otherwise unchanged, another word was chosen on purpose.
    others = [token for token in diff.own[0] if token.text.istitle()] if diff.frame < CLOSE else []
    changes = []
    for noun in (token for token in diff.own[1] if token.sort == "name" and token.text.istitle()):
        forms = (word for word in words if _is_form_of(word, noun))
        if partner := next(forms, None) or _find_synonym(noun, others, likeness):
            changes.append((noun, partner.text))
    return Diff(diff.texts[0], substitute(diff.texts[1], changes))


def _is_form_of(word: Token, noun: Token) -> bool:
    """Whether it is the noun with another ending, or a compound that has it."""
    ours, theirs = word.text.lower(), noun.text.lower()
    stem = max(len(ours), len(theirs)) - _ENDING
    return len(theirs) > 2 * _ENDING and (theirs in ours or ours[:stem] == theirs[:stem])


def _find_synonym(noun: Token, others: list[Token], likeness: Likeness) -> Token | None:
    """None if one of the others is spelled much like it: those are two names, which look alike to the embedder too."""
    if any(SequenceMatcher(None, word.text, noun.text).ratio() >= _SPELLED_ALIKE for word in others):
        return None
    return next((word for word in others if likeness(word.text, noun.text) >= _ALIKE_NOUN), None)
