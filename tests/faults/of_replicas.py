"""Faults of replicas and topics. Each does its harm to a stage and returns when the harm has ended."""

import os
from contextlib import contextmanager
from functools import partial
from signal import SIGCONT, SIGKILL, SIGSTOP

from tests.brokers.outsider import wait_until

_ON_JOINING = ("before-acquiring", "producer-started")
_FITTED = "INFO fitted"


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


def cache_corrupted(stage):
    victim = stage.chance.choice(stage.replicas)
    victim.wait_until_ready()
    victim.kill()
    victim.corrupt_cache(stage.chance)
    victim.start()


@contextmanager
def until_noticed(replicas, complaint, times=2):
    """The block goes on until the replicas have logged this so many more times."""

    def complaints():
        return sum(replica.log().count(complaint) for replica in replicas)

    before = complaints()
    yield
    wait_until(lambda: complaints() >= before + times, f"a replica to log {complaint!r}")


def disk_filled(stage):
    victim = stage.chance.choice(stage.replicas)
    victim.wait_until_ready()
    with victim.disk_full(), until_noticed([victim], "disk I/O error"):
        pass


def writes_refused(stage):
    topic = stage.topics.assignments
    limit = stage.outsider.setting(topic, "max.message.bytes")
    with until_noticed(stage.replicas, "raise max.message.bytes"):
        stage.outsider.alter(topic, max_message_bytes=100)
    stage.outsider.alter(topic, max_message_bytes=limit)


def refit_crashed(stage):
    """The old model must go on, and the next refit succeed."""
    victim = stage.chance.choice(stage.replicas)
    with until_noticed([victim], "the refit failed", times=1):
        _refit_struck(victim, SIGKILL)
    stage.wait_for_work()
    with until_noticed([victim], _FITTED, times=1):
        _refit_struck(victim, SIGCONT)


def refit_frozen(stage):
    """For as long as it takes, the old model must go on coding and learning."""
    victim = stage.chance.choice(stage.replicas)
    refit = _refit_struck(victim, SIGSTOP)
    stage.wait_for_work()
    learnt = victim.metrics("wirecoder_index_version")
    wait_until(lambda: victim.metrics("wirecoder_index_version") != learnt, "the old model to learn")
    with until_noticed([victim], _FITTED, times=1):
        os.kill(refit, SIGCONT)


def _refit_struck(victim, blow):
    victim.wait_until_ready()
    victim.arm("refitting", blow)
    return int(victim.wait_for_failpoint())


def story_aged_out(stage):
    """Two stories leave the topic and are then corrected. One correction brings the text, and is learnt from."""
    for carried in (False, True):
        (topic, partition, offset), story_id = stage.oldest_uncorrected()
        stage.outsider.age_out(topic, partition, before=offset + 1)
        stage.correct_late(story_id, carried)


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
    "refit crashed": refit_crashed,
    "refit frozen": refit_frozen,
    "correction after its story aged out": story_aged_out,
}
