import contextlib

import pytest

from bench.harness import RunningBox
from tests.web.console.helpers import NO_MODELS, sign_in


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    """One box without models and its owner, for the tests that keep to their own agents and projects."""
    with (
        contextlib.closing(RunningBox(tmp_path_factory.mktemp("console") / "data", NO_MODELS)) as box,
        contextlib.closing(sign_in(box)) as owner,
    ):
        yield box, owner
