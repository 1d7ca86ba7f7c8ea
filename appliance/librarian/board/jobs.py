"""Scheduled jobs report their runs here. The box runs none of them; it notices when one is missing."""

import contextlib
from datetime import datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from appliance.core.access import Caller
from appliance.core.dates.durations import parse_seconds
from appliance.core.errors import StorageFailed
from appliance.core.names import new_id
from appliance.librarian.board.access import get_record, list_readable, named_to_read, named_to_write, remove_record
from appliance.librarian.board.schedules import check_seconds, is_on_schedule, next_due
from appliance.librarian.credentials.screen import Detailed, mask_detail
from appliance.librarian.library import Library
from appliance.librarian.notes.fields import check_line
from appliance.librarian.trusted.events import announce
from appliance.nervous.registers import Log, Named, Register

DEFAULT_GRACE = 300.0  # seconds
EARLY = timedelta(seconds=30)  # the job's machine has a clock of its own
FAR = timedelta(days=2)  # a due time that is off by more comes from a wrong clock
KEPT_RUNS = 500


class NewJob(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    schedule: Annotated[str, Meta(description='An interval such as "15m", or a cron expression.')]
    grace: Annotated[str | float | None, Meta(description='How late a report may be: seconds, or "10m".')] = None
    project: str | None = None


class NewRun(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    ok: bool
    seconds: Annotated[float, Meta(ge=0, le=1e9, description="How long it ran.")] | None = None
    detail: str | None = None
    project: str | None = None


class Run(Detailed, frozen=True, kw_only=True):
    """A report, or a due time that passed without one: `excused` when the box was not there to hear it."""

    outcome: Literal["ok", "failed", "missed", "excused"]
    due: datetime | None  # None for a run outside the schedule
    created: datetime
    late: float | None = None  # seconds from `due` to the report
    seconds: float | None = None
    agent: str | None = None
    detail: str | None = None


class Job(Struct, frozen=True, kw_only=True):
    name: str
    project: str | None
    agent: str  # who last declared it, or first reported it
    schedule: str | None = None
    grace: float = DEFAULT_GRACE
    state: Literal["new", "ok", "failed", "missed"] = "new"
    due: datetime | None = None
    last_run: Run | None = None


JOBS = Register("jobs", Job)
RUNS = Log("job_runs", Run, keep=KEPT_RUNS)


def declare_job(library: Library, caller: Caller, name: str, wanted: NewJob) -> Job:
    """Declaring the same schedule again moves no due time, so a job may do it at every start."""
    named = named_to_write(caller, wanted.project, name, "a job")
    schedule = " ".join((check_line(wanted.schedule, "The schedule") or "").split())
    due = next_due(schedule, library.clock.now(), library.clock)
    with library.nervous.transaction():
        old = _job(library, caller, named)
        job = replace(
            old,
            agent=caller.agent,
            schedule=schedule,
            grace=old.grace if wanted.grace is None else check_seconds(wanted.grace, "`grace`"),
            due=old.due if old.schedule == schedule else due,
        )
        JOBS.put(library.nervous, named, job)
    return job


def change_terms(
    library: Library, caller: Caller, name: str, *, project: str | None, schedule: str | None, grace: float | None
) -> Job:
    """For the owner, who does not thereby become the job's agent. None leaves a term as it is; no schedule is ""."""
    caller.require_owner("change a job's terms")
    named = named_to_write(caller, project, name, "a job")
    with library.nervous.transaction():
        job = get_record(library, JOBS, named)
        if schedule is not None and (schedule := " ".join(schedule.split())) != (job.schedule or ""):
            due = next_due(schedule, library.clock.now(), library.clock) if schedule else None
            job = replace(job, schedule=schedule or None, due=due)
        job = job if grace is None else replace(job, grace=check_seconds(grace, "The grace"))
        JOBS.put(library.nervous, named, job)
    return job


def report_run(library: Library, caller: Caller, name: str, report: NewRun) -> Job:
    named, detail = named_to_write(caller, report.project, name, "a job"), mask_detail(report.detail)
    request = caller.request and new_id(caller.request)
    with library.events.transaction():
        if request and RUNS.has_request(library.nervous, named, request):
            return get_record(library, JOBS, named)
        old, now = _with_misses(library, named, _job(library, caller, named)), library.clock.now()
        due = _answered_due(library, named, old, now)
        outcome: Literal["ok", "failed"] = "ok" if report.ok else "failed"
        late = round((now - due).total_seconds(), 3) if due else None
        run = Run(
            outcome=outcome, due=due, created=now, late=late, seconds=report.seconds, agent=caller.agent, detail=detail
        )
        job = replace(old, state=outcome, last_run=run)
        if job.schedule:
            after = now if parse_seconds(job.schedule) else max(now, due or now)
            job = replace(job, due=next_due(job.schedule, after, library.clock))
        RUNS.add(library.nervous, named, run, request=request)
        JOBS.put(library.nervous, named, job)
        if outcome != old.state and (old.state != "new" or not report.ok):
            news, data = "recovered" if report.ok else "failed", {"job": job.name, "agent": run.agent, "detail": detail}
            announce(library, f"job.{news}", f"The job {job.name} has {news}.", data=data, place=named.place)
    return job


def remove_job(library: Library, caller: Caller, name: str, *, project: str | None = None) -> Job:
    return remove_record(library, JOBS, RUNS, named_to_write(caller, project, name, "a job"))


def list_jobs(library: Library, caller: Caller, *, project: str | None = None) -> list[Job]:
    with contextlib.suppress(StorageFailed):  # a full disk stops no reading
        notice_misses(library)
    return [job for _, job in list_readable(library, caller, JOBS, project)]


def list_runs(library: Library, caller: Caller, name: str, *, project: str | None = None, limit: int = 50) -> list[Run]:
    """Newest first."""
    named = named_to_read(caller, project, name, "a job")
    with contextlib.suppress(StorageFailed), library.events.transaction():
        _with_misses(library, named, get_record(library, JOBS, named))
    return RUNS.newest(library.nervous, named, limit)


def notice_misses(library: Library) -> datetime | None:
    """It writes only when a job is overdue. Returns the earliest time at which one is or was due."""
    with library.events.transaction():
        watched = [_with_misses(library, named, job) for named, job in JOBS.all(library.nervous)]
    return min((job.due for job in watched if job.schedule and job.due), default=None)


def _job(library: Library, caller: Caller, named: Named) -> Job:
    return JOBS.get(library.nervous, named) or Job(name=named.name, project=named.place.label, agent=caller.agent)


def _with_misses(library: Library, named: Named, job: Job) -> Job:
    """Record each due time whose grace has run out and move past it, so that no later look counts it again."""
    now, grace = library.clock.now(), timedelta(seconds=job.grace)
    if job.schedule and job.due and job.due - now > FAR and job.due > next_due(job.schedule, now + FAR, library.clock):
        job = replace(job, due=next_due(job.schedule, now, library.clock))  # the clock was ahead, and has been put back
        JOBS.put(library.nervous, named, job)
    if job.schedule and job.due and not is_on_schedule(job.schedule, job.due, library.clock):
        job = replace(job, due=next_due(job.schedule, now, library.clock))
        JOBS.put(library.nervous, named, job)
    if not job.schedule or not job.due or job.due + grace >= now:
        return job
    up_since, due = library.uptime.since_on_the_wall(), job.due
    if due < up_since:
        RUNS.add(library.nervous, named, Run(outcome="excused", due=due, created=now))
        due = _first_due_from(library, job.schedule, due, up_since)
    missed: list[datetime] = []
    while due + grace < now and len(missed) < KEPT_RUNS:
        RUNS.add(library.nervous, named, Run(outcome="missed", due=due, created=now))
        missed.append(due)
        due = next_due(job.schedule, due, library.clock)
    job = replace(job, due=_first_due_from(library, job.schedule, due, now - grace))
    if missed and job.state != "missed":
        job = replace(job, state="missed")
        body = f"The job {job.name} has not reported the run due at {library.clock.local(missed[0]):%Y-%m-%d %H:%M}"
        body += f", nor the {len(missed) - 1} after it." if missed[1:] else "."
        data = {"job": job.name, "agent": job.agent, "due": missed[0], "missed": len(missed)}
        announce(library, "job.missed", body, data=data, place=named.place)
    JOBS.put(library.nervous, named, job)
    return job


def _first_due_from(library: Library, schedule: str, due: datetime, moment: datetime) -> datetime:
    """An interval keeps its beat."""
    if due >= moment:
        return due
    if seconds := parse_seconds(schedule):
        return moment + (due - moment) % timedelta(seconds=seconds)
    return next_due(schedule, moment, library.clock)


def _answered_due(library: Library, named: Named, job: Job, now: datetime) -> datetime | None:
    """The due time that a report answers: the present one, or else one that has just been given up on."""
    if not job.schedule or not job.due:
        return None
    if now >= job.due:
        return job.due
    given_up = [run.due for run in RUNS.newest(library.nervous, named, 1) if run.outcome in ("missed", "excused")]
    if now >= job.due - EARLY or (parse_seconds(job.schedule) and not given_up):
        return job.due
    return given_up[0] if given_up else None
