from datetime import timedelta

import numpy as np
import pytest

from appliance.dream.topics.similarity import groups, unit
from appliance.dream.topics.survey import has_gone_quiet
from appliance.dream.topics.vector_space import Meaning

BACKUPS = [
    "The database backup runs at night on the storage box.",
    "A restore of the database backup takes twelve minutes.",
    "Each database backup is encrypted with the key in the safe.",
    "Product photos are outside the database backup.",
    "The newest database backup is tested on the staging server.",
]
BLENDS = [
    "Pages for herbal blends must not claim that they cure anything.",
    "Herbal blends with liquorice need a blood pressure warning.",
    "The label of a herbal blend lists its ingredients by weight.",
    "A rival was fined for calling a herbal blend a sleep remedy.",
]
OTHER_SCRIPTS = {
    "Wärmepumpe": [
        "Die Wärmepumpe im Keller wird jeden Herbst gewartet.",
        "Bei Frost braucht die Wärmepumpe mehr Strom.",
        "Der Filter der Wärmepumpe muss oft gereinigt werden.",
        "Die Garantie für die Wärmepumpe endet im Mai.",
    ],
    "客户退款": [
        "客户退款必须在七天内处理。",
        "大额的客户退款需要经理批准。",
        "客户退款会原路退回。",
        "一月份的客户退款比平时多。",
    ],
    "請求書": [
        "請求書は毎月発行する。",
        "請求書の宛名は会社名にする。",
        "山田さんが請求書を確認する。",
        "請求書の控えは保管する。",
    ],
}
TIMEOUTS = [
    "Upload to the Norvik portal timed out again.",
    "Norvik portal upload hit a timeout; retried twice.",
    "Could not upload the report, the Norvik portal keeps timing out.",
]
PROXY = [
    "pip install failed behind the proxy again.",
    "pip install timed out behind the proxy.",
    "pip install could not get through the proxy.",
]


@pytest.fixture
def dream(box, monkeypatch):
    """With this pass alone, so that no model has to read these notes."""
    from appliance.dream import run

    alone = [one for one in run.PASSES if one.name == "patterns"]
    monkeypatch.setitem(run.dream.__kwdefaults__, "passes", alone)

    def dreamt(**query):
        report = box.owner.dream(**query)
        assert report["accepted"]
        assert not report["troubles"]
        return report

    return dreamt


def log(agent, body, project="ops"):
    return agent.call("POST", "/history", {"body": body, "project": project})["id"]


def whisper(agent):
    return agent.call("GET", "/briefing")["whisper"]


def test_topics_have_readable_names_that_last_and_come_from_their_own_place(box, dream):
    ana = box.agent("ana")
    for body in [*BACKUPS[:4], *(body for bodies in OTHER_SCRIPTS.values() for body in bodies), "The cat is grey."]:
        ana.write(body)
    for body in BACKUPS:
        ana.write(f"Project Kestrel: {body}", "secret")
        ana.write(f"Project Osprey: {body}", "private")
    dream(dry_run=True)
    assert box.owner.everything("/topics") == []
    dream()
    first = box.owner.everything("/topics", project="ops", limit=3)
    assert {topic["name"] for topic in first} == {"Database backup", *OTHER_SCRIPTS}
    assert [topic["project"] for topic in box.owner.everything("/topics") if topic not in first] == ["secret"]

    ana.write(BACKUPS[4])
    dream()
    second = box.owner.everything("/topics", project="ops")
    assert {(topic["id"], topic["name"]) for topic in second} == {(topic["id"], topic["name"]) for topic in first}
    assert (second[0]["size"], second[0]["agents"][0]["agent"]) == (5, "ana")
    assert ana.get("/topics").status_code == 403
    assert box.owner.get("/topics?cursor=nonsense").status_code == 400


def test_a_place_too_large_to_group_whole_still_has_all_its_notes_in_topics(box, monkeypatch):
    from appliance.dream.topics import cluster

    for number in range(4):
        for body in [*BACKUPS, *BLENDS]:
            box.owner.write(f"{body} ({number})")
    monkeypatch.setattr(cluster, "SAMPLE", 20)
    monkeypatch.setattr(cluster, "NEWEST", 9)
    found = cluster.find_clusters(
        box.library.index.folder, box.clock.local(), [], {}, Meaning.of(box.library.embedder())
    )
    assert [len(set(cluster.notes)) for cluster in found.clusters] == [20, 16]


