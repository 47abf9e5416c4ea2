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
from wirecoder.store.anchors import Anchor, is_same_log
from wirecoder.store.cache import Cache
from wirecoder.store.strays import adopt_strays
from wirecoder.support.database import StaleCache
from wirecoder.support.errors import Unavailable, WirecoderError
from wirecoder.support.progress import Progress, silent

log = logging.getLogger(__name__)

_SILENCE_SECONDS = 60


class LogReplaced(StaleCache):
    """The topic is not the log that the cache was read from, so it lacks facts that it once had."""

    def __init__(self, topic: str) -> None:
        super().__init__(
            f"{topic} has been deleted, cut short or restored from an older copy: the imports, corrections, holds and"
            " kills that it no longer has are lost, unless a backup has them"
        )


class TrainingStore:
    """The training topic and this machine's cache of it. `store_id` is known once it has caught up."""

    def __init__(self, broker: Broker, topic: str, cache: Cache) -> None:
        self.broker = broker
        self.topic = topic
        self.cache = cache
        self.store_id = ""
        self.log_was_replaced = False
        """Whether the cache that was on disk had been read from another log."""
        self._vocabulary = 0, Vocabulary(())
        self._stray_positions: dict[int, int] = {}

    def vocabulary(self) -> Vocabulary:
        """The one in the cache now. Blocks."""
        with self.cache.snapshot() as snapshot:
            if (version := snapshot.vocabulary_version()) != self._vocabulary[0]:
                self._vocabulary = version, snapshot.vocabulary()
        return self._vocabulary[1]

    async def write(self, new: Iterable[facts.Fact]) -> None:
        """Return once the facts are durable. They reach the cache as the topic is followed."""
        if listed := list(new):
            await self.require_format(max(fact.FORMAT for fact in listed))
            await self.broker.publish([facts.as_message(self.topic, fact) for fact in listed])

    async def require_format(self, needed: int) -> None:
        """Stamp the topic with that format if it has an earlier one, which stops the replicas that cannot read it."""
        if needed > 1:
            await self.catch_up()
            if (stamp := await self._stamp()).format < needed:
                await self.write([facts.FormatStamp(stamp.store_id, needed)])

    async def write_heartbeat(self) -> None:
        await self.broker.publish([Outgoing(self.topic, facts.HEARTBEAT_KEY, None)])

    async def end(self) -> int:
        """The position after all that has been written so far."""
        return (await self.broker.end_offsets(self.topic)).get(0, 0)

    async def follow(self) -> AsyncGenerator[Page]:
        """Each page of the topic, once it is in the cache."""
        position = await asyncio.to_thread(self.cache.position)
        async with aclosing(self.broker.follow(self.topic, {0: position, **self._stray_positions})) as pages:
            async for page in pages:
                if page.positions.get(0, 0) < position:
                    await self.check_log()
                position = page.positions.get(0, 0)
                await asyncio.to_thread(self.cache.apply, page.records, position)
                yield page

    async def catch_up(self, progress: Progress = silent) -> None:
        """Read to where the topic now ends."""
        await self._read_to_end(progress)
        if await self.adopt_strays():
            await self._read_to_end(progress)
        self.store_id = (await self._stamp()).store_id

    async def adopt_strays(self) -> int:
        if count := await adopt_strays(self.broker, self.topic, self.cache, self._stray_positions):
            log.warning("copied %d facts from other partitions of %s to partition 0", count, self.topic)
        return count

    async def check_log(self) -> None:
        """Raises `StaleCache` if the cache has been deleted, or was read from another log than the topic now is."""

        def read() -> tuple[int, list[Anchor]]:
            with self.cache.snapshot() as snapshot:
                return snapshot.position, snapshot.anchors()

        if not self.cache.folder.exists():
            raise StaleCache(f"{self.cache.folder} has been deleted")
        if not await is_same_log(self.broker, self.topic, *await asyncio.to_thread(read)):
            raise LogReplaced(self.topic)

    async def _read_to_end(self, progress: Progress) -> None:
        end = await self.end()
        position = await asyncio.to_thread(self.cache.position)
        async with aclosing(self.follow()) as pages:
            while position < end:
                progress("Reading the training store", position, end)
                try:
                    page = await asyncio.wait_for(anext(pages), _SILENCE_SECONDS)
                except TimeoutError:
                    raise Unavailable(f"the broker stopped answering while {self.topic} was read") from None
                position = page.positions.get(0, 0)
                if position < end and not page.records:
                    end = min(end, await self.end())  # The topic may have been made again meanwhile.

    async def _stamp(self) -> facts.FormatStamp:
        """Writes one if there is none, as when a replica wrote the first fact of a topic that was made again."""

        def read() -> facts.FormatStamp | None:
            with self.cache.snapshot() as snapshot:
                return snapshot.stamp()

        while (stamp := await asyncio.to_thread(read)) is None:
            if await self.end() and not await self.broker.fetch(self.topic, 0, [0]):
                raise _not_a_training_topic(self.topic)
            await self.write([_new_stamp()])
            await self._read_to_end(silent)
        return stamp


@asynccontextmanager
async def open_training_store(broker: Broker, connection: Connection) -> AsyncIterator[TrainingStore]:
    """Creates what is missing, and rebuilds a cache that is stale. One that is found stale later is deleted."""
    topic = connection.topics.training
    await broker.create_topics()
    await _check_first_record(broker, topic)
    folder = await asyncio.to_thread(_cache_folder, connection)
    try:
        store = await _open(broker, topic, folder)
    except StaleCache as error:
        log.warning("rebuilding the cache: %s", error)
        shutil.rmtree(folder, ignore_errors=True)
        store = await _open(broker, topic, folder)
        store.log_was_replaced = isinstance(error, LogReplaced)
    with closing(store.cache):
        try:
            yield store
        except StaleCache:
            shutil.rmtree(folder, ignore_errors=True)
            raise


async def _open(broker: Broker, topic: str, folder: Path) -> TrainingStore:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    store = TrainingStore(broker, topic, await asyncio.to_thread(Cache, folder))
    try:
        await store.check_log()
    except BaseException:
        store.cache.close()
        raise
    return store


async def _check_first_record(broker: Broker, topic: str) -> None:
    """Stamps an empty topic, and refuses one that holds something else before anything is written to it."""
    if not (await broker.end_offsets(topic)).get(0):
        await broker.publish([facts.as_message(topic, _new_stamp())])
    elif (first := (await broker.fetch(topic, 0, [0])).get(0)) and not facts.is_training_record(first):
        raise _not_a_training_topic(topic)


def _new_stamp() -> facts.FormatStamp:
    return facts.FormatStamp(uuid.uuid4().hex, facts.FormatStamp.FORMAT)


def _not_a_training_topic(topic: str) -> WirecoderError:
    return WirecoderError(f"{topic} does not begin as a training topic does: name an empty one, or a whole one")


def _cache_folder(connection: Connection) -> Path:
    """Also removes the caches of version 0.1.0, whose names went on with the store's id."""
    folder = connection.data / "cache" / digest(connection.kafka, connection.topics.training)
    for old in folder.parent.glob(f"{folder.name}-*"):
        shutil.rmtree(old, ignore_errors=True)
    return folder


def digest(*parts: object) -> str:
    """A short name for a file, the same whenever the parts are."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
