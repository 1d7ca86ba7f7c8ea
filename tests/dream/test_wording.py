import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.core.wording import tokens
from appliance.core.wording.contrast import list_contrasts
from appliance.core.wording.diff import Diff, respell
from appliance.dream.wording.passages import find_passages, make_legible
from appliance.dream.wording.vetoes import find_veto
from bench.pairs import DATA, read_pairs


def veto(survivor, copy):
    return find_veto(Diff(survivor, copy))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("$4.2M", "4.2 million dollars"),
        ("€25k", "25,000 euros"),
        ("twenty-one percent", "21%"),
        ("two minutes", "120 seconds"),
        ("3 March 2026", "2026-03-03"),
        ("March 3rd", "3 March"),
        ("2:30 pm", "14:30"),
        ("12 am", "midnight"),
        ("a quarter past seven in the morning", "7:15 am"),
        ("half past five", "17:30"),
        ("one hundred and twenty", "120"),
        ("half a kilogram", "500 g"),
        ("1.250 Euro", "1250 €"),
        ("一个半小时", "90分钟"),
        ("at most 42", "no more than 42"),
        ("acht Uhr", "8 Uhr"),
        ("12 to 14 July", "July 12–14"),
        ("am 3.11.", "am 3. November"),
        ("dreihundert Gramm", "0,3 kg"),
        ("2リットル", "2000 ml"),
        ("48 hours", "two days"),
        ("halb vier", "15:30 Uhr"),
        ("9 h 30", "09:30"),
        ("下午三点半", "15:30"),
        ("五月二十日", "5月20日"),
        ("23/09/2032", "09/23/2032"),
        ("Weds", "Wednesday"),
        ("the twenty-fifth", "the 25th"),
        ("an hour and a half", "90 minutes"),
        ("anderthalb Stunden", "90 Minuten"),
        ("two and a half tonnes", "2,500 kg"),
        ("einundzwanzig Tage", "3 Wochen"),
        ("Q3", "the third quarter"),
        ("v3.8.1", "3.8.1"),
        ("午後7時", "19時"),
        ("120秒", "两分钟"),
        ("eine halbe Stunde", "30 Minuten"),
        ("2027/02/10", "2027年2月10日"),
        ("the CFO", "the chief financial officer"),
        ("08.01.2027", "8. Januar 2027"),
        ("3万", "30,000"),
        ("£145", "145 pounds"),
        ("it is backed up", "it gets backed up"),
        ("MongoDB", "Mongo"),
        ("oak, elm and ash", "oak, ash and elm"),
    ],
)
def test_another_spelling_is_no_veto(first, second):
    first, second = f"We noted {first} here.", f"We noted {second} here."
    assert (veto(first, second), veto(second, first)) == (None, None)


