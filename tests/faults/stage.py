"""Replicas on a real Kafka under load, fed and watched by a client that shares no code with them."""

import itertools
import json
import random
import threading
import time
import uuid
from contextlib import ExitStack, contextmanager

from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from tests.brokers.outsider import Outsider, wait_until
from tests.commands import json_lines, wirecoder
from tests.faults.replica import Replica
from tests.faults.traffic import Results, Script, check_stores
from tests.newsroom import archive
from wirecoder.brokers.connection import Topics

RESUME_SECONDS = 60
"""The promise: this long after a fault has ended, every partition of stories and of corrections is moving again."""

SESSION_SECONDS = 3

_TICK_SECONDS, _STORIES_A_TICK = 0.2, 24

# By default librdkafka waits a minute for a frozen broker, which would use up RESUME_SECONDS by itself.
_CLIENT_SETTINGS = {"topic_metadata_refresh_interval_ms": 1000, "socket_timeout_ms": 15_000}


class Stage:
    def __init__(self, folder, address, seed, cluster=None, replicas=3):
        self.folder, self.cluster, self.chance = folder, cluster, random.Random(seed)
        self.prefix = f"faults-{uuid.uuid4().hex[:8]}"
        self.topics, self.outsider = Topics.under(self.prefix), Outsider(address)
        self._address, self._numbers = address, itertools.count()
        options = ["--kafka", address, "--prefix", self.prefix]
        serving = ["--session-timeout", str(SESSION_SECONDS), "--refit-every", "5m"]
        self.replicas = [Replica(folder / f"replica-{n}", options, *serving) for n in range(replicas)]
        self.operator = self.bystander(self.prefix)
        self.script, self.results = Script(seed), Results(self.topics)
        self.story_partitions, self._waits = 6, []
        self.sent, self._awaited, self._failures = {}, [], []
        self._unplaced, self._flooded, self.corrections_sent = set(), None, []
        self._producer = self.outsider.producer(**_CLIENT_SETTINGS)
        self._feeding, self._over = threading.RLock(), threading.Event()

    @contextmanager
    def running(self):
        wirecoder("import", "-", *self.replicas[0].options, given=json_lines(archive()))
        self.compact_eagerly()
        with ExitStack() as stack:
            for replica in self.replicas:
                stack.callback(replica.kill)
                replica.start()
                replica.wait_until_ready()
            for task in (self._feed, self._watch):
                thread = threading.Thread(target=task)
                thread.start()
                stack.callback(thread.join)
                stack.callback(self._over.set)
            self.wait_for_work()
            yield self

    def compact_eagerly(self):
        self.outsider.alter(self.topics.training, segment_ms=10_000, min_cleanable_dirty_ratio=0.01)

    def bystander(self, prefix):
        """An empty data folder from which to run commands."""
        return Replica(self.folder / f"bystander-{self.new_id()}", ["--kafka", self._address, "--prefix", prefix])

    def new_id(self):
        return f"own-{next(self._numbers)}"

    def feed_paused(self):
        return self._feeding

    def _feed(self):
        while not self._over.wait(_TICK_SECONDS):
            with self._feeding:
                self._send_stories(_STORIES_A_TICK)
                for key, value in self.script.next_corrections():
                    self._send_correction(key, value)
                self._producer.poll(0)

    def _send_stories(self, count):
        partitions = [partition for partition in range(self.story_partitions) if partition != self._flooded]
        for n in range(count):
            key, value = self.script.next_story()
            self._send_message(key, value, partitions[n % len(partitions)])

    def _send_message(self, key, value, partition):
        self._producer.produce(self.topics.stories, value, key, partition, on_delivery=self._delivered)

    def _send_correction(self, key, value):
        self.corrections_sent.append((key, value))
        self._producer.produce(self.topics.corrections, value, key)

    def send_story(self, story):
        with self._feeding:
            self._send_message(story["id"].encode(), json.dumps(story).encode(), 0)

    def kill_story(self, story_id):
        self.script.killed.add(story_id)
        self.send_story({"id": story_id, "status": "canceled"})

    def kill_archived_story(self):
        self.kill_story(self.chance.choice([each["id"] for each in archive() if each["id"] not in self.script.killed]))

    def correct(self, story_id, **fields):
        with self._feeding:
            self._send_correction(*self.script.correction(story_id, **fields))

    def resend_corrections(self, first):
        with self._feeding:
            for key, value in self.corrections_sent[first:]:
                self._producer.produce(self.topics.corrections, value, key)

    @contextmanager
    def flooded(self, partition, count):
        """Sends so many bad messages, and gives their sources. Until the block ends, the partition gets no other."""
        with self._feeding:
            self.wait_for_work()
            self._flooded = partition
            for _ in range(count):
                self._send_message(f"bad-{self.new_id()}".encode(), b'{"slug": "no id"}', partition)
            assert not self._producer.flush(RESUME_SECONDS), "Kafka refused the flood"
            flood, self._awaited = self._awaited, []
        yield flood
        with self._feeding:
            self._flooded = None
            self._awaited += flood

    def _delivered(self, error, message):
        if error:
            self._failures.append(error)
        elif message.offset() is None:
            # When a resent batch proves to be stored already, the client is not always told where.
            self._unplaced.add((message.topic(), message.key()))
        else:
            source = message.topic(), message.partition(), message.offset()
            self.sent[source] = message.key()
            self._awaited.append(source)

    def _watch(self):
        consumer = self.outsider.consumer(**_CLIENT_SETTINGS, fetch_error_backoff_ms=100)
        outputs = (self.topics.assignments, self.topics.dead_letters)
        consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for topic in outputs for n in range(6)])
        while not self._over.is_set():
            for message in consumer.consume(1000, 0.1):
                if not message.error():
                    note(self.results, message)
        consumer.close()

    def widen(self):
        self.outsider.widen(self.topics.stories, wider := self.story_partitions + 1)
        topic = self.topics.stories
        wait_until(lambda: len(self._producer.list_topics(topic).topics[topic].partitions) == wider, "the feed")
        self.story_partitions = wider

    def oldest_uncorrected(self):
        """The source and id of a story that was coded, and of which nothing has been said since."""
        with self._feeding:
            self.wait_for_work()
            corrected = self.script.final_codes.keys() | self.script.textless
            stories = ((source, key.decode()) for source, key in self.sent.items() if key.startswith(b"w-"))
            return min(each for each in stories if each[1] not in corrected)

    def correct_late(self, story_id, carried):
        with self._feeding:
            self._send_correction(*self.script.late_correction(story_id, carried))

    def wait_for_work(self):
        """Send something to every partition, and wait until all that was sent so far has a result."""
        began = time.monotonic()
        with self._feeding:
            self._send_stories(_STORIES_A_TICK)
            # A bad correction is one whose handling shows from outside, as a dead letter.
            for partition in range(6):
                self._producer.produce(self.topics.corrections, b"?", b"bad-", partition, on_delivery=self._delivered)
            unsent = self._producer.flush(RESUME_SECONDS)
            assert not unsent and not self._failures, f"the feed has {unsent} unsent, and failures {self._failures}"
            awaited, self._awaited = self._awaited, []
        while awaited := [source for source in awaited if source not in self.results.counts]:
            late = time.monotonic() - began > RESUME_SECONDS
            assert not late, f"{len(awaited)} lost or stuck, first {awaited[0]}; open: {self._open_transactions()}"
            time.sleep(0.05)
        self.results.check_so_far()
        self._waits.append(time.monotonic() - began)

    def suffer(self, fault):
        """Returns the longest wait for work, during the fault or after it."""
        self._waits.clear()
        fault(self)
        self.wait_for_work()
        for replica in self.replicas:
            replica.check_alive()
        return max(self._waits)

    def aborted(self):
        """How many assignments were written and never committed."""
        written = self.outsider.read(self.topics.assignments, "read_uncommitted")
        self.wait_for_work()
        committed = {(each.partition(), each.offset()) for each in self.outsider.read(self.topics.assignments)}
        return sum((each.partition(), each.offset()) not in committed for each in written)

    def _open_transactions(self):
        return self.outsider.open_transactions(self.topics.assignments, self.topics.dead_letters, "__consumer_offsets")

    def check_stores(self):
        """With the feed paused, check that every correction and kill so far is in the store."""
        with self._feeding:
            for replica in self.replicas:
                replica.wait_until_ready()
            self.wait_for_work()
            check_stores(self.replicas, self.script, [self.operator])

    def check_everything(self):
        """With the feed paused, read every result afresh and compare the replicas' stores."""
        with self._feeding:
            self.wait_for_work()
            wait_until(lambda: not self._open_transactions(), "every transaction to end")
            afresh = Results(self.topics)
            for message in self.outsider.read(self.topics.assignments) + self.outsider.read(self.topics.dead_letters):
                note(afresh, message)
            for topic in {topic for topic, _ in self._unplaced}:
                for message in self.outsider.read(topic):
                    if (topic, message.key()) in self._unplaced:
                        self.sent[topic, message.partition(), message.offset()] = message.key()
            afresh.check_against(self.sent)
            check_stores(self.replicas, self.script, [*self.replicas, self.bystander(self.prefix)])


def note(results, message):
    results.add(message.topic(), message.partition(), message.key(), message.value(), message.headers())
