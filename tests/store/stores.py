"""Opens a newsroom's training store as a command does, and looks at it as each fact arrives."""

from contextlib import asynccontextmanager, closing
from pathlib import Path
from tempfile import mkdtemp

from wirecoder.brokers.interface import Record
from wirecoder.store.cache import Cache
from wirecoder.store.training_store import open_training_store
from wirecoder.support import clock


class Interrupted(Exception):
    pass


@asynccontextmanager
async def store_of(room):
    async with open_training_store(room.broker, room.connection) as store:
        await store.catch_up()
        yield store


async def ask(room, question):
    async with store_of(room) as store:
        with store.cache.snapshot() as snapshot:
            return question(snapshot)


def shown(snapshot):
    return {story.id: story for story in snapshot.coded_stories(clock.now())}


def reach(room):
    """The options that point a command at this newsroom."""
    connection = room.connection
    return [
        "--data",
        connection.data,
        "--prefix",
        connection.prefix,
        *(["--kafka", connection.kafka] if connection.kafka else []),
    ]


def watch_writes(room, monkeypatch, stop_after=None):
    """The list of the messages that are published from now on. Publishing is cut short after `stop_after` of them."""
    written, publish = [], room.broker.publish

    async def watched(messages):
        allowed = messages if stop_after is None else messages[: stop_after - len(written)]
        await publish(allowed)
        written.extend(allowed)
        if len(allowed) < len(messages):
            raise Interrupted

    monkeypatch.setattr(room.broker, "publish", watched)
    return written


def after_each(messages, question, folder):
    """What a replica would answer after each of these messages."""
    with closing(Cache(Path(mkdtemp(dir=folder)))) as cache:
        for offset, message in enumerate(messages):
            cache.apply([Record(message.topic, 0, offset, clock.now(), message.key, message.value, ())], offset + 1)
            with cache.snapshot() as snapshot:
                yield question(snapshot)
