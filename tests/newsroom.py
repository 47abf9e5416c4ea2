"""A service running inside the test, with the means to send it stories and corrections and to see what it does."""

import asyncio
import inspect
import random
import uuid
from contextlib import AsyncExitStack, aclosing, asynccontextmanager

import aiohttp
import msgspec
from prometheus_client.parser import text_string_to_metric_families

from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.connection import Connection, Topics
from wirecoder.brokers.dead_letter_queue import DeadLetterQueue
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.opening import open_broker
from wirecoder.domain.validation.records import as_coded_story, as_story
from wirecoder.runtime.settings import Settings
from wirecoder.store.importing import CheckedArchive, import_archive
from wirecoder.store.training_store import open_training_store
from wirecoder.support import clock
from wirecoder.web.process import open_service

WORDS = {
    "topic/cocoa": "cocoa beans harvest grinders pods chocolate bags arrivals",
    "topic/oil": "crude barrels refinery pipeline drilling tanker wells petrol",
    "topic/rates": "interest central bank lending inflation bonds discount yields",
    "place/north": "Northport fjord Tundra glacier",
    "place/south": "Southbay lagoon Palmyra reef",
}
FILLER = [f"word{letter}{other}" for letter in "abcdefghijkl" for other in "mnopqrstuvwx"]


def story(story_id, *codes, **fields):
    """A story about these codes, with enough words of its own that it is no copy of another."""
    chance = random.Random(story_id)
    words = [word for code in codes for word in chance.sample(WORDS[code].split(), 4)] * 2 + chance.sample(FILLER, 8)
    chance.shuffle(words)
    return {"id": story_id, "headline": " ".join(words[:3]), "body": " ".join(words), **fields}


def coded(story_id, *codes, **fields):
    return story(story_id, *codes, **fields) | {"codes": list(codes)}


def archive(size=90):
    topics, places = list(WORDS)[:3], list(WORDS)[3:]
    return [coded(f"old-{number}", topics[number % 3], places[number % 2]) for number in range(size)]


def codes_of(assignment, by=None):
    return {code.code for code in assignment.codes if by in (None, code.by)}


def served(service, stories):
    """The assignments that a replica's model gives these stories now. Nothing is published."""
    return service.model.code(list(map(as_story, stories)), reasons=False)


async def eventually(check, seconds=120):
    """What `check` gives once that is true. The wait is long because a first fit compiles the kernels."""
    async with asyncio.timeout(seconds):
        while True:
            result = check()
            if result := await result if inspect.isawaitable(result) else result:
                return result
            await asyncio.sleep(0.02)


class Newsroom:
    def __init__(self, connection, broker):
        self.connection = connection
        self.topics = connection.topics
        self.broker = broker
        self.service = self.address = self.http = None
        self._running = AsyncExitStack()
        self._positions = {}
        self._unread = []

    async def start(self, ready=True, **settings):
        self.service, self.address = await self._running.enter_async_context(
            open_service(Settings(self.connection, port=0, **{"audit_share": 0} | settings))
        )
        self.http = await self._running.enter_async_context(aiohttp.ClientSession(self.address))
        task = asyncio.create_task(self.service.run())
        self._running.push_async_callback(lambda: task)
        self._running.callback(self.service.stop)
        if ready:
            await eventually(lambda: self.service.not_ready is None or task.done())
            assert not task.done(), task.result()

    async def stop(self):
        await self._running.aclose()

    async def import_stories(self, stories):
        async with open_training_store(self.broker, self.connection) as store:
            await store.catch_up()
            with CheckedArchive(map(as_coded_story, stories)) as checked:
                report = await import_archive(store, checked)
        await self.caught_up()
        return report

    async def publish(self, topic, *messages):
        """Dicts go as JSON, keyed by their story; bytes and None go as they are."""
        await self.broker.publish(
            [
                Outgoing(topic, each.get("id", each.get("story_id", "")).encode(), msgspec.json.encode(each))
                if isinstance(each, dict)
                else Outgoing(topic, b"raw", each)
                for each in messages
            ]
        )

    async def code(self, *stories):
        """Send stories with different ids, and give their assignments in the same order."""
        await self.publish(self.topics.stories, *stories)
        by_id = {each.story_id: each for each in await self.assignments(len(stories))}
        return [by_id[each["id"]] for each in stories]

    async def code_one(self, one):
        return (await self.code(one))[0]

    async def assignments(self, count):
        async with (
            asyncio.timeout(120),
            aclosing(self.broker.follow(self.topics.assignments, self._positions)) as pages,
        ):
            while len(self._unread) < count:
                page = await anext(pages)
                self._unread += map(read_assignment, page.records)
                self._positions = page.positions
        taken, self._unread = self._unread[:count], self._unread[count:]
        return taken

    async def correct(self, *corrections):
        """Send new corrections, and wait until the index has them."""
        before = self.ask(lambda store: store.count_corrections())
        await self.publish(self.topics.corrections, *corrections)
        await self.until(lambda store: store.count_corrections() >= before + len(corrections))

    def ask(self, question):
        with self.service.store.cache.snapshot() as snapshot:
            return question(snapshot)

    async def until(self, question):
        await eventually(lambda: self.ask(question))
        await self.caught_up()

    async def until_state(self, story_id, state):
        await self.until(lambda store: store.states([story_id]).get(story_id) == state)

    async def caught_up(self):
        if self.service and self.service.not_ready is None:
            end = (await self.broker.end_offsets(self.topics.training))[0]
            await eventually(lambda: self.service.model.index_version >= end)

    async def settled(self):
        """Wait until the service has written every fact that follows from what has been published."""

        async def is_idle():
            ledger, end = self.service.ledger_loop.ledger, await self.service.store.end()
            published = await self.broker.end_offsets(self.topics.assignments)
            return (
                all(ledger.positions().get(partition, 0) >= offset for partition, offset in published.items())
                and self.service.model.index_version >= end
                and not self.ask(lambda store: store.changed_ids(ledger.reconciled()) or store.due(clock.now()))
                and await self.service.store.end() == end
            )

        await eventually(is_idle)

    def stored(self):
        return self.ask(lambda store: {each.id: each for each in store.coded_stories(clock.now())})

    async def dead_letters(self):
        return await DeadLetterQueue(self.broker, self.topics).letters()

    async def metric(self, name, **labels):
        async with self.http.get("/metrics") as response:
            families = text_string_to_metric_families(await response.text())
        found = [each for family in families for each in family.samples if (each.name, each.labels) == (name, labels)]
        return found[0].value if found else None


@asynccontextmanager
async def open_newsroom(folder, kafka=None, prefix=None):
    prefix = prefix or f"test-{uuid.uuid4().hex[:8]}"
    connection = Connection(folder, kafka, prefix, Topics.under(prefix))
    async with open_broker(connection) as broker:
        await broker.create_topics()
        newsroom = Newsroom(connection, broker)
        try:
            yield newsroom
        finally:
            await newsroom.stop()
