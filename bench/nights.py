"""Replay 25 nights of nine agents restating 65 facts, with a dream after each night."""

import argparse
import json
from collections import Counter
from datetime import timedelta
from pathlib import Path

from bench.harness import RunningBox, scratch_box

DATA = Path(__file__).parent / "data" / "nights.jsonl"
HELD_BACK = DATA.with_stem("nights-3")  # nothing was fitted to these


def open_reviews(box: RunningBox) -> set[frozenset[str]]:
    return {frozenset(review["notes"]) for review in box.owner.everything("/reviews", all=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=HELD_BACK, help="JSON Lines of night, agent, kind, title, body, fact"
    )
    rows = [json.loads(line) for line in parser.parse_args().data.read_text().splitlines()]
    facts: dict[str, str] = {}  # by note id
    repeats = accepted = 0
    asked = []
    seen: set[frozenset[str]] = set()
    nights = range(max(row["night"] for row in rows) + 1)
    with scratch_box() as box:
        agents = {name: box.agent(name) for name in sorted({row["agent"] for row in rows})}
        print("night  written  repeats  merged  asked  active  grade  accepted  seconds")
        for night in nights:
            written = [row for row in rows if row["night"] == night]
            notes = [agents[row["agent"]].write(row["body"], title=row["title"], kind=row["kind"]) for row in written]
            facts |= {note["id"]: row["fact"] for note, row in zip(notes, written, strict=True)}
            repeated = sum(not note["new"] for note in notes)
            seen |= open_reviews(box)
            report = box.owner.dream()
            seen |= open_reviews(box)
            repeats += repeated
            accepted += night > 0 and report["accepted"]
            asked += report["reviews"]
            print(
                f"{night:5}  {len(written):7}  {repeated:7}  {len(report['merges']):6}  {len(report['reviews']):5}"
                f"  {len(box.owner.everything('/m/ops')):6}  {report['grade']:5.2f}  {report['accepted']!s:8}"
                f"  {report['seconds']:7.1f}",
                flush=True,
            )
            box.clock.advance(timedelta(days=1))
        active = Counter(facts[note["id"]] for note in box.owner.everything("/m/ops"))
        archived = box.owner.everything("/m/ops", status="archived")
        reviews = box.owner.everything("/reviews", all=True)

    wrong = [note for note in archived if facts[note["id"]] != facts.get(note["superseded_by"])]
    restatements = len(rows) - len(set(facts.values()))
    gone = repeats + len(archived) - len(wrong)
    same_fact: Counter[str] = Counter()
    for review in reviews:
        if review["kind"] == "merge" and len({facts[note] for note in review["notes"]}) == 1:
            same_fact[facts[review["notes"][0]]] += len(review["notes"]) - 1
    offered = sum(min(count, active[fact] - 1) for fact, count in same_fact.items())
    print(f"\nfacts current: {len(active)} of {len(set(facts.values()))}")
    print(f"wrong merges: {len(wrong)}")
    print(f"restatements gone unattended: {gone} of {restatements}")
    print(f"  archived by a dream: {gone - repeats}; exact repeats answered with the existing note: {repeats}")
    print(f"restatements gone or offered for merging: {gone + offered} of {restatements}")
    conflicts = sum(review["kind"] == "conflict" for review in asked)
    print(f"reviews: {len(asked)} raised by dreams, of which {conflicts} conflicts; {len(reviews)} open at the end")
    print(f"review items in all, with the same-title ones that a dream then closed: {len(seen)}")
    print(f"dreams accepted after night 0: {accepted} of {len(nights) - 1}")


if __name__ == "__main__":
    main()
