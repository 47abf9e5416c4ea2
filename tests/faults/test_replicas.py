"""Replicas are killed, frozen and starved under load, and no story is lost or doubled. The long run has more."""

import pytest

from tests.faults.of_clients import flood_of_dead_letters
from tests.faults.of_replicas import OF_REPLICAS
from tests.faults.stage import Stage


@pytest.fixture(scope="module")
def stage(tmp_path_factory, kafka):
    with Stage(tmp_path_factory.mktemp("stage"), kafka, seed=1).running() as stage:
        yield stage
        stage.check_everything()


@pytest.mark.parametrize(
    "fault",
    [
        "killed after-send",
        "killed after-offset",
        "killed after-commit",
        "killed after-learning",
        "frozen before-begin",
        "frozen after-offset",
        "SIGTERM",
        "cache corrupted",
        "disk full",
        "refit crashed",
        "refit frozen",
        "correction after its story aged out",
    ],
)
def test_work_resumes_with_nothing_lost_or_doubled(stage, fault):
    aborts = fault.endswith(("after-send", "after-offset"))
    aborted = stage.aborted() if aborts else None
    stage.suffer(OF_REPLICAS[fault])
    if aborts:
        assert stage.aborted() > aborted


def test_a_flood_pauses_only_its_own_partition_and_the_pause_outlasts_a_rebalance(stage):
    stage.suffer(flood_of_dead_letters)
