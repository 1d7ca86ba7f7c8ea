"""Days in the life of a small fleet, on a box whose clock the test moves."""

from datetime import UTC, datetime, timedelta

from bench.harness import QUIET

IN_UTC = '[server]\ntimezone = "UTC"\n' + QUIET
# No model is there to be loaded, so code's own choice stands.
NO_MODEL = IN_UTC.replace("[models]\n", '[models]\nadvisor = "/nowhere/chat.gguf"\n')
START = datetime(2031, 3, 3, tzinfo=UTC)

PUSH_FAILURES = [
    "Pushing the image to the registry failed with 401 unauthorized.",
    "The registry push failed again: 401 unauthorized.",
    "Could not push the image, the registry answered 401 unauthorized. Fixed by running regctl login before the push.",
]


def go_to(box, **since_start):
    """Move the clock as if the box had been up all the while."""
    box.clock.advance(START + timedelta(**since_start) - box.clock.now())


def run_job(box, agent, name, days, *, minutes_late, detail=None):
    for day in days:
        go_to(box, days=day, hours=6, minutes=minutes_late)
        agent.call("POST", f"/jobs/{name}/runs", {"ok": True, "detail": detail})


def late_job(box, agent, name="digest", detail=None):
    go_to(box)
    agent.call("PUT", f"/jobs/{name}", {"schedule": "0 6 * * *"})
    run_job(box, agent, name, range(8), minutes_late=25, detail=detail)


def dead_source(box, agent, name="weather", detail="410 Gone: this API has been shut down.", first_day=0):
    for day in range(first_day, first_day + 8):
        go_to(box, days=day, hours=7)
        agent.call("POST", f"/sources/{name}", {"ok": False, "detail": detail})


def log(box, agent, body, day, **fields):
    go_to(box, days=day, hours=9)
    return agent.call("POST", "/history", {"body": body, **fields})


def keep_failing(box, agents, bodies=PUSH_FAILURES, first_day=0, **fields):
    return [log(box, agents[n % 3], bodies[n % len(bodies)], first_day + n, **fields) for n in range(6)]


def three_agents(box):
    return [box.agent(name) for name in ("ana", "bo", "cy")]


def advise(box):
    return box.owner.call("POST", "/advice")["made"]


def decide(box, proposal, verb):
    return box.owner.call("POST", f"/proposals/{proposal['id']}/{verb}")
