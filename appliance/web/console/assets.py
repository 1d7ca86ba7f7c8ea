"""The stylesheets, the scripts and the icon."""

import functools
from importlib import resources

from litestar import Response, get
from litestar.exceptions import NotFoundException

from appliance.core.files import digest
from appliance.web.console import ROOT
from appliance.web.console.guard import OPEN
from appliance.web.console.visit import Segment

TYPES = {
    "console.css": "text/css",
    "console.js": "text/javascript",
    "forms.css": "text/css",
    "forms.js": "text/javascript",
    "move_in.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


def asset_url(name: str) -> str:
    """It changes with the content, so a browser may keep what it has fetched."""
    return f"{ROOT}/static/{name}?v={digest(_content(name))[:8]}"


@get("/static/{name:str}", sync_to_thread=False, opt={OPEN: True})
def asset(name: Segment) -> Response[bytes]:
    if name not in TYPES:
        raise NotFoundException
    return Response(_content(name), media_type=TYPES[name], headers={"Cache-Control": "max-age=31536000, immutable"})


@functools.cache
def _content(name: str) -> bytes:
    return resources.files(__package__).joinpath("static", name).read_bytes()


HANDLERS = [asset]
