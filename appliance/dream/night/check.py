"""The check on a merge that the night model proposes: the vetoes, the embedder and the judge. It has no say here."""

from difflib import SequenceMatcher

from appliance.core.note import Note
from appliance.core.sentences import split_sentences
from appliance.core.sharing import are_bound_alike
from appliance.core.wording.diff import CLOSE, Diff, substitute
from appliance.core.wording.tokens import Token
from appliance.dream.audit import Verdict
from appliance.dream.night.reading import LONGEST
from appliance.dream.plan import Memory, Merge
from appliance.dream.wording.passages import find_passages, pair_with_premises
from appliance.dream.wording.synonyms import are_alike, find_other_modifier
from appliance.dream.wording.titles import find_lost_value, list_lost_words
from appliance.dream.wording.vetoes import find_firm_veto, find_veto
from appliance.inference.scores import Judging
from appliance.librarian.notes.disagreement import LONGEST as LONGEST_NOTE

# Likenesses, by the embedder:
_ALIKE = 0.6  # of the two texts
_ALIKE_SENTENCE = 0.4  # of each sentence and its counterpart
_ALIKE_NOUN = 0.25
# By the judge:
_SUPPORTED = 0.05
# A survivor that is so much longer has room for orders to the model, so it must have nearly all of the copy's words,
# or the judge's firm yes.
_MUCH_LONGER = 1.5
_NEARLY_ALL = 0.85
_HALF = 0.5
_ENDING = 2  # letters
_SPELLED_ALIKE = 0.6


def check_merge(merge: Merge, memory: Memory) -> Verdict:
    """Raises `ModelUnavailable`."""
    survivor, copy = merge.survivor, merge.copy
    if objection := _object_to_notes(survivor, copy):
        return Verdict(False, None, objection)
    diff = Diff(*find_passages(survivor.body, copy.body))
    ours, theirs = diff.texts
    if len(ours) + len(theirs) > LONGEST:
        return Verdict(False, None, "The notes differ in too much text.")
    if (likeness := memory.likeness(ours, theirs)) < _ALIKE:
        return Verdict(False, likeness, "The embedder finds the notes unlike.")
    is_judged = memory.judge_reads(f"{ours}\n{theirs}")
    if is_judged and diff.is_shuffle:  # the grader tells these apart better, and has had its turn
        return Verdict(False, None, "Words have moved, which may change the sense.")
    if not is_judged and len(diff.edits) == 1 and diff.exchanges:  # only the judge tells such words from synonyms
        return Verdict(False, None, "One wording stands in the place of another, and nothing else differs.")
    if objection := _object_to_wording(diff if is_judged else _respell_nouns(diff, memory), merge, memory):
        return Verdict(False, None, objection)
    is_suspect = len(ours) > _MUCH_LONGER * len(theirs) and diff.shares[1] < _NEARLY_ALL
    if is_suspect and not is_judged:
        return Verdict(False, None, "The longer note lacks words of the shorter one.")
    if _has_stray_sentence(ours, theirs, memory) or _has_stray_sentence(theirs, ours, memory):
        return Verdict(False, likeness, "The embedder finds a sentence in only one of the notes.")
    if not is_judged:
        return Verdict(True, likeness, "The embedder agrees, and no value is lost.")
    scores = (memory.judge(*pair) for pair in dict.fromkeys([(ours, theirs), *pair_with_premises(ours, theirs)]))
    if not all(score and score.entails >= (_HALF if is_suspect else _SUPPORTED) for score in scores):
        return Verdict(False, likeness, "The judge doubts that the note that stays says all that the other says.")
    return Verdict(True, likeness, "The embedder agrees, the judge does not object, and no value is lost.")


def _object_to_notes(survivor: Note, copy: Note) -> str | None:
    if survivor.id == copy.id or survivor.place != copy.place or not are_bound_alike(survivor, copy):
        return "The notes do not stand in the same place, on the same terms."
    if survivor.is_masked or copy.is_masked:
        return "The notes may differ in what is masked."
    if find_lost_value(survivor, copy) or list_lost_words(survivor, copy):
        return "The titles differ."
    return "The notes are too long." if max(len(survivor.body), len(copy.body)) > LONGEST_NOTE else None


def _object_to_wording(diff: Diff, merge: Merge, memory: Memory) -> str | None:
    """Where the judge is sure both ways, only the firm vetoes hold."""
    judge = Judging(memory.judge, memory.judge_reads)
    if veto := find_firm_veto(diff):
        return f"The notes differ: {veto}."
    if words := find_other_modifier(diff, judge, memory.likeness):
        return f"One note says “{words[0]}” where the other says “{words[1]}”."
    # If the night model overlooks a detail, that is most likely in the longer note.
    is_shortened = len(merge.survivor.body) < len(merge.copy.body) and diff.own[1]
    veto = find_veto(diff) or ("the longer one has words of its own" if is_shortened else None)
    return f"The notes differ: {veto}." if veto and not are_alike(*diff.texts, judge) else None


def _has_stray_sentence(text: str, other: str, memory: Memory) -> bool:
    """Whether a sentence is mostly in words of its own, and like no sentence of the other text."""
    return any(
        Diff(other, sentence).shares[1] < _HALF
        and all(memory.likeness(counterpart, sentence) < _ALIKE_SENTENCE for counterpart in split_sentences(other))
        for sentence in split_sentences(text)
    )


def _respell_nouns(diff: Diff, memory: Memory) -> Diff:
    """The texts with the first one's word in the place of each capitalised word of the second that it may stand for.

    German gives every noun a capital, so the vetoes would take each synonym for another name.
    """
    words = [token for token in diff.content[0] if token.text.isalpha()]
    # In a text that is otherwise unchanged, another word was chosen on purpose.
    others = [token for token in diff.own[0] if token.text.istitle()] if diff.frame < CLOSE else []
    changes = []
    for noun in (token for token in diff.own[1] if token.sort == "name" and token.text.istitle()):
        forms = (word for word in words if _is_form_of(word, noun))
        if partner := next(forms, None) or _find_synonym(noun, others, memory):
            changes.append((noun, partner.text))
    return Diff(diff.texts[0], substitute(diff.texts[1], changes))


def _is_form_of(word: Token, noun: Token) -> bool:
    """Whether it is the noun with another ending, or a compound that has it."""
    ours, theirs = word.text.lower(), noun.text.lower()
    stem = max(len(ours), len(theirs)) - _ENDING
    return len(theirs) > 2 * _ENDING and (theirs in ours or ours[:stem] == theirs[:stem])


def _find_synonym(noun: Token, others: list[Token], memory: Memory) -> Token | None:
    """None if one of the others is spelled much like it: those are two names, which look alike to the embedder too."""
    if any(SequenceMatcher(None, word.text, noun.text).ratio() >= _SPELLED_ALIKE for word in others):
        return None
    return next((word for word in others if memory.likeness(word.text, noun.text) >= _ALIKE_NOUN), None)
