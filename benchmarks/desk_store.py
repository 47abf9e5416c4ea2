"""The data folder of a newsroom that has been at work for some time: an archive, a week's wire, and corrections."""

import asyncio
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import msgspec

from benchmarks.generate import Generator
from benchmarks.replica import serving
from wirecoder import CodedStory
from wirecoder.brokers.connection import Connection, Topics
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.opening import open_broker
from wirecoder.domain.messages import Correction
from wirecoder.domain.rules.parsing import parse_rules
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.store import cache, ledger, rule_history
from wirecoder.store.facts import Corrected, Judged
from wirecoder.store.importing import CheckedArchive, import_archive
from wirecoder.store.snapshot import vocabulary_fact
from wirecoder.store.training_store import open_training_store
from wirecoder.support import clock
from wirecoder.support.iterables import batched

CODES, WORDS, RULES = 3000, 100, 100
EDITORS = [f"{shift}-{desk}" for shift in ("early", "late", "night") for desk in ("markets", "world", "sport", "home")]
PREFIX = "desk"

JUDGED_SHARE, WIRE_SHARE = 0.1, 0.35
"""Of the archive's size. At 200,000 stories, a week's wire has 10,000 a day."""

JUDGED_ON_WIRE, AUDITED = 0.03, 0.1
"""Shares of the wire's stories, and of the archive's judged ones."""


def options(folder: Path) -> list[object]:
    """Those of `serve`. No refit falls due while requests are timed."""
    return ["--data", folder, "--prefix", PREFIX, "--refit-every", "7d"]


def kept_store(under: Path, generator: Generator, size: int) -> Path:
    """Built unless an earlier run has left it. After a day it is built again, as its wire ages out of the ledger."""
    folder = under / f"desk-{size}-{cache.FORMAT}-{ledger.FORMAT}"
    built = folder / "built"
    if not built.exists() or clock.now() - int(built.read_text()) > clock.DAY:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        _build(folder, generator, size)
        built.write_text(str(clock.now()))
    return folder


def wire(generator: Generator, name: str) -> Iterator[dict[str, Any]]:
    for story in generator.stories(name, WORDS, CODES):
        yield {"id": story.id, "headline": story.headline, "body": story.body}


def _build(folder: Path, generator: Generator, size: int) -> None:
    connection = Connection(folder, None, PREFIX, Topics.under(PREFIX))
    archive = list(islice(generator.stories("archive", WORDS, CODES), size))
    sent = list(islice(wire(generator, "wire"), round(WIRE_SHARE * size)))
    asyncio.run(_fill(connection, archive))
    asyncio.run(_publish(connection, connection.topics.stories, "id", sent))
    chance = Random(0)
    said = [
        {"story_id": story["id"], "add": chance.choice(archive).codes[:1], "editor": chance.choice(EDITORS)}
        for story in chance.sample(sent, round(JUDGED_ON_WIRE * len(sent)))
    ]
    with serving(*options(folder)) as replica:
        replica.process.wait_until(lambda: replica.metric("stories_total") >= len(sent), 1800)
        asyncio.run(_publish(connection, connection.topics.corrections, "story_id", said))
        replica.process.wait_until(lambda: replica.metric("index_stories") >= size + len(said), 1800)


async def _fill(connection: Connection, archive: Sequence[CodedStory]) -> None:
    codes = sorted({code for story in archive for code in story.codes})
    concepts = [Concept(code, (code.replace("/", " ").title(),)) for code in codes]
    rules = "".join(
        f'[[rule]]\nname = "{code}"\nwhen.words = "rule{number}"\nalways = "{code}"\n'
        for number, code in enumerate(codes[:RULES])
    )
    async with open_broker(connection) as broker, open_training_store(broker, connection) as store:
        await store.catch_up()
        await store.write([vocabulary_fact(Vocabulary(concepts)), rule_history.fact_for(parse_rules(rules))])
        await store.catch_up()
        with CheckedArchive(archive) as checked:
            await import_archive(store, checked)
        await store.write(_judgements(archive))


def _judgements(archive: Sequence[CodedStory]) -> Iterator[Corrected]:
    """Spread over 30 days, so they are written as facts. Each removes one code that the model gave, and adds one."""
    chance, now = Random(0), clock.now()
    for offset, story in enumerate(chance.sample(archive, round(JUDGED_SHARE * len(archive)))):
        missed, *given = story.codes
        wrong = sorted(set(chance.choice(archive).codes[:1]).difference(story.codes))
        said = Correction(story_id=story.id, add=[missed], remove=wrong, editor=chance.choice(EDITORS))
        judged = Judged("benchmark", sorted([*given, *wrong]), [], [], chance.random() < AUDITED)
        yield Corrected(story.id, (now - chance.randrange(30 * clock.DAY), 0, offset), said, 1, judged)


async def _publish(connection: Connection, topic: str, key: str, messages: Iterable[dict[str, Any]]) -> None:
    async with open_broker(connection) as broker:
        await broker.create_topics()
        for some in batched(messages, 1000):
            await broker.publish([Outgoing(topic, each[key].encode(), msgspec.json.encode(each)) for each in some])
