"""What a night costs with the night model, after a day of 100 new entries.

Sixty are notes, which are thirty labelled pairs in one project. Forty are sections of the sample workspaces' daily
files, written as history.
"""

import argparse
import os
import random
from pathlib import Path

from appliance.inference.catalogue import NIGHT_MODEL
from appliance.measuring import readings
from bench.harness import QUIET, scratch_box
from bench.pairs import DATA, read_pairs

WORKSPACES = Path(__file__).parent / "data" / "workspaces"
PAIRS, SECTIONS = 30, 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--night-model", default=NIGHT_MODEL, help="a name or a GGUF file; the grader's name is none")
    parser.add_argument("--data", type=Path, default=DATA, help="JSON Lines of a, b, label, trap")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    draw = random.Random(1).sample
    days = (path.read_text() for path in sorted(WORKSPACES.glob("*/memory/*.md")))
    sections = [section.strip().partition("\n") for day in days for section in day.split("\n## ")[1:]]
    settings = QUIET.replace("[models]", f'[models]\nadvisor = "{options.night_model}"')
    with scratch_box(f"{settings}threads = {options.threads}\n") as box:
        agent = box.agent("writer")
        for pair in draw(read_pairs(options.data), PAIRS):
            agent.write(pair.older)
            agent.write(pair.newer)
        for title, _, body in draw([section for section in sections if section[2].strip()], SECTIONS):
            agent.call("POST", "/history", {"title": title, "body": body, "project": "ops"})
        box.settle()
        before = sum(os.times()[:4])
        with readings.peak_memory(os.getpid()) as memory:
            report = box.owner.dream()
        processor = sum(os.times()[:4]) - before
    print(report["summary"], *(f"{mark['name']}: {mark['detail']}" for mark in report["rubric"]), sep="\n")
    print(f"{report['seconds']:.0f} s; {processor:.0f} s of processor time; a peak of {max(memory):.0f} MB.")


if __name__ == "__main__":
    main()
