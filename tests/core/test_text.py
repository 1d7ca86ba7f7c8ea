import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.core.text import normal_form, without_markup


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The backup runs at 02:00.", "THE  BACKUP\nRUNS AT 02:00"),
        ("## Plan\n\n- buy **two** lamps\n- *test* them", "Plan\n* buy two lamps\n* _test_ them"),
        ("> Run `make test` first", "run make test first"),
        ("Invoice **INV-7** is ***late***.", "invoice inv-7 is late"),
        ("It’s “done”", 'It\'s "done"'),
        ("Müller zahlt", "MU\u0308LLER ZAHLT"),
        ("Сервер **работает**", "сервер работает"),
        ("这是**重要**的 API。", "这是重要的api"),
        ("ｐｏｒｔ ８０", "port 80"),
    ],
)
def test_folds_case_spacing_and_markup(first, second):
    assert normal_form(first) == normal_form(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("-5", "5"),
        ("- 5", "5"),
        ("> 5", "5"),
        ("1.5", "15"),
        ("1 5", "15"),
        ("C++", "C"),
        ("C#", "C"),
        ("a*b*c", "abc"),
        ("2**3**4", "234"),
        ("rm *.log *.tmp", "rm .log .tmp"),
        ("`*a*`", "a"),
        ("my_file_name", "myfilename"),
        ("__init__", "init"),
        ("- [x] pay", "- [ ] pay"),
        ("~~pay~~", "pay"),
        ("[here](a.html)", "[here](b.html)"),
        ("ls -r", "ls -R"),
        ("/srv/Data", "/srv/data"),
        ("Notes.txt", "notes.txt"),
        ("echo $PATH", "echo $path"),
        ("`Foo`", "`foo`"),
        ("5 MB", "5 Mb"),
        ("5MB", "5mb"),
        ("5 MW", "5 mW"),
        ("token Ab3x", "token ab3x"),
        ("ships to US", "ships to us"),
        ("10²", "102"),
        ("Maße", "Masse"),
        ("año", "ano"),
        ("done?", "done"),
        ("cd ..", "cd ."),
        ("+ line", "- line"),
        ("```\nif a:\n  b\nc\n```", "```\nif a:\n  b\n  c\n```"),
        ("✅", "❌"),
    ],
)
def test_keeps_what_carries_meaning(first, second):
    assert normal_form(first) != normal_form(second)


@given(st.text())
def test_keeps_every_digit_outside_a_fence_line(text):
    text = text.replace("```", "").replace("~~~", "")
    digits = [character for character in normal_form(text) if character in "0123456789"]
    assert len(digits) >= sum(character in "0123456789" for character in text)


@given(st.lists(st.text("abcé7", min_size=1), min_size=1), st.sampled_from([" ", "\t ", "\n", "\r\n\r\n", "\u00a0"]))
def test_spacing_never_matters(words, space):
    assert normal_form(space.join(words)) == normal_form(" ".join(words))


def test_without_markup_keeps_case_and_lines():
    assert without_markup("# Hosts\n- **Oak** runs `nginx`") == "Hosts\nOak runs nginx"
