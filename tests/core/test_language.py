import pytest

from appliance.core.language import is_english


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Run took 41 ms", True),
        ("The café in Zürich belongs to the mayor.", True),
        ("Der Server ist in Berlin.", False),
        ("Server läuft stabil", False),
        ("Le dossier est complet.", False),
        ("Palvelin kaynnistetaan uudelleen joka maanantai kello kolme aamulla ennen varmuuskopiota.", False),
        ("The answer is 不可以.", False),
        ("Сервер работает", False),
        ("12:00 ✅", False),
    ],
)
def test_language(text, english):
    assert is_english(text) is english
