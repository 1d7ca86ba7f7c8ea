import pytest


@pytest.fixture
def without_models(models, tmp_path, monkeypatch):
    """An empty model cache, with which a dream takes milliseconds. Ask for it before `box`."""
    monkeypatch.setenv("COMMONPLACE_MODELS", str(tmp_path / "no models"))
