from datetime import UTC, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import pytest

from appliance.core.access import OWNER
from appliance.core.clock import Clock
from appliance.core.errors import Invalid
from appliance.librarian.board import jobs
from appliance.librarian.board.schedules import next_due
from appliance.librarian.credentials.screen import MAX_DETAIL, mask_detail
from bench.harness import QUIET, eventually
from tests.librarian.board.helpers import TOKEN, at_once, events, listed, passes, refusal, topics


def run(box, name="sync", ok=True, **fields):
    return box.owner.call("POST", f"/jobs/{name}/runs", {"ok": ok, **fields})


def outcomes(box, name="sync"):
    return [one["outcome"] for one in reversed(listed(box.owner, f"/jobs/{name}/runs"))]


def test_of_50_concurrent_claims_exactly_one_wins(box):
    agents = [box.agent(f"agent-{number % 25}") for number in range(50)]
    replies = at_once([partial(agent.call, "POST", "/claims", {"key": "<1@mail>"}) for agent in agents])
    (winner,) = [number for number, reply in enumerate(replies) if reply["won"]]
    assert {reply["agent"] for reply in replies} == {f"agent-{winner % 25}"}
    box.restart()
    assert not agents[winner].call("POST", "/claims", {"key": "<1@mail>"})["won"]
    assert agents[0].call("POST", "/claims", {"key": "<1@mail>", "project": "ops"})["won"]
    assert refusal(agents[0], "POST", "/claims", {"key": " "})[0] == 400


def test_a_source_announces_each_change_unless_it_is_muted(box):
    def report(*oks):
        return [box.owner.call("POST", "/sources/feed", {"ok": ok, "detail": f"401 for {TOKEN}"}) for ok in oks]

    states = [(source["state"], source["failures"]) for source in report(True, False, False, True, True, True)]
    assert states == [("healthy", 0), ("failing", 1), ("failing", 2), ("recovered", 0), ("healthy", 0), ("healthy", 0)]
    assert box.owner.call("PATCH", "/sources/feed", {"muted": True})["muted"]
    report(False)
    assert topics(box.owner) == ["source.failing", "source.recovered", "source.healthy"]
    assert events(box.owner)[0]["data"]["detail"] == "401 for [redacted]"
    changes = [change["state"] for change in listed(box.owner, "/sources/feed/changes")]
    assert changes == ["failing", "healthy", "recovered", "failing", "healthy"]
    box.owner.call("DELETE", "/sources/feed")
    assert refusal(box.owner, "GET", "/sources/feed/changes")[0] == 404


def test_the_box_notices_a_miss_and_a_lapse_by_itself_and_says_so_once(box):
    box.owner.call("PUT", "/jobs/sync", {"schedule": "1h", "grace": "10m", "project": "ops"})
    passes(box, minutes=69)
    assert listed(box.owner, "/jobs")[0]["state"] == "new"
    box.owner.call("PUT", "/jobs/sync", {"schedule": "1h", "project": "ops"})
    box.owner.call("POST", "/leases/coordinator", {"seconds": 60})
    passes(box, minutes=2)
    eventually(lambda: topics(box.owner, project="ops") and topics(box.owner, topic="lease.expired"))
    jobs.notice_misses(box.library)
    box.restart()
    assert listed(box.owner, "/jobs")[0]["state"] == "missed"
    assert topics(box.owner, project="ops") == ["job.missed"]
    passes(box, hours=1)
    assert round(run(box, project="ops")["last_run"]["late"] / 60) == 11
    assert topics(box.owner, project="ops") == ["job.missed", "job.recovered"]


def test_neither_downtime_nor_a_corrected_clock_is_a_jobs_fault(box):
    box.owner.call("PUT", "/jobs/sync", {"schedule": "1h"})
    box.stop()
    passes(box, hours=5, minutes=30)
    box.start()
    assert outcomes(box) == ["excused"]
    box.clock.set(box.clock.now() + timedelta(days=300))
    assert (outcomes(box), topics(box.owner)) == (["excused"] * 2, [])
    passes(box, minutes=36)
    assert (outcomes(box), topics(box.owner)) == (["excused", "excused", "missed"], ["job.missed"])


