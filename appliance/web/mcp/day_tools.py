"""Tools for an agent's working day: waking, asking, keeping its desk, working with others, and ending a run."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from appliance.core.access import Caller
from appliance.core.errors import Invalid
from appliance.librarian import board, briefing, claims, context, leases, reference_desk, reflecting, tasks
from appliance.librarian.library import Library
from appliance.web.mcp.note_tools import Time, in_short
from appliance.web.mcp.tool import Result, brief, tool

TASK_NOTES = 20

InProject = Annotated[str, Meta(description="The project that this belongs to.")]


@tool("Get your briefing", read_only=True)
def memory_briefing(
    library: Library,
    caller: Caller,
    *,
    task: Annotated[str, Meta(description="What you are about to do, in words or as a task's name.")] | None = None,
    project: InProject | None = None,
    tokens: Annotated[int, Meta(description="The most that the briefing may cost.")] = briefing.DEFAULT_TOKENS,
) -> Result:
    """Call this first: the rules, what you were doing, your inbox, what is new, and the notes that bear on the task."""
    reply = briefing.brief(library, caller, task=task, project=project, tokens=tokens, markdown_only=True)
    return briefing.as_markdown(reply)


@tool("Ask the reference desk", read_only=True)
def memory_ask(library: Library, caller: Caller, *, question: str, project: InProject | None = None) -> Result:
    """What do we know about this, and has anyone done it? Cites notes, histories and the archive, or says that nothing
    is known."""
    return reference_desk.as_markdown(reference_desk.ask(library, caller, question, project=project))


@tool("Keep your context")
def memory_context(
    library: Library,
    caller: Caller,
    *,
    what: context.What,
    text: str | None = None,
    project: InProject | None = None,
    waiting_on: Annotated[str, Meta(description="Who must act before you can go on.")] | None = None,
    item: Annotated[str, Meta(description="The id of the item that this finishes or answers.")] | None = None,
    expires: Time | None = None,
) -> Result:
    """Record an instruction you got, a task you finished, a decision or an open question, as it happens. Your next
    briefing starts from these."""
    wanted = context.NewItem(what=what, text=text, project=project, waiting_on=waiting_on, item=item, expires=expires)
    return brief(context.record(library, caller, wanted), "id", "removed", "notice")


@tool("End a run")
def memory_reflect(
    library: Library,
    caller: Caller,
    *,
    summary: Annotated[str, Meta(description="What you did, and how it went.")],
    project: InProject | None = None,
    learned: Annotated[tuple[str, ...], Meta(description="Each becomes a note; private without a project.")] = (),
    used: Annotated[tuple[str, ...], Meta(description="Ids of the notes that helped.")] = (),
) -> Result:
    """Call this last: it adds the run to your history, saves what you learned, and credits the notes you used."""
    wanted = reflecting.Reflection(summary=summary, project=project, learned=learned, used=used)
    run = reflecting.reflect(library, caller, wanted)
    learned_notes = [brief(note, "id", "project", "notice") for note in run.learned]
    return {"id": run.entry.id, "learned": learned_notes} | brief(run, "notice")


@tool("Work on a shared task", idempotent=True, destructive=True)
def memory_task(
    library: Library,
    caller: Caller,
    *,
    project: str,
    task: Annotated[str, Meta(description="The task's name.")],
    state: Annotated[dict[str, Any], Meta(description="Fields to merge in; null removes one.")] | None = None,
    etag: Annotated[str, Meta(description="Change the state only if it is still this version.")] | None = None,
    status: Annotated[Literal["open", "closed"], Meta(description="Close the task, or reopen it.")] | None = None,
) -> Result:
    """Read a task's live state and working notes, which all who work on it share; or change the state. Add a note
    with memory_write and `task`."""
    if state is not None or status == "open":
        change = tasks.TaskChange(state=state or {}, reopen=status == "open")
        tasks.update_task(library, caller, project, task, change, if_match=etag)
    if status == "closed":
        tasks.close_task(library, caller, project, task)
    now = tasks.read_task(library, caller, project, task, limit=TASK_NOTES)
    notes = {"state": now.state, "notes": [in_short(note, note.body) for note in now.notes]}
    return brief(now, "status", "updated_by", "etag") | notes | ({"more_notes": True} if now.next else {})


@tool("Post an event")
def memory_post(
    library: Library,
    caller: Caller,
    *,
    topic: Annotated[str, Meta(description="A short name, such as deploy.done.")],
    body: str,
    to: Annotated[str, Meta(description="An agent, whose inbox gets it. Else it goes on the board.")] | None = None,
    project: Annotated[str, Meta(description="Only this project's agents see it.")] | None = None,
) -> Result:
    """Tell the other agents something, or one of them. Events are talk: write the conclusion down as a note."""
    event = board.post_event(library, caller, board.NewEvent(topic=topic, body=body, to=to, project=project))
    return brief(event, "id", "to")


@tool("Read messages", idempotent=True)
def memory_inbox(
    library: Library,
    caller: Caller,
    *,
    ack: Annotated[tuple[int, ...], Meta(description="Ids of messages that you have dealt with.")] = (),
    topic: Annotated[str, Meta(description="Read the board instead: a topic, a prefix*, or *.")] | None = None,
    after: Annotated[int, Meta(ge=0, description="The last `next` of the board; else its newest.")] | None = None,
    limit: Annotated[int, Meta(ge=1, le=100)] = 20,
) -> Result:
    """The messages to you, until you acknowledge them. With `topic` or `after`, the bulletin board."""
    if ack:
        board.acknowledge(library, caller, ack)
    if topic is None and after is None:
        return {"results": [_event(event) for event in board.inbox(library, caller, limit=limit)]}
    page = board.read_events(library, caller, after=after, topic=topic, limit=limit, newest=after is None)
    return {"results": [_event(event) for event in page.results], "next": page.next}


@tool("Claim work or a role")
def memory_claim(
    library: Library,
    caller: Caller,
    *,
    key: Annotated[str, Meta(description="What names the work, such as a message's id; or a lease's name.")],
    project: InProject | None = None,
    lease: Annotated[Literal["take", "release"], Meta(description="Take or renew a lease, or give it up.")]
    | None = None,
    seconds: Annotated[int, Meta(ge=1, le=31 * 86_400, description="The lease's term; at first 60.")] | None = None,
    deputies: Annotated[tuple[str, ...], Meta(max_length=20, description="Who takes over, in order.")] | None = None,
) -> Result:
    """Before work that must be done once: only the first to claim a key gets `won`. With `lease`, hold a role such as
    coordinator for as long as you renew it."""
    if lease is None:
        if seconds or deputies:
            raise Invalid('A claim is for good. For `seconds` and `deputies`, add "lease": "take".')
        claim = claims.claim(library, caller, claims.NewClaim(key=key, project=project))
        return {"won": claim.won} | brief(claim, "agent", "created")
    if lease == "release":
        held = leases.release_lease(library, caller, key, project=project)
    else:
        wanted = leases.LeaseRequest(seconds=seconds, deputies=deputies, project=project)
        held = leases.take_lease(library, caller, key, wanted)
    return {"held": held.held} | brief(held, "holder", "fence", "expires", "deputies")


def _event(event: board.Event) -> dict[str, Any]:
    return brief(event, "id", "topic", "agent", "to", "project", "created", "body", "data")
