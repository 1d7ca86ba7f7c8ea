import contextlib
import gc

import pytest
from hypothesis import settings

from appliance.inference.cache import locate, resolve
from appliance.inference.catalogue import CHECKER, MINILM, catalogue
from appliance.inference.pull import pull
from bench.harness import QUIET, RunningBox

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.register_profile("thorough", settings.get_profile("seeded"), max_examples=3000)
settings.load_profile("seeded")


def pytest_collection_finish():
    """As a server does once it has started. The collection that ends each dream then skips the modules."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def no_night_model_unless_named():
    """The shared cache may hold the real one, which would slow every dream and change what it does."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("appliance.librarian.day_models.CHAT_MODELS", ())
        yield


@pytest.fixture(scope="session")
def small_chat_model(checker):
    """The path of a real chat model that is quick, and too small to judge well."""
    name = "SmolLM2-135M-Instruct"
    return locate("advisor", name) or pull(resolve("advisor", name), lambda _: None)


@pytest.fixture(scope="session")
def checker():
    """The path of the model that checks a night model's merges."""
    return locate("checker", CHECKER) or pull(resolve("checker", CHECKER), lambda _: None)


@pytest.fixture(scope="session")
def models():
    """The path of each role's default model, fetched if it is missing."""
    return {model.role: locate(model.role, model.name) or pull(model, lambda _: None) for model in catalogue()}


@pytest.fixture(scope="session")
def minilm():
    """The path of the English embedder, which was the default once."""
    return locate("embedder", MINILM) or pull(resolve("embedder", MINILM), lambda _: None)


@pytest.fixture
def start_box(tmp_path, models):
    """Starts a real server on loopback, with these settings."""
    with contextlib.ExitStack() as stack:
        yield lambda settings=QUIET, name="data", now=None: stack.enter_context(
            contextlib.closing(RunningBox(tmp_path / name, settings, now=now))
        )


@pytest.fixture
def box(start_box):
    return start_box()


@pytest.fixture(scope="module")
def shared_box(tmp_path_factory, models):
    """One box for those tests of a file that do not disturb each other."""
    with contextlib.closing(RunningBox(tmp_path_factory.mktemp("data"))) as box:
        yield box


@pytest.fixture
def without_models(models, tmp_path, monkeypatch):
    """An empty model cache, with which a dream takes milliseconds. Ask for it before `box`."""
    monkeypatch.setenv("COMMONPLACE_MODELS", str(tmp_path / "no models"))
