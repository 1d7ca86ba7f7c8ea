import json
from dataclasses import asdict

from appliance.cli.bench import as_report
from appliance.core.settings import Settings, load_settings
from appliance.inference import cache
from appliance.inference.judge import Judge
from appliance.measuring import readings, tuning
from appliance.measuring.models import time_night_model
from appliance.measuring.outlook import Pace, estimate_night
from appliance.measuring.tuning import best_threads
from tests.support import commonplace


def test_the_command_measures_everything_and_leaves_the_owners_folder_alone(tmp_path, models):
    figures = json.loads(commonplace("bench", "--quick", "--notes", 12, "--json", "--data", tmp_path / "data"))
    assert not (tmp_path / "data").exists()
    assert figures["embedder"] == f"native {figures['kernels'][0]}"
    assert figures["dream"]["merged"] > 0
    assert figures["dream"]["peak_mb"] > figures["dream"]["after_mb"] > 0  # the child was counted, and is gone
    assert all(figures[name]["p95_ms"] >= figures[name]["median_ms"] > 0 for name in ("write", "search"))
    figures |= {name: {int(count): ms for count, ms in figures[name].items()} for name in ("judge_ms", "grader_ms")}
    assert figures["moving_in"]["seconds"] > 0 < figures["moving_in"]["megabytes"]
    assert figures["night"]["notes"] > 0

    def report(*, pace, watts):
        night = asdict(estimate_night(60, note_seconds=1, pace=pace))
        moving_in = {"megabytes": 0.5, "seconds": 90, "watts": watts and 2 * watts}
        changes = {"night": night, "moving_in": moving_in, "idle": figures["idle"] | {"watts": watts}}
        return " ".join(as_report(figures | changes).split())

    plain = report(pace=None, watts=None)
    for words in ("an estimated 1,300 new notes", "no night model", "an estimated 3 minutes", "Power was not measured"):
        assert words in plain
    assert "draws 3.0 W at rest and 6.0 W while" in report(pace=None, watts=3)
    assert "an estimated 500 new notes a night" in report(pace=Pace(20, 2), watts=None)  # the most that it examines
    assert "an estimated 210 new notes a night" in report(pace=Pace(20, 20), watts=None)
    assert "an estimated 280 new notes a night" in report(pace=Pace(100, 4), watts=None)
    assert "too short for them all" in report(pace=Pace(300, 4), watts=None)


def test_the_night_model_is_timed_on_a_summary_and_a_pair(small_chat_model):
    pace = tuning.in_child(time_night_model, small_chat_model, 1)
    assert pace.summary_seconds > 0 < pace.pair_seconds


def test_more_threads_are_chosen_only_where_they_pay_and_a_core_stays_free():
    assert best_threads({1: 100, 2: 55}, cores=2) == 1
    assert best_threads({1: 100, 2: 55, 4: 50}, cores=8) == 2
    assert best_threads({1: 100, 2: 55, 4: 30}, cores=8) == 4


def test_watts_come_from_rapl_where_it_can_be_read(tmp_path, monkeypatch):
    (zone := tmp_path / "intel-rapl:0").mkdir()
    (zone / "name").write_text("package-0\n")
    (zone / "energy_uj").write_text("1000000\n")
    monkeypatch.setattr(readings, "POWERCAP", tmp_path)
    assert readings.idle(1, 0.01).watts is None
    monkeypatch.setattr(readings.time, "sleep", lambda _: (zone / "energy_uj").write_text("13000000\n"))
    assert readings.idle(1, 2).watts == 6


def test_a_tuned_quantization_is_made_without_the_hub_and_judges_as_the_original(tmp_path, models, monkeypatch):
    original = cache.locate("judge", name := "nli-MiniLM2-L6-H768")
    (tmp_path / "models").mkdir()
    for file in original.parent.glob(f"{original.name}*"):
        (tmp_path / "models" / file.name).symlink_to(file)
    monkeypatch.setenv("COMMONPLACE_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr("appliance.inference.download.connect", None)
    data = tmp_path / "data"
    tuning.save(data, Settings().models, 2, {"judge": tuning.Quantized(160, 100, f"{name}:Q4_0")})
    saved = load_settings(data)
    copy = cache.locate("judge", saved.models.judge)
    assert (saved.dream.threads, copy.stat().st_size < original.stat().st_size) == (2, True)
    judge = Judge(copy)
    assert judge.engine == "llama.cpp"
    assert judge.score("The wiki is backed up every night.", "The wiki gets a nightly backup.").entails > 0.8
    assert judge.score("The wiki is backed up every night.", "The wiki is never backed up.").contradicts > 0.8
    judge.close()
