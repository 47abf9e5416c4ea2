"""A real Kafka of our own, and an independent client that plays the wire, the editors and the readers."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from benchmarks.corpus import write_lines
from benchmarks.processes import PROJECT, Cost, Process, cost_of, running, scratch_folder, wirecoder
from benchmarks.replica import Replica, serving
from wirecoder import CodedStory, Story
from wirecoder.domain import limits

Message = tuple[str, bytes]
"""A key and a value."""

TRAINING_TOPIC = "archive.training"


@dataclass(frozen=True)
class Lane:
    """One run's topics and groups. Runs may read the same stories, and all replicas learn from one archive."""

    name: str
    stories: str

    @property
    def assignments(self) -> str:
        return f"{self.name}.assignments"

    @property
    def corrections(self) -> str:
        return f"{self.name}.corrections"


class Newsroom:
    def __init__(self, broker: Process, address: str, folder: Path) -> None:
        self._broker, self.address, self.folder = broker, address, folder
        self._client = {"bootstrap.servers": address, "log_level": 3}
        self._admin = AdminClient(self._client)
        self._producer = Producer({**self._client, "compression.type": "lz4", "linger.ms": 0})
        self._names = (f"run-{number}" for number in count())
        self._partitions: dict[str, int] = {}
        self._store = ["--kafka", address, "--data", folder / "data", "--training-topic", TRAINING_TOPIC]

    def import_archive(self, stories: Iterable[CodedStory] | Path) -> Cost:
        file = stories if isinstance(stories, Path) else write_lines(self.folder / "archive.jsonl", stories)
        return cost_of(wirecoder("import", file, *self._store))

    def serving(self, lane: Lane, *options: object) -> AbstractContextManager[Replica]:
        return serving(*self._store, "--prefix", lane.name, "--stories-topic", lane.stories, *options)

    def wire(self, partitions: int, backlog: Iterable[Message] = ()) -> str:
        """A new stories topic."""
        topic = f"{next(self._names)}.stories"
        self._create(topic, partitions)
        for number, message in enumerate(backlog, 1):
            self.send(topic, message)
            if number % 10_000 == 0:
                self._producer.flush()
        self._producer.flush()
        return topic

    def lane(self, wire: str) -> Lane:
        lane = Lane(next(self._names), wire)
        self._create(lane.assignments, self._partitions[wire])
        self._create(lane.corrections, self._partitions[wire])
        return lane

    def _create(self, topic: str, partitions: int) -> None:
        settings = {"message.timestamp.type": "LogAppendTime", "max.message.bytes": str(limits.RECORD_BYTES)}
        self._admin.create_topics([NewTopic(topic, partitions, config=settings)])[topic].result()
        self._partitions[topic] = partitions
        self._broker.wait_until(lambda: self._has_leaders(topic))

    def _has_leaders(self, topic: str) -> bool:
        try:
            self.length(topic)
        except KafkaException:
            # The client would go on believing an answer that it got before the broker had the topic.
            self._admin.list_topics(topic, timeout=30)
            return False
        return True

    def send(self, topic: str, message: Message) -> None:
        self._producer.produce(topic, key=message[0], value=message[1])

    @contextmanager
    def feeding(self, topic: str, messages: Iterable[Message], per_second: float) -> Iterator[list[tuple[str, float]]]:
        """Send at a steady rate until the block ends. Yields a growing list of each key and when it was sent."""
        sent: list[tuple[str, float]] = []
        done = threading.Event()

        def feed() -> None:
            began = time.perf_counter()
            for number, message in enumerate(messages):
                if done.wait(began + number / per_second - time.perf_counter()):
                    return
                sent.append((message[0], time.perf_counter()))
                self.send(topic, message)
                self._producer.poll(0)

        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            yield sent
        finally:
            done.set()
            feeder.join()

    @contextmanager
    def reader(self, topic: str) -> Iterator[Consumer]:
        """Reads what has been committed, from the start. Nothing is fetched before this is called."""
        settings = {
            "group.id": "reader",
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
            "fetch.wait.max.ms": 10,
            "fetch.queue.backoff.ms": 10,
        }
        with closing(Consumer({**self._client, **settings})) as consumer:
            consumer.assign([TopicPartition(topic, number, 0) for number in range(self._partitions[topic])])
            yield consumer

    def length(self, topic: str) -> int:
        """Counts transaction markers and what is not yet committed, but costs the broker next to nothing."""
        partitions = {TopicPartition(topic, number): OffsetSpec.latest() for number in range(self._partitions[topic])}
        return sum(end.result().offset for end in self._admin.list_offsets(partitions).values())


@contextmanager
def open_newsroom() -> Iterator[Newsroom]:
    command = [sys.executable, PROJECT / "deploy" / "local-kafka", "--port", 0]
    with scratch_folder() as folder, running(command, output=subprocess.PIPE) as kafka:
        kafka.stop_watching_memory()
        assert kafka.popen.stdout is not None
        if not (address := kafka.popen.stdout.readline().decode().strip()):
            raise kafka.failure("did not start")
        yield Newsroom(kafka, address, folder)


def as_fields(story: Story, story_id: str) -> dict[str, Any]:
    return {"id": story_id, "headline": story.headline, "body": story.body}


def on_the_wire(stories: Sequence[Story]) -> Iterator[Message]:
    """The stories over and over, without their codes. Each message's id is its number."""
    for number in count():
        yield str(number), msgspec.msgpack.encode(as_fields(stories[number % len(stories)], str(number)))
