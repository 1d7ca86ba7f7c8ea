import contextlib
import os
import re
import socket
import subprocess

import httpx
import pytest

from appliance.core.settings import ModelServerSettings, ModelSettings, Settings
from appliance.inference import cache, offer
from appliance.inference.catalogue import NIGHT_MODEL
from bench.harness import eventually
from tests.support import COMMAND
from tests.web.console.helpers import said, serving, sign_in

COST = "download of 5.6 GB. It needs 6.9 GB of disk while it is converted, and 1.8 GB afterwards."
MODEL = cache.resolve("advisor", NIGHT_MODEL)
has_room = pytest.mark.skipif(offer.measure_memory() < offer.LEAST_MEMORY, reason="The machine has under 4 GB.")


@pytest.fixture(autouse=True)
def no_hub(without_models, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield


def test_a_small_box_is_warned_and_gets_no_offer(monkeypatch):
    monkeypatch.setattr(offer, "measure_memory", lambda: 2_000_000_000)
    assert offer.find_offer(Settings()) is None
    assert "has only 2.0 GB" in offer.describe_cost(MODEL)


@has_room
def test_an_owner_who_has_chosen_or_fetched_gets_no_offer():
    assert offer.find_offer(Settings()) == MODEL
    assert offer.find_offer(Settings(models=ModelSettings(advisor="flan-t5-base"))) is None
    assert offer.find_offer(Settings(model_server=ModelServerSettings(url=os.environ["HF_ENDPOINT"]))) is None
    cache.cache_dir().mkdir()
    cache.converted_path(MODEL).touch()
    assert offer.find_offer(Settings()) is None


def test_the_command_says_the_cost_before_it_fetches():
    done = subprocess.run([*COMMAND, "models", "pull", NIGHT_MODEL], capture_output=True, text=True, check=False)
    first, *rest = done.stderr.splitlines()
    assert COST in first
    assert "GB of RAM" in first
    assert done.returncode
    assert rest


@has_room
def test_the_first_start_makes_the_offer_and_the_second_does_not(tmp_path):
    (tmp_path / "commonplace.toml").write_text("[models]\nfetch = false\n")
    for is_first in (True, False):
        with serving("serve", "--port", 0, "--data", tmp_path, until="Claim the console") as printed:
            assert (f"commonplace models pull {NIGHT_MODEL}" in printed) == is_first
            assert httpx.get(re.search(r"http://\S+", printed)[0] + "/health", trust_env=False, timeout=60).is_success


@has_room
def test_the_console_offers_it_with_its_cost_and_shows_how_the_pull_went(box):
    with contextlib.closing(sign_in(box)) as owner:
        assert COST in said(owner.get("/"))
        box.agent("ana")
        assert f"/models/{NIGHT_MODEL}/pull" in owner.get("/").text
        listed = said(owner.submit(f"/models/{NIGHT_MODEL}/pull"))
        assert listed.count("Recommended") == 1
        assert "It has not been measured" in listed
        eventually(lambda: "data-live" not in owner.get("/system", headers={"X-Refresh": "yes"}).text)
        assert re.search("Cannot reach|Make room", said(owner.get("/system")))
