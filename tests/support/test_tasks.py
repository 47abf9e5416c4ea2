"""Cancelling tasks, signals and backoff."""

import asyncio
import gc
from contextlib import aclosing

import pytest

from wirecoder.support import backoff as backoff_module
from wirecoder.support.backoff import Backoff
from wirecoder.support.errors import Unavailable
from wirecoder.support.tasks import Signal, abandon, cancel_when_set


async def fail():
    raise KeyError("a bug")


async def test_work_that_finishes_before_the_event_gives_its_result_or_its_error():
    assert await cancel_when_set(asyncio.sleep(0, "done"), asyncio.Event()) == "done"
    with pytest.raises(KeyError):
        await cancel_when_set(fail(), asyncio.Event())


async def test_work_is_cancelled_when_the_event_is_set():
    event, cancelled = asyncio.Event(), asyncio.Event()

    async def work():
        event.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    assert await cancel_when_set(work(), event) is None
    await asyncio.wait_for(cancelled.wait(), 10)


@pytest.mark.parametrize("abandoned", [True, False])
async def test_a_failed_task_is_logged_unless_it_was_abandoned(abandoned, caplog):
    task = asyncio.create_task(fail())
    await asyncio.sleep(0)
    if abandoned:
        abandon(task)
    del task
    gc.collect()
    assert ("a bug" in caplog.text) is not abandoned


def test_a_firing_sets_only_the_events_taken_before_it():
    signal = Signal()
    before = signal.next_firing()
    signal.fire()
    assert (before.is_set(), signal.next_firing().is_set()) == (True, False)


async def test_outages_are_reported_and_the_pauses_double_until_a_reset(monkeypatch):
    backoff, causes, pauses = Backoff(1, 5), [], []

    async def note_pause(event, seconds):
        pauses.append(seconds)

    monkeypatch.setattr(backoff_module, "wait_for_event", note_pause)
    for attempt in range(6):
        async with backoff.on_outage(causes.append):
            if attempt != 4:
                raise Unavailable(str(attempt))
            backoff.reset()
    assert (causes, pauses) == (["0", "1", "2", "3", "5"], [1, 2, 4, 5, 1])


async def test_a_pause_is_cut_short_and_a_bug_is_not_retried():
    backoff, stop = Backoff(3600), asyncio.Event()
    async with asyncio.timeout(10), backoff.on_outage(lambda _: stop.set(), stop):
        raise Unavailable("no broker")
    with pytest.raises(KeyError):
        async with backoff.on_outage():
            await fail()


async def test_a_generator_can_be_closed_inside_a_retry_loop():
    async def pages():
        while True:
            async with Backoff().on_outage():
                yield "page"

    async with aclosing(pages()) as generator:
        assert await anext(generator) == "page"
    assert await anext(generator, None) is None
