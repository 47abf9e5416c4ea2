"""A broker of three is lost under load. The long run has the other faults of a cluster."""

import pytest

from tests.faults.catalogue import coordinator_killed_in_a_rebalance
from tests.faults.stage import Stage
from tests.kafka import new_cluster


@pytest.mark.timeout(600)
def test_work_goes_on_without_the_groups_coordinator(tmp_path):
    with new_cluster(tmp_path, 3) as cluster, Stage(tmp_path, cluster.address, 2, cluster, 2).running() as stage:
        stage.suffer(coordinator_killed_in_a_rebalance)
        stage.check_everything()
