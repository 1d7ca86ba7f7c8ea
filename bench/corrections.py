"""How often the reply to a write names the note that it contradicts, and how often one that it has no quarrel with.

The weights were fitted to `pairs` and `corrections`, but not to the held-back pairs or to the one project.
"""

import argparse
import json
import re
from collections import Counter

from appliance.core.settings import ModelSettings
from bench.harness import QUIET, RunningBox, scratch_box
from bench.nights import HELD_BACK as NIGHTS
from bench.pairs import DATA as PAIRS
from bench.pairs import HELD_BACK, Pair, read_pairs

LABELS = ("contradicts", "distinct")


def count_named(box: RunningBox, name: str, pairs: list[Pair], *, follow: bool) -> None:
    """Each pair is in a project of its own. With `follow`, the writer of a contradiction does as the reply says."""
    counts: Counter[str] = Counter()
    for number, pair in enumerate(pairs):
        project = f"{name} {number}"
        _, newer = (box.owner.write(text, project) for text in (pair.older, pair.newer))
        group = f"{pair.is_english} {pair.label}"
        counts.update({group: 1, f"named {group}": bool(newer["may_replace"])})
        if follow and newer["may_replace"] and pair.label == "contradicts":
            box.owner.write(pair.newer, project, supersedes=re.findall(r'"supersedes": (\[.*?\])', newer["notice"])[0])
    for is_english, language in ((True, "English"), (False, "other")):
        groups = ((label, f"{is_english} {label}") for label in LABELS)
        named = (f"{label}: {counts[f'named {group}']} of {counts[group]} named." for label, group in groups)
        print(f"{name:18} {language:8}", *named)


def count_strays(box: RunningBox) -> None:
    """One team's facts in one project, each told once: no reply should name a note."""
    facts = {row["fact"]: row for row in map(json.loads, NIGHTS.read_text().splitlines())}
    named = sum(bool(box.owner.write(row["body"], "team", title=row["title"])["may_replace"]) for row in facts.values())
    print(f"{'one project':27} different facts: {named} of {len(facts)} name another.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embedder", default=ModelSettings().embedder)
    parser.add_argument("--dream", action="store_true", help="follow the advice, dream, and count the disputes left")
    options = parser.parse_args()
    sets = {
        path.stem: [pair for pair in read_pairs(path) if pair.label in LABELS]
        for path in (HELD_BACK, PAIRS, PAIRS.with_stem("corrections"))
    }
    with scratch_box(QUIET.replace("[models]", f'[models]\nembedder = "{options.embedder}"')) as box:
        for name, pairs in sets.items():
            count_named(box, name, pairs, follow=options.dream)
        count_strays(box)
        if options.dream:
            box.owner.dream()
            corrections = [
                note
                for project in box.owner.call("GET", "/m")["results"]
                for note in box.owner.everything(f"/m/{project['name']}")
                if note["supersedes"]
            ]
            disputed = sum(note["needs_review"] for note in corrections)
            print(
                f"After a dream, {disputed} of {len(corrections)} corrections that followed the advice are in review."
            )


if __name__ == "__main__":
    main()
