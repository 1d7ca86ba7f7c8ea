"""A throw-away memory with a few nights behind it. The notes are scripted; the dreams and the advice are real."""

import tomllib
from datetime import datetime, time, timedelta
from importlib import resources
from pathlib import Path

import msgspec
from msgspec import Struct

from appliance.app.box import Box, open_box
from appliance.core.access import OWNER, Caller
from appliance.core.clock import Clock
from appliance.core.settings import FILE_NAME
from appliance.exchange.backup.take_and_restore import back_up
from appliance.exchange.imports.run import NewImport, SentFile, import_files
from appliance.librarian import rules
from appliance.librarian.admin import keys
from appliance.librarian.admin.password import set_password
from appliance.librarian.agents import context, history, tasks
from appliance.librarian.board import events, jobs, sources
from appliance.librarian.library import Library
from appliance.librarian.notes.write import NewNote, write_note

NIGHTS = 5
SETTINGS = "[models]\nfetch = false\n\n[dream]\nnightly = false\n\n[backup]\nnightly = false\n"


class Script(Struct, frozen=True):
    notes: list[tuple[int, str, str, str]]
    titled: list[tuple[int, str, str, str, str]]
    named: list[tuple[int, str, str, str, str]]
    history: list[tuple[int, str, str, str]]
    events: list[tuple[str, str, str]]
    rules: str
    workspace: dict[str, str]


def furnish(data: Path, password: str) -> None:
    """Live through the script in an empty folder, on a clock that runs up to the present."""
    text = resources.files(__package__).joinpath("demo.toml").read_text("utf-8")
    script, clock = msgspec.convert(tomllib.loads(text), Script), Clock()
    data.mkdir(mode=0o700)
    (data / FILE_NAME).write_text(SETTINGS)
    present = clock.local()
    last_night = clock.placed(datetime.combine((present - timedelta(hours=4)).date(), time(2)))
    first_day = max(ago for ago, *_ in script.history)
    clock.set(last_night - timedelta(days=first_day))
    with open_box(data, "a demo", clock=clock) as box:
        library = box.library
        box.catch_up()
        set_password(library, OWNER, password)
        secrets = {
            name: keys.add_key(library, OWNER, keys.NewKey(agent=name)).key for name in ("scout", "quill", "ledger")
        }
        rules.save_rules(library, OWNER, script.rules, version=rules.read_rules(library, OWNER).version)
        workspace = [SentFile(path, text.encode()) for path, text in script.workspace.items()]
        import_files(
            library, OWNER, NewImport(files=workspace, folder="vault", found=True, agent="scout", project="ops")
        )
        for ago in range(first_day, NIGHTS + 2, -1):
            _go_to(clock, last_night - timedelta(days=ago, hours=-8))
            _work(library, script, ago, {name: Caller(agent=name) for name in secrets})
        _go_to(clock, last_night - timedelta(days=NIGHTS + 2))
        jobs.declare_job(library, Caller(agent="scout"), "wiki-backup", jobs.NewJob(schedule="45 2 * * *"))
        for ago in range(NIGHTS + 2, -1, -1):
            night = last_night - timedelta(days=ago)
            if ago < NIGHTS:
                _dream(box, night)
            _go_to(clock, night + timedelta(minutes=68 + ago))  # late every night, which the advisor will notice
            jobs.report_run(library, Caller(agent="scout"), "wiki-backup", jobs.NewRun(ok=True))
            _go_to(clock, night + timedelta(hours=8) if ago else max(present - timedelta(minutes=40), clock.now()))
            _work(library, script, ago, {name: keys.authenticate(library, secret) for name, secret in secrets.items()})
        _go_to(clock, present)
        _this_morning(library, script, {name: keys.authenticate(library, secrets[name]) for name in ("scout", "quill")})


def _go_to(clock: Clock, moment: datetime) -> None:
    clock.advance(moment - clock.now())


def _dream(box: Box, night: datetime) -> None:
    _go_to(box.library.clock, night)
    box.dreamer.start(OWNER)[1].result()


def _work(library: Library, script: Script, day: int, agents: dict[str, Caller]) -> None:
    written = [(*row[:3], NewNote(name=row[3], body=row[4])) for row in script.named]
    written += [(*row[:3], NewNote(body=row[3])) for row in script.notes]
    written += [(*row[:3], NewNote(title=row[3], body=row[4])) for row in script.titled]
    for ago, agent, project, note in written:
        if ago == day:
            library.clock.advance(timedelta(minutes=47 if day else 4))
            write_note(library, agents[agent], project, note)
    for ago, agent, project, body in script.history:
        if ago == day:
            library.clock.advance(timedelta(minutes=13 if day else 1))
            history.append_entry(library, agents[agent], history.NewEntry(body=body, project=project))
    for name, agent, detail in (("bank-feed", "ledger", "The consent has expired."), ("shop-api", "scout", None)):
        failing = bool(detail) and day <= 1
        report = sources.SourceReport(ok=not failing, detail=detail if failing else None)
        sources.report_source(library, agents[agent], name, report)


def _this_morning(library: Library, script: Script, agents: dict[str, Caller]) -> None:
    scout = agents["scout"]
    instruction = context.NewItem(what="instruction", text="Move everything to the new NAS.", project="ops")
    context.record(library, scout, instruction)
    state = {"step": "copying the wiki", "done": ["photographs", "invoices"], "left": "38 GB"}
    tasks.update_task(library, scout, "ops", "new-nas", tasks.TaskChange(state=state))
    write_note(library, scout, "ops", NewNote(body="The old NAS copies at about 40 MB a second.", task="new-nas"))
    jobs.report_run(library, agents["quill"], "link-check", jobs.NewRun(ok=False, detail="Two links lead nowhere."))
    for agent, topic, body in script.events:
        events.post_event(library, Caller(agent=agent), events.NewEvent(topic=topic, body=body))
    for kind in ("start", "prompt", "turn"):
        library.presence.note_hook(keys.key_id_of(scout) or "", kind, library.clock.now())
    back_up(library, OWNER)
