"""A newsroom whose CMS reads the enriched topic and writes the final one."""

import json
import uuid
from contextlib import asynccontextmanager
from dataclasses import replace

from tests.brokers.driving import read_all
from tests.newsroom import Newsroom, archive, eventually
from wirecoder.brokers.connection import Connection, Topics
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.opening import open_broker
from wirecoder.store import scoreboard


class Site(Newsroom):
    async def enriched(self, message):
        """Send one message, and give what the enriched topic has for it."""
        await self.publish(self.topics.stories, message)
        await self.assignments(1)
        return (await read_all(self.broker, self.topics.enriched))[-1].value

    async def save(self, *stories, headers=()):
        """Publish on the final topic, and give the outcomes once all that follows from them has been learnt."""
        before = self._outcomes()
        values = [json.dumps(each).encode() if isinstance(each, dict) else each for each in stories]
        await self.broker.publish([Outgoing(self.topics.final, b"key", value, headers) for value in values])
        await eventually(lambda: len(self._outcomes()) >= len(before) + len(stories))
        await self.settled()
        after = self._outcomes()
        for outcome in before:
            after.remove(outcome)
        return after

    def _outcomes(self):
        activity = self.service.activity
        samples = [*activity.cms.finals.collect()[0].samples, *activity.dead_letters.collect()[0].samples]
        totals = (each for each in samples if each.name.endswith("_total"))
        return [label for each in totals for label in [*each.labels.values()] * int(each.value)]

    def score(self):
        """The codes that have been counted right, wrong and missed, each as often as it has been."""
        tallies = sorted(self.ask(lambda store: scoreboard.by_code(store.session)).items())
        kinds = ("right", "wrong", "missed")
        return tuple([code for code, tally in tallies for _ in range(getattr(tally, kind))] for kind in kinds)

    def learnt(self, story_id):
        found = self.stored().get(story_id)
        return found and found.codes


@asynccontextmanager
async def open_site(folder, kafka=None, start=True):
    prefix = f"test-{uuid.uuid4().hex[:8]}" if kafka else "test"
    topics = replace(Topics.under(prefix), enriched=f"{prefix}.enriched", final=f"{prefix}.published")
    connection = Connection(folder, kafka, prefix, topics)
    async with open_broker(connection) as broker:
        site = Site(connection, broker)
        try:
            if start:
                await broker.create_topics()
                await site.import_stories(archive())
                await site.start()
            yield site
        finally:
            await site.stop()
