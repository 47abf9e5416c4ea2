"""The training store: its topic, and the cache that belongs to that topic and follows it."""

import asyncio
import hashlib
import logging
import shutil
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager, closing
from pathlib import Path

from wirecoder.brokers.connection import Connection
from wirecoder.brokers.interface import Broker, Outgoing, Page
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import facts
from wirecoder.store.cache import Cache
from wirecoder.support.database import StaleCache
from wirecoder.support.errors import Unavailable, WirecoderError
from wirecoder.support.progress import Progress, silent

log = logging.getLogger(__name__)

_SILENCE_SECONDS = 60


class TrainingStore:
    """The training topic together with the local copy of it."""

    def __init__(self, broker: Broker, topic: str, store_id: str, cache: Cache) -> None:
        self.broker = broker
        self.topic = topic
        self.store_id = store_id
        self.cache = cache
        self._vocabulary = 0, Vocabulary(())

    def vocabulary(self) -> Vocabulary:
        """The one in the cache now. Blocks."""
        with self.cache.snapshot() as snapshot:
            if (version := snapshot.vocabulary_version()) != self._vocabulary[0]:
                self._vocabulary = version, snapshot.vocabulary()
        return self._vocabulary[1]

    async def write(self, new: Iterable[facts.Fact]) -> None:
        """Return once the facts are durable. They reach the cache as the topic is followed."""
        if messages := [facts.as_message(self.topic, fact) for fact in new]:
            await self.broker.publish(messages)

    async def write_heartbeat(self) -> None:
        await self.broker.publish([Outgoing(self.topic, facts.HEARTBEAT_KEY, None)])

    async def end(self) -> int:
        """The position after all that has been written so far."""
        return (await self.broker.end_offsets(self.topic)).get(0, 0)

    async def follow(self) -> AsyncGenerator[Page]:
        """Each page of the topic, once it is in the cache."""
        position = await asyncio.to_thread(self.cache.position)
        async with aclosing(self.broker.follow(self.topic, {0: position})) as pages:
            async for page in pages:
                await asyncio.to_thread(self.cache.apply, page.records, page.positions.get(0, 0))
                yield page

    async def catch_up(self, progress: Progress = silent) -> None:
        """Read to where the topic now ends."""
        end = await self.end()
        position = await asyncio.to_thread(self.cache.position)
        async with aclosing(self.follow()) as pages:
            while position < end:
                progress("Reading the training store", position, end)
                try:
                    position = (await asyncio.wait_for(anext(pages), _SILENCE_SECONDS)).positions.get(0, 0)
                except TimeoutError:
                    raise Unavailable(f"the broker stopped answering while {self.topic} was read") from None

    async def check(self) -> None:
        """Raises `StaleCache` if the topic has been made again, or the cache deleted."""
        if await _store_id(self.broker, self.topic) != self.store_id:
            raise StaleCache(f"{self.topic} has been made again")
        if not self.cache.folder.exists():
            raise StaleCache(f"{self.cache.folder} has been deleted")


@asynccontextmanager
async def open_training_store(broker: Broker, connection: Connection) -> AsyncIterator[TrainingStore]:
    """Creates what is missing, and rebuilds a cache that cannot be opened. One found stale later is deleted."""
    topic = connection.topics.training
    await broker.create_topics()
    while (store_id := await _store_id(broker, topic)) is None:
        await broker.publish([facts.as_message(topic, facts.FormatStamp(uuid.uuid4().hex, facts.FORMAT))])

    folder = _cache_folder(connection, store_id)
    with closing(await asyncio.to_thread(_open_cache, folder)) as cache:
        try:
            yield TrainingStore(broker, topic, store_id, cache)
        except StaleCache:
            shutil.rmtree(folder, ignore_errors=True)
            raise


async def _store_id(broker: Broker, topic: str) -> str | None:
    if not (await broker.end_offsets(topic)).get(0):
        return None
    first = (await broker.fetch(topic, 0, [0])).get(0)
    if first is None or not (first.key or b"").startswith(b"stamp/"):
        raise WirecoderError(f"{topic} does not begin as a training topic does: name an empty one, or a whole one")
    stamp = facts.decode(first.value)
    if not isinstance(stamp, facts.FormatStamp) or stamp.format != facts.FORMAT:
        raise WirecoderError(f"{topic} was written by a later wirecoder: this one reads format {facts.FORMAT}")
    return stamp.store_id


def _cache_folder(connection: Connection, store_id: str) -> Path:
    """Also removes the copies of earlier topics of the same name."""
    cache = connection.data / "cache"
    folder = cache / f"{digest(connection.kafka, connection.topics.training)}-{digest(store_id)}"
    for other in cache.glob(f"{folder.name.partition('-')[0]}-*"):
        if other != folder:
            shutil.rmtree(other, ignore_errors=True)
    return folder


def _open_cache(folder: Path) -> Cache:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        cache = Cache(folder)
        cache.position()
    except StaleCache as error:
        log.warning("rebuilding the cache: %s", error)
        shutil.rmtree(folder)
        folder.mkdir(mode=0o700)
        return Cache(folder)
    return cache


def digest(*parts: object) -> str:
    """A short name for a file, the same whenever the parts are."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
