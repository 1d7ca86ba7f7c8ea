"""Write pairs of notes, each pair in a project of its own, dream, and count what was merged or flagged."""

import argparse
import csv
import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from appliance.core.settings import Settings
from appliance.dream.view import FEW_FRESH
from appliance.inference import cache
from appliance.inference.catalogue import NIGHT_MODEL, SHRUNK, Model
from appliance.inference.pull import pull
from appliance.measuring.tuning import ROLES
from bench.harness import QUIET, RunningBox, scratch_box

DATA = Path(__file__).parent / "data" / "pairs.jsonl"
HELD_BACK = DATA.with_stem("pairs-3-held-back")  # nothing was fitted to these
_LANGUAGE = re.compile(r"(?:de|es|fr|ja|nl|ru|zh)-")


@dataclass(frozen=True)
class Pair:
    older: str
    newer: str
    label: str
    trap: str = ""  # it begins with the language, unless that is English
    source: str = field(default="", compare=False)  # the file's name

    @property
    def is_english(self) -> bool:
        return not _LANGUAGE.match(self.trap)

    @property
    def richer(self) -> str:
        """Of a pair with the label `adds`."""
        return self.older if self.trap.endswith("a-richer") else self.newer


class Outcome(NamedTuple):
    merged: bool
    lost: bool  # the merge hid a fact
    offered: bool  # the owner's inbox offers to merge the two
    flagged: bool  # the owner's inbox lists the two as a conflict


def read_pairs(path: Path) -> list[Pair]:
    rows = map(json.loads, path.read_text().splitlines())
    return [Pair(row["a"], row["b"], row["label"], row.get("trap", ""), path.stem) for row in rows]


def read_paws(path: Path) -> list[Pair]:
    rows = csv.DictReader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    labels = {"0": "non-paraphrase", "1": "paraphrase"}
    return [Pair(row["sentence1"], row["sentence2"], labels[row["label"]]) for row in rows]


def with_4_bits() -> str:
    lines = ["[models]"]
    for role in ROLES:
        name = getattr(Settings().models, role) + SHRUNK
        if isinstance(model := cache.resolve(role, name), Model):
            pull(model, lambda _: None)
        lines.append(f'{role} = "{name}"')
    return QUIET.replace("[models]", "\n".join(lines))


def dream_over(box: RunningBox, pairs: list[Pair], *, nights: int = 1) -> tuple[list[Outcome], Any]:
    """What became of each pair, as the owner sees it, and the last dream's report."""
    agent = box.agent("writer")
    ids = [[agent.write(text, f"p{n}")["id"] for text in (pair.older, pair.newer)] for n, pair in enumerate(pairs)]
    box.settle()
    *_, report = (box.owner.dream() for _ in range(nights))
    reviews = {(review["kind"], *sorted(review["notes"])) for review in box.owner.everything("/reviews", all=True)}
    outcomes = []
    for pair, both in zip(pairs, ids, strict=True):
        left = [note["body"] for note in map(box.owner.note, set(both)) if note["status"] == "active"]
        is_sound = pair.label in ("same", "paraphrase") or (pair.label == "adds" and left == [pair.richer.strip()])
        offered, flagged = ((kind, *sorted(both)) in reviews for kind in ("merge", "conflict"))
        outcomes.append(Outcome(len(left) < 2, len(left) < 2 and not is_sound, offered, flagged))
    return outcomes, report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=HELD_BACK, help="JSON Lines of a, b, label, trap")
    parser.add_argument("--paws", type=Path, help="a PAWS .tsv file, to use instead")
    parser.add_argument("--limit", type=int, help="only the first pairs")
    parser.add_argument("--q4", action="store_true", help="with the 4-bit judge and grader")
    parser.add_argument(
        "--night-model",
        nargs="?",
        const=NIGHT_MODEL,
        help="with this night model, or the recommended one; pull it first",
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each pair with which a fact was lost")
    options = parser.parse_args()
    pairs = (read_paws(options.paws) if options.paws else read_pairs(options.data))[: options.limit]
    grader = Settings().models.grader + SHRUNK * options.q4  # its name means no night model
    settings = with_4_bits() if options.q4 else QUIET
    settings = settings.replace("[models]", f'[models]\nadvisor = "{options.night_model or grader}"')
    with scratch_box(f"{settings}minutes = 600\nthreads = {options.threads}\n") as box:
        nights = math.ceil(2 * len(pairs) / FEW_FRESH) if options.night_model else 1  # it reads so many notes a night
        outcomes, report = dream_over(box, pairs, nights=nights)

    groups = defaultdict(list)
    for pair, outcome in zip(pairs, outcomes, strict=True):
        groups["English" if pair.is_english else "other languages", pair.label].append(outcome)
        if options.night_model and not pair.is_english:
            groups[f"of those, {pair.trap[:2]}", pair.label].append(outcome)
        groups["together", pair.label].append(outcome)
        if outcome.lost and options.show:
            print(f"LOST: {pair}")
    print(f"{'':32}  pairs  {'merged':>12}  facts lost  offered  {'flagged':>12}")
    for (language, label), group in sorted(groups.items()):
        merged, lost, offered, flagged = map(sum, zip(*group, strict=True))
        print(
            f"{language:16}{label:16}  {len(group):5}  {merged:4} {merged / len(group):7.1%}  {lost:10}  {offered:7}"
            f"  {flagged:4} {flagged / len(group):7.1%}"
        )
    print(f"\n{report['summary']}")
    print(f"Grade {report['grade']}; {report['unreadable']} notes unreadable; {report['seconds']:.0f} s.")


if __name__ == "__main__":
    main()