def test_an_agent_gone_quiet_is_reported_once(box, dream):
    ana, bo = box.agent("ana"), box.agent("bo")
    for body, blend in zip(BACKUPS, [*BLENDS, None], strict=True):
        ana.write(body) if blend else log(ana, "Tested a restore of the database backup.")
        bo.write(blend or "Herbal blends keep for a year.")
        box.clock.advance(timedelta(days=3))
    box.clock.advance(timedelta(days=14))
    log(bo, "Rewrote the label of a herbal blend.")
    assert dream(dry_run=True)["findings"]
    (finding,) = dream()["findings"]
    assert finding.startswith("ana has gone quiet on “Database backup” (ops): it wrote about that on 5 days")
    box.clock.advance(timedelta(days=1))
    assert dream()["findings"] == []


@pytest.mark.parametrize(
    ("days", "today", "quiet"),
    [
        ([0, 3, 6, 9, 12], 27, True),
        ([0, 3, 6, 9, 12], 20, False),
        ([0, 1, 2, 3, 4], 40, False),  # a burst
        ([0, 30, 60, 90, 120], 170, False),  # a monthly habit
        ([0, 3, 6, 9, 12], 400, False),  # an import of old files
    ],
)
def test_a_silence_is_measured_against_the_habit(days, today, quiet):
    assert has_gone_quiet(days, today) == quiet


def test_a_whisper_is_near_ignored_readable_and_told_once(box, dream):
    expert, writer, reader, idle = map(box.agent, ("expert", "writer", "reader", "idle"))
    outsider = box.agent("outsider", projects=["site"])
    blends = [expert.write(body)["id"] for body in BLENDS]
    for body in BACKUPS:
        expert.write(body)
    for agent, project in ((writer, "ops"), (reader, "ops"), (outsider, "site")):
        log(agent, "Drafted the page for a new herbal blend.", project)
        log(agent, "Wrote label copy for two herbal blends.", project)
    log(idle, "Booked a train to Leeds.")
    log(idle, "Booked a hotel in Leeds.")
    reader.note(blends[0])
    dream()
    box.clock.advance(timedelta(days=1))
    dream()  # it waits for a briefing
    told = whisper(writer)
    assert told["topic"].startswith("Herbal blend")
    assert len({note["id"] for note in told["notes"]} & set(blends)) == 3
    assert [whisper(agent) for agent in (expert, reader, idle, outsider)] == [None] * 4
    assert whisper(box.agent("writer", projects=["site"])) is None
    for _ in range(2):
        box.clock.advance(timedelta(days=1))
        dream()
        assert whisper(writer) is None


def test_what_recurs_and_is_in_no_note_is_offered_once_where_its_sources_may_be_read(box, dream):
    agents = [box.agent(name) for name in ("ana", "bo", "cy")]
    box.agent("guest", projects=["ops"])
    box.agent("clerk", projects=["money"])
    sources = []
    for agent, timeout, proxy, project in zip(agents, TIMEOUTS, PROXY, ("ops", "money", "private"), strict=True):
        box.clock.advance(timedelta(days=1))
        sources.append(log(agent, f"- Heartbeat OK.\n- 09:15 {timeout}\n- Checked the inbox, no errors."))
        log(agent, proxy)
        log(agent, "The payroll export failed with a locked file.", project)
    agents[0].write("The Norvik portal is where clients download their reports.")
    agents[0].write("Set HTTPS_PROXY before pip install, or it cannot get through the proxy.")
    assert len(dream()["reviews"]) == 1
    assert len(box.owner.everything("/problems", project="ops")) == 2
    (draft,) = [stored.draft for stored in box.library.questions.all()]
    assert draft.body == TIMEOUTS[["ana", "bo", "cy"].index(draft.agent)]
    assert (draft.place.project, sorted(draft.cites)) == ("ops", sorted(sources))

    box.clock.advance(timedelta(days=60))
    for agent in agents:
        log(agent, "The upload to the Norvik portal timed out once more.")
    assert dream()["reviews"] == []


@pytest.mark.parametrize("seed", range(5))
def test_groups_are_those_of_plain_average_linkage(seed):
    vectors = unit(np.random.default_rng(seed).normal(size=(40, 6)).astype(np.float32))
    expected = [[row] for row in range(40)]
    while True:
        pairs = [((vectors[a] @ vectors[b].T).mean(), a, b) for a in expected for b in expected if a < b]
        likeness, one, other = max(pairs)
        if likeness < 0.3:
            break
        expected = [rows for rows in expected if rows not in (one, other)] + [sorted(one + other)]
    assert sorted(map(sorted, groups(vectors, likeness=0.3))) == sorted(expected)
