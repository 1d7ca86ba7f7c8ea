"""The templates, and what they may call."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from appliance.librarian.library import Library
from appliance.web.console.assets import asset_url


def create_templates(library: Library) -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"asset": asset_url}
    return templates
