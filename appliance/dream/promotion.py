from appliance.core.shift import Shift
from appliance.dream.audit import Verdict
from appliance.dream.plan import Plan
from appliance.dream.view import View


def promote(view: View) -> Plan:
    return Plan()


def audit_shift(shift: Shift, view: View) -> Verdict:
    return Verdict(False, None, "")
