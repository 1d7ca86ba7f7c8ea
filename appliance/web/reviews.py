"""The owner's routes for reviews."""

from litestar import Router, get

from appliance.librarian import reviews
from appliance.web.door import Cursor, Limit, TheCaller, TheLibrary


@get("/reviews", sync_to_thread=True)
def list_reviews(
    library: TheLibrary, caller: TheCaller, limit: Limit = 50, cursor: Cursor = None
) -> reviews.ReviewPage:
    """Owner. The open reviews."""
    return reviews.list_reviews(library, caller, limit=limit, cursor=cursor)


router = Router("/", tags=["reviews"], route_handlers=[list_reviews])