def test_a_cron_job_is_due_in_the_boxs_zone(start_box):
    box = start_box(QUIET + '[server]\ntimezone = "Asia/Tokyo"\n')
    box.clock.set(datetime(2030, 1, 4, 12, tzinfo=ZoneInfo("Asia/Tokyo")))  # a Friday
    assert box.owner.call("PUT", "/jobs/sync", {"schedule": "0 13 * * mon-fri"})["due"] == "2030-01-04T04:00:00Z"
    by_hand = run(box)
    assert (by_hand["due"], by_hand["last_run"]["due"]) == ("2030-01-04T04:00:00Z", None)
    passes(box, minutes=59, seconds=35)
    assert run(box)["due"] == "2030-01-07T04:00:00Z"  # its machine's clock is a little ahead
    passes(box, days=4, hours=1)
    assert outcomes(box) == ["ok", "ok", "missed", "missed"]
    assert [event["data"]["missed"] for event in events(box.owner)] == [2]


def test_an_undeclared_job_reports_and_its_record_is_bounded(box):
    for ok in True, False, False, True:
        job = run(box, ok=ok, seconds=1.5)
    assert (job["schedule"], job["due"], job["last_run"]["seconds"]) == (None, None, 1.5)
    assert topics(box.owner) == ["job.failed", "job.recovered"]
    box.owner.call("PUT", "/jobs/sync", {"schedule": "1s", "grace": 0})
    passes(box, days=365)
    assert len(jobs.list_runs(box.library, OWNER, "sync", limit=1000)) == jobs.KEPT_RUNS
    assert refusal(box.owner, "PUT", "/jobs/sync", {"schedule": "1h", "grace": "soon"})[0] == 400
    box.owner.call("DELETE", "/jobs/sync")
    assert listed(box.owner, "/jobs") == []


@pytest.mark.parametrize("own_zone", [True, False])
@pytest.mark.parametrize(
    ("schedule", "after", "due"),
    [
        ("1h30m", "2030-01-01T00:00Z", "2030-01-01T01:30Z"),
        ("@daily", "2030-01-01T00:00Z", "2030-01-01T23:00Z"),
        ("30 2 * * *", "2030-03-30T12:00Z", "2030-03-31T01:00Z"),  # 02:30 does not come; cron runs it at 03:00
        ("30 2 * * *", "2030-10-27T01:10Z", "2030-10-28T01:30Z"),  # 02:30 comes twice; cron runs it once
    ],
)
def test_due_times(schedule, after, due, own_zone, monkeypatch):
    monkeypatch.setenv("TZ", "UTC" if own_zone else "Europe/Berlin")
    clock = Clock(ZoneInfo("Europe/Berlin") if own_zone else None)
    assert next_due(schedule, datetime.fromisoformat(after), clock) == datetime.fromisoformat(due)


@pytest.mark.parametrize("schedule", ["", "0m", "999w", "15", "61 * * * *", "0 0 30 2 *", "*/0 * * * *", "² * * * *"])
def test_what_is_no_schedule_is_refused(schedule):
    with pytest.raises(Invalid, match="is not a schedule"):
        next_due(schedule, datetime.now(UTC), Clock(UTC))


@pytest.mark.parametrize(
    ("detail", "kept"),
    [
        ("the password is rotated\n  monthly", "the password is rotated\n  monthly"),
        ("login failed, password: hunter2!x\nretrying", "login failed, password: [redacted]\nretrying"),
        ("GET postgres://app:s3cret@db/main timed out", "GET postgres://app:[redacted]@db/main timed out"),
        (f"{TOKEN} and {TOKEN}", "[redacted] and [redacted]"),
        ("sent Bearer abcdef0123456789abcdef twice", "sent Bearer [redacted] twice"),
        ("read -----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- ok", "read [redacted] ok"),
        ("x " * 50_000 + "disk full", "…" + ("x " * 1000 + "disk full")[1 - MAX_DETAIL :]),
    ],
    ids=range(7),
)
def test_a_detail_keeps_its_end_and_no_credential(detail, kept):
    assert mask_detail(detail) == kept


def test_a_draft_keeps_every_version(box):
    ana, bo = box.agent("ana"), box.agent("bo")
    saved = [agent.call("PUT", "/drafts/plan", {"body": body}) for agent, body in [(ana, "a"), (ana, "a"), (bo, "b")]]
    assert [draft["version"] for draft in saved] == [1, 1, 2]
    assert [bo.call("GET", "/drafts/plan", version=1), ana.call("GET", "/drafts/Plan")] == saved[1:]
    assert [(draft["version"], draft["agent"]) for draft in listed(ana, "/drafts")] == [(2, "bo")]
    assert refusal(ana, "PUT", "/drafts/plan", {"body": "c", "base": 1})[0] == 412
    assert refusal(ana, "PUT", "/drafts/plan", {"body": TOKEN})[0] == 400
    assert [refusal(ana, "GET", "/drafts/plan", version=version)[0] for version in (0, 3, 10**30)] == [404] * 3
    assert ana.call("PUT", "/drafts/plan", {"body": "c", "base": 2})["version"] == 3
