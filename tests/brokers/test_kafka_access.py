"""The table of ACLs in docs/kafka.md: that it is enough, and that nothing in it can go."""

import asyncio
import re
import uuid
from contextlib import AsyncExitStack
from dataclasses import astuple, replace
from pathlib import Path

import pytest
from confluent_kafka.admin import AclBinding, NewTopic

from tests.brokers.driving import Echo, Notes, numbered, read_all
from tests.brokers.outsider import finish
from tests.brokers.secured import TRUST, connection_to, login
from tests.newsroom import Newsroom, archive, eventually, story
from wirecoder.brokers.connection import Topics
from wirecoder.brokers.dead_letters import dead_letter, source_of
from wirecoder.brokers.interface import Enriched, Outcome, Subscription
from wirecoder.brokers.opening import open_broker
from wirecoder.classifier.recipe import Recipe
from wirecoder.runtime.loops import calls
from wirecoder.support.errors import BadInput, Unavailable, WirecoderError
from wirecoder.support.tasks import first_of

PAGE = (Path(__file__).parents[2] / "docs/kafka.md").read_text()
LEAST = [
    (kind.replace(" ", "_"), name, operation.lower())
    for kind, name, operations in re.findall(r"(?m)^\| (topic|group|transactional id) \| `(\S+)` \| (.*?) \|", PAGE)
    for operation in operations.split(", ")
]


def prepared(secured, folder, rules, missing=None):
    """A connection whose topics someone else has made, as a user who has only these rules for them."""
    prefix = f"least{uuid.uuid4().hex[:8]}"
    topics = replace(Topics.under(prefix), enriched=f"{prefix}.out", final=f"{prefix}.back")
    bindings = []
    for kind, written, operation in rules:
        name = written.replace("PREFIX", prefix).replace("ENRICHED", topics.enriched).replace("FINAL", topics.final)
        pattern = "prefixed" if name.endswith("*") else "literal"
        bindings.append(AclBinding(kind, name.rstrip("*"), pattern, "User:desk", "*", operation, "allow"))
    finish(secured.admin.create_acls(bindings))
    settings = {topics.training: {"cleanup.policy": "compact"}}
    wanted = [NewTopic(it, 1, config=settings.get(it, {})) for it in astuple(topics) if it != f"{prefix}.{missing}"]
    finish(secured.admin.create_topics(wanted))
    return replace(connection_to(secured, "SASL", TRUST | login("PLAIN")), data=folder, prefix=prefix, topics=topics)


async def whole_loop(secured, connection):
    """Has stories coded and enriched, a bad one refused, and a correction and a final story learnt."""
    topics = connection.topics
    anyone = replace(connection_to(secured, "PLAINTEXT", {}), prefix=connection.prefix, topics=topics)
    async with open_broker(connection) as limited, open_broker(anyone) as free, AsyncExitStack() as stack:
        newsroom = Newsroom(connection, free)
        await newsroom.import_stories(archive(9))
        await newsroom.publish(topics.stories, story("a", "topic/oil"), story("b", "topic/oil"), b"nonsense")
        stack.push_async_callback(newsroom.stop)
        await limited.create_topics()
        await newsroom.start(recipe=Recipe("knn"))
        await newsroom.assignments(2)
        await newsroom.publish(topics.corrections, {"story_id": "a", "add": ["place/north"]})
        await newsroom.publish(topics.final, story("b", "topic/oil") | {"codes": ["place/south"]})
        await eventually(lambda: {"a", "b"} <= newsroom.stored().keys())
        assert len(await read_all(free, topics.enriched)) == 2
        assert len(await newsroom.dead_letters()) == 1


async def test_the_service_works_with_only_these(secured, tmp_path, caplog):
    await whole_loop(secured, prepared(secured, tmp_path, LEAST))
    assert "access rules" not in caplog.text and "lacks DescribeConfigs" in caplog.text


async def first_refusal(secured, connection):
    """Does what a replica does with the broker, on topics that hold a message each, until something is forbidden."""
    topics = connection.topics
    async with open_broker(replace(connection_to(secured, "PLAINTEXT", {}), topics=topics)) as free:
        await free.publish([message for topic in astuple(topics) for message in numbered(topic, [1])])

    async def code(records):
        letter = dead_letter(topics.dead_letters, BadInput("bad"), source_of(records[0]), None, None)
        enriched = [Enriched(topics.enriched, records[0], b"story")]
        return Outcome([Echo(topics).result_of(records[0]), letter], lambda: None, enriched=enriched)

    async def learn(records):
        pass

    async with open_broker(connection) as broker:
        try:
            await broker.publish(numbered(topics.training, [2]))
            for topic in (topics.training, topics.assignments):
                await broker.fetch(topic, 0, [0])
        except Unavailable as error:
            return str(error)
        notes, never, final = Notes(), asyncio.Event(), Subscription(topics.final, connection.final_group)
        await first_of(
            broker.transform(code, notes, never),
            broker.consume(learn, notes, never),
            broker.consume(learn, notes, never, final),
            eventually(lambda: any("access rules" in cause for cause in notes.causes), 40),
        )
        return next(cause for cause in notes.causes if "access rules" in cause)


async def test_each_of_them_is_needed_and_is_missed_by_name(secured, tmp_path):
    connections = [prepared(secured, tmp_path, set(LEAST) - {rule}) for rule in LEAST]
    causes = await asyncio.gather(*(first_refusal(secured, connection) for connection in connections))
    assert len(causes) == 14 and all("Kafka's access rules forbid it" in cause for cause in causes)


async def test_a_topic_that_is_missing_and_may_not_be_created_is_named(secured, tmp_path):
    connection = prepared(secured, tmp_path, LEAST, missing="corrections")
    async with open_broker(connection) as broker:
        with pytest.raises(WirecoderError, match=f"no topic {connection.topics.corrections}, and .* forbid"):
            await broker.create_topics()


@pytest.mark.parametrize(
    ("allowed", "missing", "warning"),
    [
        ([], "calls", "only by their assignment_id"),
        (["read", "write"], "calls", "only by their assignment_id"),
        (["read"], None, "only by their assignment_id"),
        (["write"], None, "still trying"),
    ],
    ids=["unseen", "missing", "unwritable", "unreadable"],
)
async def test_calls_are_answered_and_scored_without_their_topic(
    secured, tmp_path, caplog, monkeypatch, allowed, missing, warning
):
    monkeypatch.setattr(calls, "_PATIENCE_SECONDS", 1)
    rules = [*LEAST, *(("topic", "PREFIX.calls", operation) for operation in allowed)]
    connection = prepared(secured, tmp_path, rules, missing)
    anyone = replace(connection_to(secured, "PLAINTEXT", {}), topics=replace(connection.topics, calls=None))
    async with open_broker(anyone) as free, AsyncExitStack() as stack:
        newsroom = Newsroom(connection, free)
        await newsroom.import_stories(archive(9))
        stack.push_async_callback(newsroom.stop)
        await newsroom.start(recipe=Recipe("knn"))
        for story_id in "ab":
            async with newsroom.http.post("/v1/classify", json=story(story_id, "topic/oil")) as response:
                assert response.status == 200
            await eventually(lambda: warning in caplog.text)
            await newsroom.correct({"story_id": story_id, "codes": ["topic/oil"]})
        assert await newsroom.metric("wirecoder_judged_codes", outcome="right", sample="reviewed", scheme="all") == 2
    assert caplog.text.count(warning) == 1
