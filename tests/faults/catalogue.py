"""The faults. Each does its harm to a stage and returns when the harm has ended."""

import time
from contextlib import contextmanager
from functools import partial
from signal import SIGCONT, SIGKILL, SIGSTOP

from tests.brokers.outsider import wait_until

_ON_JOINING = ("before-acquiring", "producer-started")


def _struck_at(stage, failpoint, blow):
    victim = stage.chance.choice(stage.replicas)
    if failpoint in _ON_JOINING:
        victim.terminate()
        victim.arm(failpoint, blow)
        victim.start()
    else:
        victim.arm(failpoint, blow)
    victim.wait_for_failpoint()
    return victim


def killed_at(failpoint, stage):
    victim = _struck_at(stage, failpoint, SIGKILL)
    victim.kill()
    victim.start()


def frozen_at(failpoint, stage):
    """It wakes only once the others have taken over its partitions and moved on."""
    victim = _struck_at(stage, failpoint, SIGSTOP)
    stage.wait_for_work()
    victim.send(SIGCONT)
    wait_until(lambda: victim.get("/readyz"), "the frozen replica to wake")


def terminated(stage):
    victim = stage.chance.choice(stage.replicas)
    victim.terminate()
    victim.start()


def scaled_down_and_up(stage):
    leavers = stage.chance.sample(stage.replicas, len(stage.replicas) - 1)
    for replica in leavers:
        replica.terminate()
    stage.wait_for_work()
    for replica in leavers:
        replica.start()


def partition_added(stage):
    stage.widen()


def cache_corrupted(stage):
    victim = stage.chance.choice(stage.replicas)
    victim.wait_until_ready()
    victim.kill()
    victim.corrupt_cache(stage.chance)
    victim.start()


@contextmanager
def _until_noticed(replicas, complaint):
    """The block goes on until one of the replicas has complained twice."""

    def complaints():
        return sum(replica.log().count(complaint) for replica in replicas)

    before = complaints()
    yield
    wait_until(lambda: complaints() >= before + 2, f"a replica to log {complaint!r}")


def disk_filled(stage):
    victim = stage.chance.choice(stage.replicas)
    victim.wait_until_ready()
    with victim.disk_full(), _until_noticed([victim], "disk I/O error"):
        pass


def writes_refused(stage):
    topic = stage.topics.assignments
    limit = stage.outsider.setting(topic, "max.message.bytes")
    with _until_noticed(stage.replicas, "raise max.message.bytes"):
        stage.outsider.alter(topic, max_message_bytes=100)
    stage.outsider.alter(topic, max_message_bytes=limit)


def _coordinator(stage, group):
    return stage.cluster.nodes[stage.outsider.describe(f"{stage.prefix}.{group}").coordinator.id]


def _replicas_of(stage, topic):
    return stage.outsider.topics()[topic].partitions.values()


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


def broker_killed(stage):
    """With three brokers and a transactional id for each partition, one that leads partitions or coordinates them."""
    leaders = sorted({each.leader for each in _replicas_of(stage, stage.topics.assignments)})
    _work_without(stage, stage.cluster.nodes[stage.chance.choice(leaders)])


def broker_frozen(stage):
    """Like a machine that has lost power: its connections stay open and nothing answers."""
    node = stage.chance.choice(stage.cluster.nodes)
    node.process.send_signal(SIGSTOP)
    stage.wait_for_work()
    node.process.send_signal(SIGCONT)
    _restart_brokers(stage)


def training_leader_killed(stage):
    [partition] = _replicas_of(stage, stage.topics.training)
    _work_without(stage, stage.cluster.nodes[partition.leader])


def coordinator_killed(group, stage):
    _work_without(stage, _coordinator(stage, group))


def coordinator_killed_in_a_rebalance(stage):
    coordinator = _coordinator(stage, "code")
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


def too_few_in_sync(stage):
    topic, nodes = stage.topics.assignments, stage.cluster.nodes
    stage.outsider.alter(topic, min_insync_replicas=len(nodes))
    with _until_noticed(stage.replicas, "the code loop will try again"):
        stage.chance.choice(nodes).stop()
    _restart_brokers(stage)
    stage.outsider.alter(topic, min_insync_replicas=len(nodes) - 1)


def every_broker_down(seconds, stage):
    for replica in stage.replicas:
        replica.wait_until_ready()
    stage.cluster.stop()
    time.sleep(seconds)
    _restart_brokers(stage)


_STEPS = ("after-begin", "after-send", "after-offset", "after-commit", "producer-started", "after-learning")
_PAUSES = ("after-send", "after-offset", "before-begin", "before-acquiring", "producer-started", "after-learning")

OF_REPLICAS = {
    **{f"killed {step}": partial(killed_at, step) for step in _STEPS},
    **{f"frozen {step}": partial(frozen_at, step) for step in _PAUSES},
    "SIGTERM": terminated,
    "scaled down and up": scaled_down_and_up,
    "cache corrupted": cache_corrupted,
    "disk full": disk_filled,
    "writes refused": writes_refused,
}
OF_BROKERS = {
    "partition leader killed": broker_killed,
    "broker frozen": broker_frozen,
    "training leader killed": training_leader_killed,
    "code coordinator killed": partial(coordinator_killed, "code"),
    "learn coordinator killed": partial(coordinator_killed, "learn"),
    "coordinator killed in a rebalance": coordinator_killed_in_a_rebalance,
}
RARE = {
    "partition added": partition_added,
    "too few copies in sync": too_few_in_sync,
    "every broker down for a minute": partial(every_broker_down, 60),
}
