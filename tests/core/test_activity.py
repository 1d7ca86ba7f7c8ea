import threading

from appliance.core import activity as module
from appliance.core.activity import Activity


def test_night_work_waits_for_a_request_and_no_other_thread_does(monkeypatch):
    monkeypatch.setattr(module, "QUICK", 600)
    activity, order = Activity(), []

    def work():
        with activity.night_work():
            activity.give_way()
            order.append("night")

    night = threading.Thread(target=work)
    with activity.serving():
        night.start()
        night.join(0.1)
        activity.give_way()
        order.append("request")
    night.join()
    assert order == ["request", "night"]


def test_a_request_that_lasts_does_not_hold_night_work_up():
    activity = Activity()
    with activity.serving(), activity.night_work():
        activity.give_way()
        assert activity.count == 1
