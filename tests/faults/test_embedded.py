"""One `serve` on the embedded broker is killed, starved of disk and damaged, and no story is lost or doubled."""

import asyncio
import random
from signal import SIGKILL

import pytest

from tests.brokers.driving import read_all
from tests.brokers.outsider import wait_until
from tests.commands import json_lines, wirecoder
from tests.faults.replica import Replica
from tests.faults.traffic import Results, Script, check_stores
from tests.newsroom import archive
from wirecoder.brokers.connection import Connection
from wirecoder.brokers.interface import Outgoing
from wirecoder.brokers.opening import open_broker


class Bench:
    def __init__(self, folder):
        self.replica, self.script = Replica(folder / "replica", []), Script(seed=3)
        self._connection = Connection(self.replica.data)
        self._topics = self._connection.topics

    def _with_broker(self, use):
        async def run():
            async with open_broker(self._connection) as broker:
                return await use(broker)

        return asyncio.run(run())

    def feed(self):
        messages = []
        for _ in range(5):
            messages += [Outgoing(self._topics.stories, *self.script.next_story()) for _ in range(20)]
            messages += [Outgoing(self._topics.corrections, *each) for each in self.script.next_corrections()]
        messages += [Outgoing(self._topics.stories, *self.script.next_story()) for _ in range(2)]
        self._with_broker(lambda broker: broker.publish(messages))

    def _read(self, topic):
        return self._with_broker(lambda broker: read_all(broker, topic))

    def check_everything(self):
        sent = {(each.topic, 0, each.offset): each.key for each in self._read(self._topics.stories)}

        def finished():
            self.replica.check_alive()
            results = Results(self._topics)
            for each in self._read(self._topics.assignments) + self._read(self._topics.dead_letters):
                results.add(each.topic, each.partition, each.key, each.value, each.headers)
            return results if max(sent) in results.counts else None

        self.replica.wait_until_ready()
        wait_until(finished, "the last story to be coded").check_against(sent)
        check_stores([self.replica], self.script, [self.replica])


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    wirecoder("import", "-", *bench.replica.options, given=json_lines(archive()))
    yield bench
    bench.replica.kill()


def test_kill_9_at_each_step_of_a_commit(bench):
    for failpoint in ("after-send", "after-commit", "after-learning"):
        bench.feed()
        bench.replica.arm(failpoint, SIGKILL)
        bench.replica.start()
        bench.replica.wait_for_failpoint()
        assert bench.replica.exit_status() == -SIGKILL
    bench.replica.start()
    bench.check_everything()


def test_a_full_disk_and_then_a_damaged_folder(bench):
    replica = bench.replica
    replica.start()
    replica.wait_until_ready()
    with replica.disk_full():
        bench.feed()
        wait_until(lambda: replica.log().count("code loop will try again") >= 2, "the full disk to be noticed")
    bench.check_everything()
    figures = replica.metrics("wirecoder_precision", "wirecoder_recall")

    replica.kill()
    replica.corrupt_cache(random.Random(0))
    replica.start()
    bench.check_everything()
    assert figures and replica.metrics("wirecoder_precision", "wirecoder_recall") == figures

    replica.terminate()
    (replica.data / "broker.sqlite").write_bytes(random.Random(0).randbytes(100_000))
    replica.start()
    assert replica.exit_status() == 1
    assert "broker.sqlite is damaged" in replica.log() and "Traceback" not in replica.log()
