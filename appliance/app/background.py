"""The server's background work, a thread for each task. A task sleeps until something happens or falls due."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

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
from appliance.librarian.trusted.views import write_changed_days, write_last_day
from appliance.nervous import replies
from appliance.nervous.uptime import BEAT_EVERY

LOOK_EVERY = 30.0  # seconds
LONGEST_REST = 3600.0  # for what only time brings about, and because the clock may be set meanwhile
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
            lambda: _make_vectors(library),
            lambda: _keep_house(library),
            lambda: _repeat(library, BEAT_EVERY, lambda: _keep_watch(library)),
        ]
        if library.settings.models.fetch:
            tasks.append(lambda: _fetch_models(library))
        if library.settings.dream.nightly or library.settings.backup.nightly:
            tasks.append(lambda: _repeat(library, LOOK_EVERY, lambda: _work_night(box), at_once=True))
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
            library.activity.stir()
            follower.wake()


def _repeat(library: Library, pause: float, work: Callable[[], float], *, at_once: bool = False) -> None:
    """Work after each pause while things happen. It returns the seconds for which it can wait if nothing does."""
    while not library.closing.wait(0 if at_once else pause):
        seen, at_once = library.activity.count, False
        rest = min(work(), LONGEST_REST)
        if not library.closing.is_set():
            library.activity.wait(seen, rest - pause)


def _make_vectors(library: Library) -> None:
    threads = min(count_cores(), MOST_EMBEDDING_THREADS)
    while not library.closing.is_set():
        with attempting(library, "Embedding"):
            while library.opened.is_set() and not library.closing.is_set():
                if not indexing.embed(library, passages=PASSAGES_A_THREAD * threads, threads=threads):
                    break
        if not library.closing.is_set():
            library.work_waiting.wait()
            library.work_waiting.clear()


def _keep_house(library: Library) -> None:
    collated: datetime | None = None

    def tidy() -> float:
        nonlocal collated
        library.work_waiting.set()
        with attempting(library, "Taking back an unfinished change"):
            changes.take_back_abandoned(library)
        if _is_disk_full(library):  # what room is left is the owner's, and all the rest can wait
            return 0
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
            if collated is None:  # what the last run had not come to
                write_last_day(library, started := library.clock.now())
                collated = started
            collated = write_changed_days(library, since=collated)
        # A failure is tried again, and nothing announces a model that is put in place by hand.
        has_failed = bool(library.troubles.keys() - {"dream", "advisor"})
        return 0 if has_failed or library.models.trouble("embedder") or library.models.standing_in() else LONGEST_REST

    _repeat(library, LOOK_EVERY, tidy)


def _is_disk_full(library: Library) -> bool:
    with attempting(library, "Keeping room in reserve"):
        quotas.keep_reserve(library)
        return reserve.is_full(library.data)
    return False


def _keep_watch(library: Library) -> float:
    """It has a thread of its own, so that no long task delays the news of a missed job or a lapsed lease.

    While a lease is held or a job is due it beats steadily, so that nobody is blamed for a pause of the box's.
    """
    library.uptime.beat()
    for_jobs = for_leases = 0.0
    with attempting(library, "Watching jobs"):
        due = jobs.notice_misses(library)
        for_jobs = (due - library.clock.now()).total_seconds() if due else LONGEST_REST
    with attempting(library, "Watching leases"):
        for_leases = 0 if leases.notice_lapses(library) else LONGEST_REST
    rest = max(min(for_jobs, for_leases), BEAT_EVERY)
    library.uptime.beat(rest)
    return rest


def _tell_the_owner(library: Library) -> None:
    messenger, task = None, webhook.TASK

    def tell() -> float:
        nonlocal messenger
        with attempting(library, task):
            messenger = messenger or webhook.Messenger(library)
            messenger.tell_news(lambda message: webhook.send_patiently(library, message))
            return messenger.reviews_due - library.clock.monotonic()
        library.closing.wait(FETCH_AGAIN_AFTER)
        return 0

    _repeat(library, webhook.LOOK_EVERY, tell, at_once=True)


def _fetch_models(library: Library) -> None:
    """It tries again soon at first: just after a boot, the network or the router may still be coming up."""
    pause = FIRST_FETCH_PAUSE
    while not fetch_missing(library) and not library.closing.wait(pause):
        pause = min(2 * pause, FETCH_AGAIN_AFTER)


def _check_new_notes(box: Box) -> None:
    """A note is left alone for half a round first, in case its author is about to correct it."""
    library, every = box.library, timedelta(minutes=box.library.settings.dream.check_minutes)
    after = library.clock.now() - 2 * every  # what the last run had not come to

    def check_round() -> float:
        nonlocal after
        if not library.opened.is_set():
            return 0
        with attempting(library, "Checking new notes for conflicts"):
            until = library.clock.now() - every / 2
            ids = nearby.list_touched(library.index, after=after, until=until, limit=MOST_CHECKED)
            after = until
            if ids:
                from appliance.dream.day_check import check  # an idle box has no use for the rules

                box.dreamer.between_dreams(OWNER, functools.partial(check, ids=ids)).result()
            if not nearby.list_touched(library.index, after=until, until=library.clock.now(), limit=1):
                return LONGEST_REST
        return 0

    _repeat(library, max(every.total_seconds(), SHORTEST_ROUND), check_round)


def _work_night(box: Box) -> float:
    library = box.library
    with attempting(library, "The nightly dream"):
        if night := dream_schedule.due_night(library):
            if not library.opened.wait(LOOK_EVERY):
                return 0
            if library.settings.backup.nightly:
                with attempting(library, "The nightly backup"):
                    back_up(library, OWNER, nightly=True)
            if library.settings.dream.nightly:
                box.dreamer.start(OWNER)[1].result()
            if not library.closing.is_set():  # a dream that was cut short is owed at the next start
                dream_schedule.mark_dreamt(library, night)
        return (dream_schedule.find_next_start(library) - library.clock.now()).total_seconds()
    return 0