@pytest.mark.parametrize(
    ("first", "second", "named"),
    [
        ("Run took 41 ms", "Run took 47 ms", "47 ms"),
        ("It costs $5.", "It costs €5.", "€5"),
        ("It is at -5 °C.", "It is at 5 °C.", "5 °C"),
        ("It needs 3.10 to run.", "It needs 3.1 to run.", "3.1"),
        ("It moves 5 MB.", "It moves 5 Mb.", "5 Mb"),
        ("It is due on 3 May.", "It is due on 5 March.", "5 March"),
        ("It starts at 6 am.", "It starts at 6 pm.", "6 pm"),
        ("It starts at half past six in the morning.", "It starts at 18:30.", "18:30"),
        ("It is due on 03/04/2032.", "It is due on 04/03/2032.", "04/03/2032"),
        ("Es dauert vierzehn Tage.", "Es dauert vierzig Tage.", "vierzig Tage"),
        ("It weighs 12 kg.", "It weighs 12 stone.", "12 stone"),
        ("每袋重5公斤。", "每袋重5斤。", "5 斤"),
        ("桌子宽90厘米。", "桌子宽90毫米。", "90毫米"),
        ("The id is AB-120.", "The id is AB-121.", "AB-121"),
        ("It is in /srv/Data.", "It is in /srv/data.", "/srv/data"),
        ("Ask for Daniela.", "Ask for Daniel.", "Daniel"),
        ("It is written in JavaScript.", "It is written in Java.", "Java"),
        ("Das Lager ist voll.", "Das Lager ist nicht voll.", "negation"),
        ("租金是八千元。", "租金是9000元。", "9000"),
        ("许澄向高岚汇报。", "高岚向许澄汇报。", "changed places"),
        ("The drill is planned for Tuesday.", "The drill took place on Tuesday.", "plan"),
        ("The door is locked.", "The door isn't locked.", "negation"),
        ("The door is locked.", "The door may be locked.", "may"),
        ("The door is locked.", "Is the door locked?", "question"),
        ("Pay before the visit.", "Pay after the visit.", "before"),
        ("Some tests pass.", "The tests pass.", "Some"),
        ("The fee rose to 5%.", "The fee rose by 5%.", "by"),
        ("She works at the mill.", "She worked at the mill.", "worked"),
        ("It has 2 doors and 4 seats.", "It has 4 doors and 2 seats.", "changed places"),
        ("The cat chased the dog.", "The dog chased the cat.", "changed places"),
        ("Sail from Oban to Tiree.", "Sail to Oban from Tiree.", "changed places"),
        ("It syncs studio → archive.", "It syncs archive → studio.", "changed places"),
        ("Ship the build.", "❌ Ship the build.", "❌"),
        ("The build is there.", "The build is there 🟡.", "🟡"),
    ],
)
def test_a_veto_holds_both_ways_and_names_the_difference(first, second, named):
    assert named in veto(first, second)
    assert veto(second, first)


def test_only_the_richer_text_can_stand_for_the_other():
    plain, richer = "The invoice was paid.", "The invoice was paid on 3 May."
    assert veto(richer, plain) is None
    assert "3 May" in veto(plain, richer)


TEXTS = st.text() | st.text("0123456789.,:-/$€%kM apm'`*May\n月日十万") | st.text("ſixİıKTWOone März")


@given(TEXTS, TEXTS)
def test_any_two_texts_can_be_compared_and_none_is_vetoed_against_itself(first, second):
    assert veto(first, first) is None
    assert list_contrasts(first, first) == []
    assert (veto(*find_passages(first, second)) or "a clause").strip()
    assert all(contrast.list_signs() and contrast.masked for contrast in list_contrasts(first, second))


def test_respelling_touches_whole_values_only():
    assert respell("Take 15 or 5 at 2:30 pm.", like="At 14:30 take five.") == "Take 15 or five at 14:30."


def test_passages_leave_out_shared_sentences():
    shared = "The pump is new. The tank is full. "
    passages = find_passages(f"{shared}Ana has the key.", f"{shared}The key is with Ana.")
    assert passages == ("Ana has the key.", "The key is with Ana.")


def test_a_sentence_that_captures_a_pronoun_is_read_with_its_neighbours():
    survivor, copy = "Ana called. The pump is new. The tank is old. It leaks.", "Ana called. The pump is new. It leaks."
    assert find_passages(survivor, copy) == (
        "The pump is new.\nThe tank is old.\nIt leaks.",
        "The pump is new.\nIt leaks.",
    )


def test_accents_go_only_where_they_tell_nothing_apart():
    assert make_legible("Dvořák met Šimon", "Dvořák met Simon") == ("Dvorak met Šimon", "Dvorak met Simon")


def test_signs_are_shown_by_name():
    shown = "A (rightwards arrow) (tilde)/b (warning sign)", "A (leftwards arrow) b"
    assert make_legible("A → ~/b ⚠️", "A ← b") == shown


def test_the_quick_no_for_plain_words_hides_no_value(monkeypatch):
    texts = [text for pair in read_pairs(DATA.with_stem("pairs-5")) for text in (pair.older, pair.newer)]
    texts.append("minus 5, USD 4, halb vier, Viertel vor eins, eineinhalb Jahre, eine Stunde, a quarter of an hour")
    quick = list(map(tokens.tokenize.__wrapped__, texts))
    monkeypatch.setattr(tokens, "_may_be_value", lambda text, at: True)
    assert quick == list(map(tokens.tokenize.__wrapped__, texts))
