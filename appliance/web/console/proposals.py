"""The advisor's proposals: deciding them, and showing what an approved one did."""

from dataclasses import dataclass

from litestar import get, post
from litestar.exceptions import NotFoundException

from appliance.advisor import decide
from appliance.advisor.changes import Change, Grace, Mute, Rule, Schedule, Setting, Trigger, span
from appliance.advisor.proposal import Proposal
from appliance.advisor.symptoms.symptom import Evidence
from appliance.core.access import OWNER
from appliance.core.place import place_of_folder
from appliance.web.console.board import path_of
from appliance.web.console.templating import segment
from appliance.web.console.visit import Page, Segment, TheVisit

UNDO_WARNING = "Undo this proposal? It cannot be approved again, and will not be made again."


@dataclass(frozen=True)
class Effect:
    text: str
    link: tuple[str, str]  # the words and the path of the page that shows how things stand now


@get("/proposals", sync_to_thread=True)
def list_proposals(visit: TheVisit) -> Page:
    page = decide.list_proposals(visit.library, OWNER, limit=30, cursor=visit.query("cursor"))
    return visit.page("proposals", page=page, effect_of=describe_effect, locate=_locate, undo_warning=UNDO_WARNING)


@post("/proposals/{proposal:str}/{action:str}", sync_to_thread=True)
def decide_proposal(visit: TheVisit, proposal: Segment, action: Segment) -> Page:
    match action:
        case "approve":
            approved = decide.approve(visit.library, OWNER, proposal)
            effect = describe_effect(approved.change) if approved.change else None
            said = f"Approved and applied. {effect.text}" if effect else "Noted as taken."
            undo = f"/proposals/{approved.id}/undo"
            link = effect.link if effect else None
            return visit.go("/proposals", said, undo=undo, undo_warning=UNDO_WARNING, link=link)
        case "reject":
            decide.reject(visit.library, OWNER, proposal)
            return visit.go("/proposals", "Rejected. It will not be proposed again.")
        case "undo":
            change = decide.undo(visit.library, OWNER, proposal).change
            link = describe_effect(change).link if change else None
            return visit.go("/proposals", "The proposal is undone, and will not be made again.", link=link)
    raise NotFoundException


def describe_effect(change: Change) -> Effect:
    """In the past tense, so that it stays true whatever is changed later."""
    match change:
        case Setting(name, value, was):
            said = f"The setting {name} was changed from {was:g} to {value}."
            return Effect(said, ("See the setting", f"/settings#{name.partition('.')[0]}"))
        case Grace(job, place, seconds, was):
            said = f"The grace of the job {job} was changed from {span(was)} to {span(seconds)}."
            return Effect(said, ("See the job", _path_in("jobs", job, place)))
        case Schedule(job, place, schedule, was):
            said = f'The schedule of the job {job} was changed from "{was}" to "{schedule}".'
            return Effect(said, ("See the job", _path_in("jobs", job, place)))
        case Mute(source, place):
            return Effect(f"The source {source} was muted.", ("See the source", _path_in("sources", source, place)))
        case Trigger(note, word):
            return Effect(f'The trigger "{word}" was added to a note.', ("See the note", f"/notes/{segment(note)}"))
        case Rule(text):
            return Effect(f"This was added to the rules: {text}", ("See the rules", "/rules"))


def _locate(proposal: Proposal, evidence: Evidence) -> str:
    """The page of a cited record."""
    if evidence.kind in ("job", "source"):
        return _path_in(f"{evidence.kind}s", evidence.id, proposal.subject[0])
    return f"/{'dreams' if evidence.kind == 'dream' else 'notes'}/{segment(evidence.id)}"


def _path_in(register: str, name: str, folder: str) -> str:
    place = place_of_folder(folder)
    return path_of(register, name, place.label, place.agent)


HANDLERS = [list_proposals, decide_proposal]
