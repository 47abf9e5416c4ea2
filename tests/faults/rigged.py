"""The command line, with failpoints: `python -m tests.faults.rigged TRIGGER ARGUMENTS...`.

While the file TRIGGER holds a failpoint's name and a signal's, the process that reaches that point removes the
file and sends itself the signal.
"""

import functools
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from aiokafka import AIOKafkaProducer

from wirecoder.brokers.embedded.tables import Tables
from wirecoder.brokers.kafka.group import Member
from wirecoder.cli import main


def rig(trigger):
    def reach(point):
        with suppress(FileNotFoundError):
            armed, signal_name = trigger.read_text().split()
            if armed == point:
                trigger.unlink()
                os.kill(os.getpid(), signal.Signals[signal_name])

    def around(owner, name, before=None, after=None, when=lambda _: True):
        method = getattr(owner, name)

        @functools.wraps(method)
        async def rigged(self, *arguments):
            if when(self):
                reach(before)
            result = await method(self, *arguments)
            if when(self):
                reach(after)
            return result

        setattr(owner, name, rigged)

    def is_transactional(producer):
        return producer._txn_manager.transactional_id is not None

    around(AIOKafkaProducer, "start", "before-acquiring", "producer-started", when=is_transactional)
    around(AIOKafkaProducer, "begin_transaction", "before-begin", "after-begin")
    around(AIOKafkaProducer, "send_offsets_to_transaction", "after-send", "after-offset")
    around(AIOKafkaProducer, "commit_transaction", after="after-commit")
    around(Member, "store_offsets", before="after-learning")
    around(Member, "on_partitions_revoked", after="rebalancing")

    append, append_to = Tables.append, Tables._append_to

    def rigged_append(tables, messages, position=None):
        if position and position.group.endswith(".learn"):
            reach("after-learning")
        append(tables, messages, position)
        if position and messages:
            reach("after-commit")

    def rigged_append_to(tables, topic, messages):
        overwritten = append_to(tables, topic, messages)
        if topic.endswith(".assignments"):
            reach("after-send")
        return overwritten

    Tables.append, Tables._append_to = rigged_append, rigged_append_to


if __name__ == "__main__":
    rig(Path(sys.argv.pop(1)))
    main()
