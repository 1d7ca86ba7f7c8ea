"""The owner's word on a problem: that it is fixed, or that it is none.

A problem's id is lost with `nervous.db`, and dreams regroup its mentions. So a decision names the mentions.
"""

from collections import Counter
from collections.abc import Sequence

from appliance.librarian.library import Library
from appliance.nervous.problems import Mention
from appliance.notebook.decisions import Decision

KIND = "problem"


def name_mention(mention: Mention) -> str:
    return f"{mention.entry}:{mention.statement}"


def find_verdict(library: Library, troubles: Sequence[Mention]) -> Decision | None:
    """The latest decision that was about most of the mentions that there were at its time."""
    entries = {one.entry for one in troubles}
    about = {one.id: one for entry in entries for _, one in library.decisions.about(entry, KIND)}
    for decision in sorted(about.values(), key=lambda one: (one.at, one.id), reverse=True):
        named, at = set(decision.questions), decision.at.timestamp()
        is_named = Counter(name_mention(one) in named for one in troubles if one.created <= at)
        if is_named[True] > is_named[False]:
            return decision
    return None
