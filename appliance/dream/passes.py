"""The passes, in the order in which they run. Each sees what those before it did."""

from collections.abc import Callable
from dataclasses import dataclass

from appliance.core.shift import Shift
from appliance.dream.audit import Verdict
from appliance.dream.duplicates import find_duplicates
from appliance.dream.plan import Plan
from appliance.dream.view import View


def _unexpected(shift: Shift, view: View) -> Verdict:
    return Verdict(False, None, f"This pass has no business to {shift.action} a note.")


@dataclass(frozen=True)
class Pass:
    name: str
    propose: Callable[[View], Plan]
    share: float  # of the time that is left, for proposing; grading and the later passes need the rest
    audit_shift: Callable[[Shift, View], Verdict] = _unexpected  # a check that does not trust the pass


PASSES = (Pass("duplicates", find_duplicates, share=0.4),)
