"""What an engineer would build in place of wirecoder: scikit-learn between two topics, exactly once.

Each runs as a process of its own, started by `pipeline`.
"""

import gc
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from confluent_kafka import Consumer, Producer

from benchmarks.bench import WIRE, Bench
from benchmarks.newsroom import Lane
from benchmarks.peers import Linear, Peer
from benchmarks.processes import Process, running
from wirecoder import Story

BY_HAND, QUIX = "confluent-kafka loop + scikit-learn", "Quix Streams + scikit-learn"

BATCH = 4000
BATCH_WAIT_SECONDS = 0.005
# librdkafka's defaults leave a consumer idle for a second whenever its queue has filled.
FETCHING = {"max.partition.fetch.bytes": 8 << 20, "fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 10}
SENDING = {"compression.type": "lz4"}

_decode = msgspec.msgpack.Decoder(Story).decode


def assignments(model: Peer, values: Sequence[bytes]) -> list[bytes]:
    stories = list(map(_decode, values))
    return [
        msgspec.msgpack.encode({"story_id": story.id, "codes": [{"code": c, "confidence": s} for c, s in scored]})
        for story, scored in zip(stories, model.classify(stories), strict=True)
    ]


def by_hand(model: Peer, address: str, lane: Lane) -> None:
    reading = {"group.id": lane.name, "enable.auto.commit": False, "auto.offset.reset": "earliest"}
    consumer = Consumer({"bootstrap.servers": address, "isolation.level": "read_committed", **reading, **FETCHING})
    # A transaction begun just after a commit is told to try again; the default pause for that is 100 ms.
    producer = Producer({"bootstrap.servers": address, "transactional.id": lane.name, "retry.backoff.ms": 5, **SENDING})
    producer.init_transactions()
    consumer.subscribe([lane.stories])
    while True:
        if messages := consumer.consume(BATCH, BATCH_WAIT_SECONDS):
            values = assignments(model, [message.value() for message in messages])
            producer.begin_transaction()
            for message, value in zip(messages, values, strict=True):
                producer.produce(lane.assignments, value, message.key(), message.partition())
            positions = consumer.position(consumer.assignment())
            producer.send_offsets_to_transaction(positions, consumer.consumer_group_metadata())
            producer.commit_transaction()


def quix(model: Peer, address: str, lane: Lane) -> None:
    from quixstreams import Application

    with tempfile.TemporaryDirectory() as state:
        app = Application(
            address,
            consumer_group=lane.name,
            auto_offset_reset="earliest",
            processing_guarantee="exactly-once",
            consumer_extra_config=FETCHING,
            producer_extra_config=SENDING,
            state_dir=state,
        )
        stories = app.dataframe(app.topic(lane.stories, value_deserializer="bytes"))
        coded = stories.apply(lambda value: assignments(model, [value])[0])
        coded.to_topic(app.topic(lane.assignments, value_serializer="bytes"))
        app.run()


@contextmanager
def pipeline(name: str, bench: Bench, address: str, lane: Lane) -> Iterator[Process]:
    bench.peer(Linear, bench.corpus(WIRE))
    shared = [bench.corpora.resolve(), bench.cache.resolve(), bench.scale]
    with running([sys.executable, "-m", __name__, name, *shared, address, lane.name, lane.stories]) as process:
        process.stop_watching_memory()
        yield process


def main(name: str, corpora: str, cache: str, scale: str, address: str, lane: str, stories: str) -> None:
    bench = Bench(Path(corpora), Path(cache), float(scale))
    model = bench.peer(Linear, bench.corpus(WIRE))
    gc.freeze()
    {BY_HAND: by_hand, QUIX: quix}[name](model, address, Lane(lane, stories))


if __name__ == "__main__":
    main(*sys.argv[1:])
