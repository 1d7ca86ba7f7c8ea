from appliance.dream.plan import Plan
from appliance.dream.view import View


def find_conflicts(view: View) -> Plan:
    return Plan()
