"""A box with one of everything in it, so that generated requests find records and not only 404s."""

import base64
from datetime import timedelta


def fill(box, scout):
    """Returns the values that exist, by the name of the parameter that takes them."""
    owner = box.owner
    for _ in range(8):  # so that the advisor has something to propose
        scout.call("POST", "/sources/bank", {"ok": False})
        box.clock.advance(timedelta(days=1))
    notes = [scout.write(f"The wiki listens on port {port}.", title="Port", tags=["wiki"]) for port in (80, 81)]
    notes += [scout.write("Backups run nightly.", name="main", triggers=["wiki"]), scout.write("Packed.", task="main")]
    scout.patch(f"/notes/{notes[2]['id']}", json={"body": "Backups run weekly."}, headers={"If-Match": "*"})
    scout.call("PATCH", "/m/ops/tasks/main", {"state": {"boxes": 3}})
    scout.call("POST", "/context", {"what": "instruction", "text": "Mind the wiki.", "project": "ops"})
    scout.call("POST", "/reflect", {"summary": "Moved the wiki.", "project": "ops"})
    scout.call("POST", "/events", {"topic": "main", "to": "scout", "data": {"a": [1]}})
    scout.call("POST", "/events", {"topic": "main", "to": "owner"})
    for method, path, body in (
        ("PUT", "/snapshots/main", {"body": "Half way."}),
        ("PUT", "/drafts/main", {"body": "Dear all"}),
        ("POST", "/sources/main", {"ok": False, "detail": "timed out"}),
        ("POST", "/jobs/main/runs", {"ok": True, "seconds": 3}),
        ("POST", "/leases/main", {}),
    ):
        scout.call(method, path, body)
    file = {"path": "MEMORY.md", "data": base64.b64encode(b"# Home\n\n- Rent is due monthly.\n").decode()}
    imported = scout.call("POST", "/imports", {"files": [file], "project": "ops"})
    dream = owner.dream()
    for state in ("up", "down"):
        scout.write(f"The host is {state}.", title="Host")
    first, *reviews = (review["id"] for review in owner.everything("/reviews"))
    decision = owner.call("POST", "/decisions", {"reviews": [first], "choice": "choose", "keep": "newest"})
    box.agent("spare")
    return {
        "project": ["ops"],
        "name": ["main"],
        "task": ["main"],
        "topic": ["main"],
        "agent": ["scout"],
        "which": ["spare"],
        "q": ["wiki"],
        "date": ["today", "0001-01-01", "9999-12-31"],
        "since": ["2020-01-01", "0001-01-01T00:00:00+23:59"],
        "until": ["9999-12-31", "9999-12-31T23:59:59-23:59"],
        "note_id": [note["id"] for note in notes],
        "import_id": [imported["id"]],
        "dream_id": [dream["id"]],
        "review_id": reviews,
        "proposal_id": [one["id"] for one in owner.everything("/proposals")],
        "decision_id": [decision["id"]],
    }
