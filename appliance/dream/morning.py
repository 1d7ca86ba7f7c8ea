"""After an accepted dream: the topics, the whispers, the news of problems and the views."""

import contextlib
from collections.abc import Iterator

from appliance.core.errors import CommonplaceError
from appliance.dream.problems.news import tell_news
from appliance.dream.report import Report
from appliance.dream.topics.survey import Survey
from appliance.dream.topics.whispers import choose_whispers
from appliance.librarian.library import Library
from appliance.librarian.trusted import extracted_lines
from appliance.librarian.trusted.views import write_changed_memory_views, write_last_day
from appliance.nervous.topics import store_topics


def prepare_morning(library: Library, survey: Survey | None, report: Report) -> None:
    """The views need no model, so they are written whatever became of the rest."""
    with _reporting(report):
        if survey:
            store_topics(library.nervous, survey.topics, survey.silences)
        choose_whispers(library, survey.clusters if survey else [])
    with _reporting(report):
        report.findings += filter(None, [extracted_lines.offer_once(library)])
        report.findings += tell_news(library)
    with _reporting(report):
        write_changed_memory_views(library)
    with _reporting(report):
        write_last_day(library, report.started)


@contextlib.contextmanager
def _reporting(report: Report) -> Iterator[None]:
    try:
        yield
    except CommonplaceError as error:
        report.troubles.append(error.detail)
