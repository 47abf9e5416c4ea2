"""What a newsroom sends during a fault run, and what must come of it."""

import json
import random
from collections import Counter

import msgpack

from tests.brokers.outsider import wait_until
from tests.newsroom import WORDS, story

CODES = sorted(WORDS)
BAD_MESSAGES = [b"{not json", None, b"", b'{"headline": "no id"}', b"\xc1" * 1000]


class Script:
    """Stories with a bad message among every 25, and corrections that are early, repeated or overruled."""

    def __init__(self, seed):
        self._chance = random.Random(seed)
        self._stories = self.corrections = 0
        self._owed = []
        self.final_codes, self.textless, self.killed = {}, set(), set()

    def next_story(self):
        """A key and a value."""
        self._stories += 1
        if self._stories % 25 == 0:
            return b"bad-%d" % self._stories, self._chance.choice(BAD_MESSAGES)
        story_id = self._owed.pop() if self._owed else f"w-{self._stories}"
        self._latest = story_id
        return story_id.encode(), msgpack.packb(story(story_id, *self._chance.sample(CODES, 2)))

    def next_corrections(self):
        """Keys and values. A story that an early one waits for is the next to be sent."""
        kind, story_id = self._chance.choice(["plain", "early", "repeated", "overruled"]), self._latest
        if kind == "early":
            self._owed.append(story_id := f"late-{self.corrections}")
        values = []
        for _ in range(2 if kind == "overruled" else 1):
            self.corrections += 1
            self.final_codes[story_id] = codes = sorted(self._chance.sample(CODES, 2))
            values.append({"story_id": story_id, "codes": codes, "correction_id": f"c-{self.corrections}"})
        return [(story_id.encode(), json.dumps(value).encode()) for value in values * (2 if kind == "repeated" else 1)]

    def correction(self, story_id, **fields):
        self.corrections += 1
        self.final_codes[story_id] = codes = sorted(self._chance.sample(CODES, 2))
        return story_id.encode(), json.dumps({"story_id": story_id, "codes": codes, **fields}).encode()

    def late_correction(self, story_id, carried):
        """For a story that Kafka no longer has."""
        self.corrections += 1
        value = {"story_id": story_id, "codes": sorted(self._chance.sample(CODES, 2))}
        if carried:
            value["story"], self.final_codes[story_id] = story(story_id, *value["codes"]), value["codes"]
        else:
            self.textless.add(story_id)
        return story_id.encode(), json.dumps(value).encode()


class Results:
    """Assignments and dead letters, by the topic, partition and offset of the message that gave rise to each."""

    def __init__(self, topics):
        self._topics = topics
        self._newest = {}
        self.counts, self.keys, self.dead_letters = Counter(), {}, set()
        self.doubled, self.out_of_order = [], []

    def add(self, topic, partition, key, value, headers):
        if topic == self._topics.dead_letters:
            named = {name: text.decode() for name, text in headers}
            source = named["wirecoder.topic"], int(named["wirecoder.partition"]), int(named["wirecoder.offset"])
            self.dead_letters.add(source)
        else:
            named = msgpack.unpackb(value)["source"]
            source = named["topic"], named["partition"], named["offset"]
        self.keys[source] = key
        self.counts[source] += 1
        # The dead letters of corrections are at least once.
        if source[0] == self._topics.stories:
            route = topic, partition, source[1]
            if self.counts[source] > 1:
                self.doubled.append(source)
            elif source[2] < self._newest.get(route, -1):
                self.out_of_order.append(source)
            self._newest[route] = source[2]

    def check_so_far(self):
        assert not self.doubled, f"{len(self.doubled)} doubled, first {self.doubled[0]}"
        assert not self.out_of_order, f"{len(self.out_of_order)} out of order, first {self.out_of_order[0]}"

    def check_against(self, sent):
        """`sent` gives the key of every message that should have a result, by its source."""
        self.check_so_far()
        lost = sent.keys() - self.counts.keys()
        assert not lost, f"{len(lost)} lost, first {min(lost)}"
        assert self.keys == sent
        assert self.dead_letters == {source for source, key in sent.items() if key.startswith(b"bad-")}


def check_stores(replicas, script, readers):
    """Every correction is in every replica once, and each of `readers` exports the same, with no killed story."""
    counts = {("wirecoder_corrections_total",): script.corrections, ("wirecoder_waiting_corrections",): 0}

    def settled():
        names = ("wirecoder_precision", "wirecoder_recall", "wirecoder_index_version", "wirecoder_index_stories")
        first, *others = [replica.metrics(*names, *(name for (name,) in counts)) for replica in replicas]
        return counts.items() <= first.items() and all(other == first for other in others)

    for replica in replicas:
        replica.wait_until_ready()
    wait_until(settled, f"every replica to have {script.corrections} corrections and the same figures")
    first, *others = [replica.export() for replica in readers]
    assert all(other == first for other in others)
    assert {story_id: sorted(first[story_id]["codes"]) for story_id in script.final_codes} == script.final_codes
    assert not (script.textless | script.killed) & first.keys()
    for replica in replicas:
        _, found, rest = replica.log().partition("Traceback")
        assert not found, rest[:3000]
