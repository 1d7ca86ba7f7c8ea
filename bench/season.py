"""Ninety nights of a small fleet, once with planted cases and once healthy. Prints all that the owner would read."""

import argparse
import time
import tomllib
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from bench.harness import Client, RunningBox, scratch_box

DATA = Path(__file__).parent / "data" / "season.toml"
PROJECT = "shop"
TROUBLE_FROM = 30  # the day from which the job is late and the source is dead

# Each case, where it should show, and the words by which it is known there.
CASES = {
    "expiry": ("archive", ["WINTER10"]),
    "an agent gone quiet": ("finding", ["buyer has gone quiet", "Rotterdam"]),
    "a neglected topic": ("whisper", ["to writer", "herbal blend"]),
    "a much-reused note": ("move", ["Stock figures"]),
    "a job that is always late": ("proposal", ["stock-sync"]),
    "a dead source": ("proposal", ["auction-prices"]),
    "a failure that three agents keep hitting": ("proposal", ["Parcelo"]),
}


@dataclass
class Season:
    box: RunningBox
    script: dict[str, Any]
    planted: bool
    agents: dict[str, Client]
    told: dict[tuple[str, str], int] = field(default_factory=dict)  # each sort and text, with its first night
    reused: str = ""

    def tell(self, night: int, sort: str, text: str) -> None:
        if (sort, text) not in self.told:
            self.told[sort, text] = night
            print(f"night {night:2}  {sort}: {text}", flush=True)

    def go_to(self, hour: int, minute: int = 0) -> None:
        now = self.box.clock.local()
        self.box.clock.advance((now.replace(hour=hour, minute=minute, second=0) - now) % timedelta(days=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=90)
    parser.add_argument("--every", type=int, default=1, help="dream only on every Nth night, for a quick look")
    parser.add_argument("--only", choices=["planted", "healthy"])
    options = parser.parse_args()
    for run in [options.only] if options.only else ["planted", "healthy"]:
        print(f"\n== {run}")
        with scratch_box() as box:
            live(box, options.nights, every=options.every, planted=run == "planted")


def live(box: RunningBox, nights: int, *, every: int, planted: bool) -> None:
    script, started = tomllib.loads(DATA.read_text()), time.monotonic()
    box.clock.set(box.clock.parse("2027-01-04", "The first day"))
    season = Season(box, script, planted, {name: box.agent(name) for name in script["routine"]})
    season.agents["sysop"].call("PUT", "/jobs/stock-sync", {"schedule": "0 6 * * *", "grace": "10m"})
    season.agents["books"].call("PUT", "/jobs/bank-feed", {"schedule": "0 8 * * *", "grace": "10m"})
    accepted = 0
    for day in range(nights):
        run_jobs(season, day)
        wake(season, day)
        work(season, day)
        if planted:
            plant_notes(season, day)
        season.go_to(2)
        if (day + 1) % every == 0:
            accepted += dream(season, day)
    print("\ntopics:")
    for topic in box.owner.everything("/topics"):
        print(f"  {topic['name']}: {topic['size']} notes; {', '.join(one['agent'] for one in topic['agents'])}")
    sorts = [sort for sort, _ in season.told]
    counts = ", ".join(f"{sort}s {sorts.count(sort)}" for sort in ("proposal", "review", "finding", "whisper"))
    print(f"\n{accepted} of {nights // every} dreams accepted, in {time.monotonic() - started:.0f} s; {counts}")
    for case, (sort, words) in CASES.items() if planted else ():
        found = [n for (kind, text), n in season.told.items() if kind == sort and all(word in text for word in words)]
        print(f"  {case}: {f'found on night {min(found)}' if found else 'NOT FOUND'}")


def run_jobs(season: Season, day: int) -> None:
    """A healthy fleet has its bad days too: a late run, and a source that is down for a morning."""
    troubled = season.planted and day >= TROUBLE_FROM
    minutes = 22 + day % 7 if troubled else 15 if day == 12 else 2 + day % 4
    season.go_to(6, minutes)
    season.agents["sysop"].call("POST", "/jobs/stock-sync/runs", {"ok": True, "seconds": 60 * minutes})
    season.go_to(8, 1)
    season.agents["books"].call("POST", "/jobs/bank-feed/runs", {"ok": day != 47, "seconds": 40})
    for source, failing in (("auction-prices", troubled), ("exchange-rates", day in (21, 66))):
        report = {"ok": False, "detail": "404 Not Found"} if failing else {"ok": True}
        season.agents["buyer"].call("POST", f"/sources/{source}", report)


def wake(season: Season, day: int) -> None:
    season.go_to(9)
    for name, agent in season.agents.items():
        if whisper := agent.call("GET", "/briefing")["whisper"]:
            notes = "".join(f"\n            - {note['text']}" for note in whisper["notes"])
            season.tell(day - 1, "whisper", f"to {name}: {whisper['topic']}{notes}")


def work(season: Season, day: int) -> None:
    def log(agent: str, body: str) -> None:
        season.agents[agent].call("POST", "/history", {"body": body.format(n=11 + day * 7 % 83), "project": PROJECT})

    for agent, lines in season.script["routine"].items():
        log(agent, lines[day % len(lines)])
    for strand in season.script["strand"]:
        turn, off = divmod(day - strand["first"], strand["every"])
        if off or turn < 0 or day > strand.get("last", day) or ("healthy" if season.planted else "case") in strand:
            continue
        for note in strand.get("notes", [])[turn : turn + 1]:
            kind, _, body = note.rpartition(": ")
            season.agents[strand["agent"]].write(body, PROJECT, kind=kind or "fact")
        if entries := strand.get("entries"):
            log(strand["agent"], entries[turn % len(entries)])


def plant_notes(season: Season, day: int) -> None:
    expiry, reused = season.script["expiry"], season.script["reused"]
    if day == expiry["day"]:
        expires = season.box.clock.now() + timedelta(days=expiry["days"])
        season.agents[expiry["agent"]].write(expiry["body"], PROJECT, expires=expires.isoformat())
    if day == reused["day"]:
        season.reused = season.agents[reused["agent"]].write(reused["body"], PROJECT, task=reused["task"])["id"]
    elif 0 < day - reused["day"] <= 2 * len(reused["users"]):
        user = season.agents[reused["users"][day % len(reused["users"])]]
        user.note(season.reused)
        run = {"summary": reused["summary"].format(n=day // 7 + 1), "project": PROJECT, "used": [season.reused]}
        user.call("POST", "/reflect", run)


def dream(season: Season, night: int) -> bool:
    report = season.box.owner.dream()
    for trouble in report["troubles"]:
        season.tell(night, "trouble", trouble)
    for finding in report["findings"]:
        season.tell(night, "finding", finding)
    for merge in report["merges"]:
        season.tell(night, "merge", f"“{merge['copy']['title']}” into “{merge['survivor']['title']}”")
    for change in report["changes"]:
        title = change["note"]["title"] if change["note"] else ""
        season.tell(night, change["action"], f"“{title}” {change['reason']}")
    for review in report["reviews"]:
        titles = " and ".join(f"“{note['title']}”" for note in review["notes"])
        season.tell(night, "review", f"{review['kind']}, {titles} {review['reason']}")
    for proposal in season.box.owner.everything("/proposals"):
        season.tell(night, "proposal", f"{proposal['symptom']}: {proposal['finding']} Change: {proposal['change']}")
    return bool(report["accepted"])


if __name__ == "__main__":
    main()
