"""The server's background work, a thread for each task."""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from appliance.app import dream_schedule
from appliance.app.box import Box
from appliance.app.failures import attempting
from appliance.app.fetch_models import fetch_missing
from appliance.app.hand_edits import Follower
from appliance.core import reserve
from appliance.core.access import OWNER
from appliance.core.cores import count_cores
from appliance.exchange.backup.take_and_restore import back_up
from appliance.index import nearby
from appliance.librarian.admin import quotas, webhook
from appliance.librarian.board import jobs, leases
from appliance.librarian.library import Library
from appliance.librarian.trusted import changes, indexing
from appliance.librarian.trusted.events import roll_old_events
from appliance.librarian.trusted.views import write_changed_days
from appliance.nervous import replies
from appliance.nervous.uptime import BEAT_EVERY

LOOK_EVERY = 30.0  # seconds
FIRST_FETCH_PAUSE, FETCH_AGAIN_AFTER = 15.0, 600.0
SHORTEST_ROUND = 1.0
MOST_EMBEDDING_THREADS = 4
PASSAGES_A_THREAD = 48  # for each commit to the index
MOST_CHECKED = 500  # new notes in a round; the night takes the rest


@contextlib.contextmanager
def run_in_background(box: Box) -> Iterator[None]:
    library = box.library
    with contextlib.ExitStack() as stack:
        follower = stack.enter_context(contextlib.closing(Follower(box)))
        library.uptime.start_over()
        library.uptime.beat()
        tasks: list[Callable[[], None]] = [
            follower.follow,
            lambda: _keep_house(library),
            lambda: _keep_watch(library),
        ]
        if library.settings.models.fetch:
            tasks.append(lambda: _fetch_models(library))
        if library.settings.dream.nightly or library.settings.backup.nightly:
            tasks.append(lambda: _work_nights(box))
        if library.settings.webhook.url:
            tasks.append(lambda: _tell_the_owner(library))
        else:
            with attempting(library, webhook.TASK):
                webhook.forget(library)
        if library.settings.dream.check_minutes:
            tasks.append(lambda: _check_new_notes(box))
        for task in tasks:
            thread = threading.Thread(target=task)
            thread.start()
            stack.callback(thread.join)
        try:
            yield
        finally:
            library.closing.set()
            library.work_waiting.set()
            follower.wake()


def _keep_house(library: Library) -> None:
    saved, collated = time.monotonic(), library.clock.now() - timedelta(days=1)
    while not library.closing.is_set():
        with attempting(library, "Embedding"):
            _embed_backlog(library)
        if time.monotonic() - saved >= LOOK_EVERY:
            saved = time.monotonic()
            with attempting(library, "Taking back an unfinished change"):
                changes.take_back_abandoned(library)
            if not _is_disk_full(library):  # what room is left is the owner's, and all of this can wait
                with attempting(library, "Saving use counts"):
                    library.uses.save()
                with attempting(library, "Saving presence"):
                    library.presence.save()
                with attempting(library, "Saving what keys have stored"):
                    replies.expire(library.nervous, library.usage, library.clock.now())
                    library.usage.save()
                with attempting(library, "Rolling old events"):
                    roll_old_events(library)
                with attempting(library, "Writing the daily note"):
                    collated = write_changed_days(library, since=collated)
        library.work_waiting.wait(LOOK_EVERY)
        library.work_waiting.clear()


def _embed_backlog(library: Library) -> None:
    """One core is left to the agents."""
    threads = max(1, min(count_cores() - 1, MOST_EMBEDDING_THREADS))
    while library.opened.is_set() and not library.closing.is_set():
        if not indexing.embed(library, passages=PASSAGES_A_THREAD * threads, threads=threads):
            return


def _is_disk_full(library: Library) -> bool:
    with attempting(library, "Keeping room in reserve"):
        quotas.keep_reserve(library)
        return reserve.is_full(library.data)
    return False


def _keep_watch(library: Library) -> None:
    """It has a thread of its own, so that no long task delays the news of a missed job or a lapsed lease."""
    while not library.closing.wait(BEAT_EVERY):
        library.uptime.beat()
        with attempting(library, "Watching jobs"):
            jobs.notice_misses(library)
        with attempting(library, "Watching leases"):
            leases.notice_lapses(library)


def _tell_the_owner(library: Library) -> None:
    messenger, task = None, webhook.TASK
    while True:
        with attempting(library, task):
            messenger = messenger or webhook.Messenger(library)
            messenger.tell_news(lambda message: webhook.send_patiently(library, message))
        if library.closing.wait(FETCH_AGAIN_AFTER if task in library.troubles else webhook.LOOK_EVERY):
            return


def _fetch_models(library: Library) -> None:
    """It tries again soon at first: just after a boot, the network or the router may still be coming up."""
    pause = FIRST_FETCH_PAUSE
    while not fetch_missing(library) and not library.closing.wait(pause):
        pause = min(2 * pause, FETCH_AGAIN_AFTER)


def _check_new_notes(box: Box) -> None:
    """A note is left alone for half a round first, in case its author is about to correct it."""
    library, every = box.library, timedelta(minutes=box.library.settings.dream.check_minutes)
    after = library.clock.now() - 2 * every  # what the last run had not come to
    while not library.closing.wait(max(every.total_seconds(), SHORTEST_ROUND)):
        if not library.opened.is_set():
            continue
        with attempting(library, "Checking new notes for conflicts"):
            until = library.clock.now() - every / 2
            ids = nearby.list_touched(library.index, after=after, until=until, limit=MOST_CHECKED)
            after = until
            if ids:
                from appliance.dream.day_check import check  # an idle box has no use for the rules

                box.dreamer.between_dreams(OWNER, functools.partial(check, ids=ids)).result()


def _work_nights(box: Box) -> None:
    library = box.library
    while True:
        with attempting(library, "The nightly dream"):
            if (night := dream_schedule.due_night(library)) and library.opened.wait(LOOK_EVERY):
                if library.settings.backup.nightly:
                    with attempting(library, "The nightly backup"):
                        back_up(library, OWNER, nightly=True)
                if library.settings.dream.nightly:
                    box.dreamer.start(OWNER)[1].result()
                if not library.closing.is_set():  # a dream that was cut short is owed at the next start
                    dream_schedule.mark_dreamt(library, night)
        if library.closing.wait(LOOK_EVERY):
            return
