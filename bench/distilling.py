"""Bury facts among routine lines in agents' histories, dream, and count what became a note.

`prose` puts the notes of nights.jsonl into entries among the lines of routine.txt, with a dream after each night.
`daily` imports the lines of daily.jsonl as daily files in four languages. daily_other.jsonl and
daily_terse.jsonl are two more such sets; no rule was tuned on the results of the last.
All are model-written and model-labelled.
"""

import argparse
import base64
import json
import random
from collections import Counter, defaultdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from bench.harness import scratch_box

DATA = Path(__file__).parent / "data"
FIRMS = ("Pellam Orchards", "Sarnow Marine", "Corvane Textiles", "Brackwold Dairy", "Halvorsund Tiles")
TITLES = (None, "Morning run", "Work log", "End of day")
DAYS = 4
STATUSES_A_DAY = 5


def rows_of(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def filled(line: str, chance: random.Random) -> str:
    time = f"{chance.randrange(24):02}:{chance.randrange(60):02}"
    return line.format(n=chance.randrange(2, 95), time=time, firm=chance.choice(FIRMS))


def prose(path: Path, chance: random.Random) -> None:
    rows, routine = rows_of(path), (DATA / "routine.txt").read_text().splitlines()
    made, reviews, lines = [], 0, 0
    with scratch_box() as box:
        agents = {name: box.agent(name) for name in sorted({row["agent"] for row in rows})}
        for night in range(max(row["night"] for row in rows) + 1):
            for row in (row for row in rows if row["night"] == night):
                sentences = [filled(line, chance) for line in chance.sample(routine, chance.randint(3, 6))]
                lines += len(sentences)
                sentences.insert(chance.randint(0, len(sentences)), row["body"])
                entry = {"body": " ".join(sentences), "title": chance.choice(TITLES), "project": "ops"}
                agents[row["agent"]].call("POST", "/history", entry)
            report = box.owner.dream()
            if report["troubles"]:
                raise SystemExit(report["summary"])
            made += [line["note"]["id"] for line in report["changes"] if line["by"] == "distilling"]
            reviews += len(report["reviews"])
            box.clock.advance(timedelta(days=1))
        bodies = [box.owner.note(note_id)["body"] for note_id in made]
        active = len(box.owner.everything("/m/ops"))
    found = {row["fact"] for row in rows if any(row["body"] in body for body in bodies)}
    wrong = [body for body in bodies if not any(body in row["body"] or row["body"] in body for row in rows)]
    print(f"prose: {len(rows)} entries with {lines} routine lines")
    print(f"  facts that became notes: {len(found)} of {len({row['fact'] for row in rows})}")
    print(f"  routine among the new notes: {len(wrong)} of {len(bodies)}")
    print(f"  notes left after merging: {active}; questions for the owner: {reviews}")
    print(*(f"  routine: {body}" for body in wrong), sep="\n")


def daily(path: Path, chance: random.Random) -> None:
    rows = rows_of(path)
    with scratch_box() as box:
        for agent in sorted({row["agent"] for row in rows}):
            own = [row for row in rows if row["agent"] == agent]
            sections: dict[tuple[int, str], list[str]] = defaultdict(list)
            for row in own:
                if row["label"] != "status":
                    sections[chance.randrange(DAYS), row["heading"]].append(row["line"])
                    continue
                for turn in range(DAYS * STATUSES_A_DAY):
                    sections[turn % DAYS, f"{row['heading']} {turn:02}:00"].append(filled(row["line"], chance))
            texts: dict[int, str] = defaultdict(str)
            for (day, heading), lines in sections.items():
                texts[day] += f"## {heading}\n" + "".join(f"- {line}\n" for line in lines) + "\n"
            files = [
                {"path": f"memory/2025-03-0{day + 1}.md", "data": base64.b64encode(text.encode()).decode()}
                for day, text in texts.items()
            ]
            box.agent(agent).call("POST", "/imports", {"files": files, "project": "ops"})
        box.owner.dream()
        notes = box.owner.everything("/m/ops", status="all")
    lasting = [row for row in rows if row["label"] == "lasting"]

    def says(note: Any, row: Any) -> bool:
        return " ".join(note["body"].split()) in " ".join(row["line"].split())

    missed = [row for row in lasting if not any(says(note, row) for note in notes)]
    wrong = [note["body"] for note in notes if not any(says(note, row) for row in lasting)]
    print(f"daily: {dict(Counter(row['label'] for row in rows))}; each status comes {DAYS * STATUSES_A_DAY} times")
    print(f"  lasting lines that became notes: {len(lasting) - len(missed)} of {len(lasting)}")
    print(f"  routine among the new notes: {len(wrong)} of {len(notes)}")
    print(*(f"  missed: {row['line']}" for row in missed), *(f"  routine: {body}" for body in wrong), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("prose", "daily"))
    parser.add_argument("--nights", type=Path, default=DATA / "nights.jsonl", help="night, agent, body, fact")
    parser.add_argument("--daily", type=Path, default=DATA / "daily.jsonl", help="agent, heading, line, label")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.only != "prose":
        daily(options.daily, random.Random(options.seed))
    if options.only != "daily":
        prose(options.nights, random.Random(options.seed))


if __name__ == "__main__":
    main()
