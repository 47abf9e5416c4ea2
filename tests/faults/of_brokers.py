"""Faults of a cluster of three. Each does its harm to a stage and returns when the harm has ended."""

import asyncio
import re
import time
from functools import partial
from signal import SIGCONT, SIGSTOP

from aiokafka.client import AIOKafkaClient, CoordinationType

from tests.brokers.outsider import wait_until
from tests.faults.of_replicas import until_noticed


def _leader(topic, stage):
    partitions = stage.outsider.topics()[getattr(stage.topics, topic)].partitions.values()
    return stage.cluster.nodes[stage.chance.choice(sorted({each.leader for each in partitions}))]


def _coordinator(group, stage):
    return stage.cluster.nodes[stage.outsider.describe(f"{stage.prefix}.{group}").coordinator.id]


def controller(cluster):
    """Clients are not told which node it is."""

    def last_reign(node):
        log = (node.folder / "log.txt").read_text()
        return max(map(int, re.findall(r"Becoming the active controller at epoch (\d+)", log)), default=-1)

    return max(cluster.nodes, key=last_reign)


async def _transaction_coordinator(stage, transactional_id):
    client = AIOKafkaClient(bootstrap_servers=stage.cluster.address)
    try:
        await client.bootstrap()
        return stage.cluster.nodes[await client.coordinator_lookup(CoordinationType.TRANSACTION, transactional_id)]
    finally:
        await client.close()


def _restart_brokers(stage):
    """The fault is over when every copy is in sync again. A second loss before that would be a different fault."""

    def in_sync():
        topics = stage.outsider.topics().values()
        return all(len(each.isrs) == len(each.replicas) for topic in topics for each in topic.partitions.values())

    stage.cluster.start()
    stage.cluster.wait_until_ready()
    wait_until(in_sync, "every copy to be in sync", 180)


def _work_without(stage, node):
    node.stop()
    stage.wait_for_work()
    _restart_brokers(stage)


def killed(choose, stage):
    _work_without(stage, choose(stage))


def frozen(choose, stage):
    """Like a machine that has lost power: its connections stay open and nothing answers."""
    node = choose(stage)
    node.process.send_signal(SIGSTOP)
    stage.wait_for_work()
    node.process.send_signal(SIGCONT)
    _restart_brokers(stage)


def coordinator_killed_in_a_rebalance(stage):
    coordinator = _coordinator("code", stage)
    leaver, witness = stage.chance.sample(stage.replicas, 2)
    for replica in (leaver, witness):
        replica.wait_until_ready()
    witness.arm("rebalancing", SIGSTOP)
    leaver.terminate()
    leaver.start()
    witness.wait_for_failpoint()
    coordinator.stop()
    witness.send(SIGCONT)
    _work_without(stage, coordinator)


def coordinator_killed_in_a_commit(stage):
    """The transaction has its results and its offset, and must be ended by a coordinator that did not begin it."""
    witness = stage.chance.choice(stage.replicas)
    witness.arm("after-offset", SIGSTOP)
    coordinator = asyncio.run(_transaction_coordinator(stage, witness.wait_for_failpoint()))
    coordinator.stop()
    witness.send(SIGCONT)
    _work_without(stage, coordinator)


def too_few_in_sync(stage):
    topic, nodes = stage.topics.assignments, stage.cluster.nodes
    stage.outsider.alter(topic, min_insync_replicas=len(nodes))
    with until_noticed(stage.replicas, "the code loop will try again"):
        stage.chance.choice(nodes).stop()
    _restart_brokers(stage)
    stage.outsider.alter(topic, min_insync_replicas=len(nodes) - 1)


def every_broker_down(seconds, stage):
    for replica in stage.replicas:
        replica.wait_until_ready()
    stage.cluster.stop()
    time.sleep(seconds)
    _restart_brokers(stage)


OF_BROKERS = {
    "partition leader killed": partial(killed, partial(_leader, "assignments")),
    "training leader killed": partial(killed, partial(_leader, "training")),
    "code coordinator killed": partial(killed, partial(_coordinator, "code")),
    "learn coordinator killed": partial(killed, partial(_coordinator, "learn")),
    "group coordinator killed in a rebalance": coordinator_killed_in_a_rebalance,
    "transaction coordinator killed in a commit": coordinator_killed_in_a_commit,
    "training leader frozen": partial(frozen, partial(_leader, "training")),
    "code coordinator frozen": partial(frozen, partial(_coordinator, "code")),
    "controller frozen": partial(frozen, lambda stage: controller(stage.cluster)),
}
RARE_OF_BROKERS = {
    "partition added": lambda stage: stage.widen(),
    "too few copies in sync": too_few_in_sync,
    "every broker down for a minute": partial(every_broker_down, 60),
}
