from appliance.dream.night_models import NightModels
from appliance.dream.report import Report
from appliance.librarian.library import Library


def prepare_morning(library: Library, models: NightModels, report: Report) -> None:
    """Whispers and views."""
