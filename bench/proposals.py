"""What the advisor proposes for a memory, and how the night model sums it up, each printed beside its sources.

python -m bench.proposals DATA... [--model NAME] [--summaries COUNT [--skip COUNT]] [--rules]

Each DATA is a box's data folder, which is copied and left as it is. Whether a proposal is worth approving is for a
reader to say. The output quotes the memory, so keep it as private as that.
"""

import argparse
import contextlib
import itertools
import shutil
import tempfile
from pathlib import Path
from typing import Any

from appliance.advisor.model_choice import ModelChoice
from appliance.advisor.symptoms.symptom import Lesson
from appliance.dream.models import NightModels
from appliance.dream.summaries import list_sources, word_source
from appliance.index import lookup
from bench.harness import QUIET, RunningBox, scratch_box
from bench.remedies import CASES

NO_NIGHT_MODEL = "flan-t5-base"


def print_proposals(box: RunningBox) -> None:
    """The open ones, after asking until nothing new comes, as so many nights would."""
    while box.owner.call("POST", "/advice")["made"]:
        pass
    for proposal in reversed(box.owner.everything("/proposals", state="open")):
        print(as_markdown(proposal), flush=True)


def as_markdown(proposal: dict[str, Any]) -> str:
    said = [proposal["finding"], f"**Proposed:** {proposal['remedy']}", proposal["replay"], proposal["model_part"]]
    sources = "\n".join(f"- `{cited['id']}` {cited['text']}" for cited in proposal["evidence"])
    return "\n\n".join(filter(None, [f"### {proposal['id']}: {proposal['symptom']}", *said, sources])) + "\n"


def print_summaries(box: RunningBox, count: int, skip: int) -> None:
    with contextlib.closing(NightModels(box.library, 3600)) as models:
        assert models.night
        for source in itertools.islice(list_sources(box.library), skip, skip + count):
            wording = word_source(box.library, models, models.night, source)
            outcome = f"**{wording.title or 'No title'}.** {wording.summary}" if wording else "Dropped by the check."
            print(f"- `{source.record.id}` {' / '.join(source.text.splitlines())}\n  - {outcome}", flush=True)


def print_rules(box: RunningBox) -> None:
    entry = box.owner.write("The cases of the benchmark.")
    source = lookup.get(box.library.index, entry["id"])
    assert source
    with contextlib.closing(NightModels(box.library, 3600)) as models:
        for failure, fix in CASES["wording"]["rules"]:
            rule = ModelChoice(box.library, models).rule(Lesson(failure, source), Lesson(fix, source))
            print(f"- {failure} / {fix}\n  - {rule or 'Dropped by the check.'}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="*", type=Path)
    parser.add_argument("--model", default=NO_NIGHT_MODEL, help="the advisor's model, which must have been pulled")
    parser.add_argument("--summaries", type=int, default=0, help="how many sources of each folder to sum up")
    parser.add_argument("--skip", type=int, default=0, help="how many of the first sources to pass over")
    parser.add_argument("--rules", action="store_true", help="have made-up failures and fixes worded as rules")
    options = parser.parse_args()
    if (options.summaries or options.rules) and options.model == NO_NIGHT_MODEL:
        parser.error("Summaries and rules need a night model. Name one with --model.")
    settings = QUIET.replace("[models]\n", f'[models]\nadvisor = "{options.model}"\n')
    for data in options.data:
        print(f"## {data.name}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copytree(data, Path(folder, "data"), ignore=shutil.ignore_patterns("*.sock"))
            with contextlib.closing(RunningBox(copy, settings)) as box:
                print_proposals(box)
                if options.summaries:
                    print_summaries(box, options.summaries, options.skip)
    if options.rules:
        with scratch_box(settings) as box:
            print_rules(box)


if __name__ == "__main__":
    main()
