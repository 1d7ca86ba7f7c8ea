"""The owner's route for the memory's topics."""

from litestar import get
from litestar.params import FromQuery

from appliance.librarian import patterns
from appliance.web.door import Cursor, Limit, TheCaller, TheLibrary


@get("/topics", sync_to_thread=True)
def list_topics(
    library: TheLibrary,
    caller: TheCaller,
    project: FromQuery[str | None] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> patterns.TopicPage:
    """Owner. The topics that the last dream found, the largest first, and who contributes to each."""
    return patterns.list_topics(library, caller, project=project, limit=limit, cursor=cursor)
