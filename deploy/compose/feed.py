"""Imports the sample archive, then plays the wire and the editors until it is stopped.

The sample stories go round and round under new ids, so the quality figures say nothing about real news.
"""

import argparse
import asyncio
import itertools
import uuid
from contextlib import aclosing
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from wirecoder.brokers.assignments import read_assignment
from wirecoder.brokers.connection import Connection, Topics
from wirecoder.brokers.interface import Broker, Outgoing
from wirecoder.brokers.opening import open_broker
from wirecoder.domain.messages import Correction
from wirecoder.formats.archive import read_archive
from wirecoder.store.importing import CheckedArchive, import_archive
from wirecoder.store.training_store import open_training_store
from wirecoder.support.tasks import all_of

SAMPLE = Path(str(files("wirecoder.demo") / "sample"))
WIRE = {story.id: story for story in read_archive([SAMPLE / "wire.jsonl"])}


async def send_stories(broker: Broker, topics: Topics, pause: float) -> None:
    for story in itertools.cycle(WIRE.values()):
        copy = {"id": f"{story.id}.{uuid.uuid4().hex[:8]}", "headline": story.headline, "body": story.body}
        await broker.publish([Outgoing(topics.stories, copy["id"].encode(), msgspec.json.encode(copy))])
        await asyncio.sleep(pause)


async def play_editors(broker: Broker, topics: Topics, start: dict[int, int]) -> None:
    """Answer the audit and leave the rest, so that the desk has stories for a visitor to judge."""
    async with aclosing(broker.follow(topics.assignments, start)) as pages:
        async for page in pages:
            for assignment in filter(None, map(read_assignment, page.records)):
                story = WIRE.get(assignment.story_id.partition(".")[0])
                if story and assignment.review == "audit":
                    answer = Correction(story_id=assignment.story_id, codes=story.codes, editor="demo-desk")
                    key, value = answer.story_id.encode(), msgspec.json.encode(answer)
                    await broker.publish([Outgoing(topics.corrections, key, value)])


async def feed(connection: Connection, pause: float) -> None:
    topics = connection.topics
    async with open_broker(connection) as broker:
        async with open_training_store(broker, connection) as store:
            await store.catch_up()
            with CheckedArchive(read_archive([SAMPLE / "archive.jsonl"])) as archive:
                await import_archive(store, archive)
        start = await broker.end_offsets(topics.assignments)
        await all_of(send_stories(broker, topics, pause), play_editors(broker, topics, start))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kafka", metavar="HOST:PORT")
    parser.add_argument("--prefix", default="wirecoder", help="begins the topics' names (default: %(default)s)")
    parser.add_argument("--pause", type=float, default=2, metavar="SECONDS", help="between stories (default: 2)")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        asyncio.run(feed(Connection(Path(folder), given.kafka, given.prefix, Topics.under(given.prefix)), given.pause))


if __name__ == "__main__":
    main()
