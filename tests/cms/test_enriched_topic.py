"""The enriched topic, on both brokers."""

import asyncio
import json

import msgspec

from tests.brokers.driving import read_all
from tests.brokers.outsider import Outsider
from tests.cms.site import open_site
from tests.cms.test_final_topic import COCOA, NORTH, wire
from tests.newsroom import archive
from wirecoder.brokers.interface import Outgoing
from wirecoder.runtime.cms import enricher


async def test_each_story_comes_again_with_its_key_and_headers_and_in_order(tmp_path, address):
    held, kill = wire("held", embargo_until="2999-01-01T00:00:00Z"), b'{ "id": "w", "status": "killed" }'
    values = [json.dumps(wire()).encode(), b"no story", json.dumps(held).encode(), kill, json.dumps(wire()).encode()]
    headers = [("trace", b"\xff1"), ("trace", b"2")]
    async with open_site(tmp_path, address) as site:
        await site.broker.publish([Outgoing(site.topics.stories, b"feed-7", value, headers) for value in values])
        await site.assignments(4)
        records = await read_all(site.broker, site.topics.enriched)
        assert await site.metric("wirecoder_enriched_messages_total", outcome="failed") == 0

    assert [(record.key, list(record.headers)) for record in records] == [(b"feed-7", headers)] * 3
    for record, sent in zip(records, (wire(), held), strict=False):
        story = json.loads(record.value)
        assert {entry["code"] for entry in story.pop("codes")} == {COCOA, NORTH} and story == sent
    assert records[2].value == kill


async def test_a_story_that_cannot_be_enriched_is_passed_on_as_it_came(site, monkeypatch):
    monkeypatch.setattr(enricher, "enriched", lambda *_: 1 / 0)
    assert json.loads(await site.enriched(wire())) == wire()


async def test_a_story_too_large_for_the_topic_stops_no_other(tmp_path, kafka):
    outsider, limit = Outsider(kafka), 10_000
    room = limit - limit // 128 - 128

    def of_size(story_id, size):
        return wire(story_id, pad="x" * (size - len(msgspec.json.encode(wire(story_id, pad="")))))

    async with open_site(tmp_path, kafka, start=False) as site:
        await asyncio.to_thread(outsider.create, site.topics.enriched, max_message_bytes=str(limit))
        await site.import_stories(archive())
        await site.start()
        await site.code(of_size("tight", room - 50), of_size("huge", 2 * limit), wire("small"))
        passed = {each.key: json.loads(each.value) for each in await read_all(site.broker, site.topics.enriched)}
        assert {key: "codes" in story for key, story in passed.items()} == {b"tight": False, b"small": True}
        assert [(letter.key, letter.reason) for letter in await site.dead_letters()] == [("huge", "too_large")]
