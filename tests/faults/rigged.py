"""The command line, with failpoints: `python -m tests.faults.rigged TRIGGER ARGUMENTS...`.

While the file TRIGGER holds a failpoint's name and a signal's, the process that reaches that point removes the
file and sends the signal to itself, or to the refit that it has begun. TRIGGER.struck says what was under way.
"""

import asyncio
import functools
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from aiokafka import AIOKafkaProducer

from wirecoder.brokers.embedded.tables import Tables
from wirecoder.brokers.kafka.group import GroupMember
from wirecoder.cli import main
from wirecoder.runtime.loops import refit


def rig(trigger):
    def blow_at(point):
        with suppress(FileNotFoundError):
            armed, signal_name = trigger.read_text().split()
            if armed == point:
                return signal.Signals[signal_name]
        return None

    def reach(point, struck="", victim=None):
        if blow := blow_at(point):
            trigger.with_suffix(".struck").write_text(str(struck))
            trigger.unlink()
            os.kill(victim or os.getpid(), blow)

    def around(owner, name, before=None, after=None, name_of=lambda _: ""):
        method = getattr(owner, name)

        @functools.wraps(method)
        async def rigged(self, *arguments):
            if (struck := name_of(self)) is not None:
                reach(before, struck)
            result = await method(self, *arguments)
            if struck is not None:
                reach(after, struck)
            return result

        setattr(owner, name, rigged)

    def transactional_id(producer):
        """None for a plain producer, which has no failpoints."""
        return producer._txn_manager.transactional_id

    around(AIOKafkaProducer, "start", "before-acquiring", "producer-started", transactional_id)
    around(AIOKafkaProducer, "begin_transaction", "before-begin", "after-begin")
    around(AIOKafkaProducer, "send_offsets_to_transaction", "after-send", "after-offset", transactional_id)
    around(AIOKafkaProducer, "commit_transaction", after="after-commit")
    around(GroupMember, "commit_offsets", before="after-learning")
    around(GroupMember, "on_partitions_revoked", after="rebalancing")

    is_due, spawn = refit.is_due, asyncio.create_subprocess_exec

    async def rigged_spawn(*command, **options):
        process = await spawn(*command, **options)
        reach("refitting", process.pid, process.pid)
        return process

    refit.is_due = lambda *given, **named: blow_at("refitting") or is_due(*given, **named)
    asyncio.create_subprocess_exec = rigged_spawn

    append, append_to = Tables.append, Tables._append_to

    def rigged_append(tables, messages, positions):
        groups = {position.group.rpartition(".")[2] for position in positions}
        if "learn" in groups:
            reach("after-learning")
        added = append(tables, messages, positions)
        if "code" in groups and messages:
            reach("after-commit")
        return added

    def rigged_append_to(tables, topic, *given):
        overwritten = append_to(tables, topic, *given)
        if topic.endswith(".assignments"):
            reach("after-send")
        return overwritten

    Tables.append, Tables._append_to = rigged_append, rigged_append_to


if __name__ == "__main__":
    rig(Path(sys.argv.pop(1)))
    main()
