from appliance.dream.plan import Plan
from appliance.dream.view import View


def find_patterns(view: View) -> Plan:
    return Plan()
