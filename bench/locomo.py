"""Recall@10 on LoCoMo: one note a turn, one project a conversation, questions of categories 1 to 4."""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from typing import Any

from bench.harness import scratch_box


def turns(conversation: dict[str, Any]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each turn's id, and the note to write for it."""
    for sitting, said in conversation.items():
        if re.fullmatch(r"session_\d+", sitting):
            when = datetime.strptime(conversation[f"{sitting}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for turn in said:
                photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                body = f"{turn['speaker']}: {turn['text']}{photo}"
                yield turn["dia_id"], {"body": body, "thread": sitting, "created": when.isoformat()}


def questions(sample: dict[str, Any]) -> Iterator[tuple[str, int, set[str]]]:
    """Each question that has evidence, with its category and the ids of those turns."""
    for asked in sample["qa"]:
        evidence = set(re.findall(r"D\d+:\d+", " ".join(asked["evidence"])))
        if evidence and asked["category"] <= 4:
            yield asked["question"], asked["category"], evidence


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="locomo10.json from snap-research/LoCoMo, or a part of it")
    parser.add_argument("--deep", action="store_true", help="also measure deep=true")
    options = parser.parse_args()
    recalls: dict[tuple[bool, str], list[float]] = defaultdict(list)
    with scratch_box() as box:
        agent = box.agent("listener")
        for sample in json.loads(options.file.read_text()):
            project = sample["sample_id"]
            ids = {turn: agent.write(project=project, **note)["id"] for turn, note in turns(sample["conversation"])}
            for question, category, evidence in questions(sample):
                for deep in {False, options.deep}:
                    found = {note["id"] for note in agent.search(question, project=project, limit=10, deep=deep)}
                    recall = mean(ids.get(turn) in found for turn in evidence)
                    for group in (project, f"category {category}", "total"):
                        recalls[deep, group].append(recall)
    for (deep, group), values in sorted(recalls.items()):
        print(f"{'deep' if deep else 'plain':5}  {group:12} {len(values):5} questions  recall@10 {mean(values):.3f}")


if __name__ == "__main__":
    main()
