"""What site.yml plans for an etcd that is full."""

from ansible_collections.slipway.k8s.plugins.module_utils._model.cluster import FullEtcd, Space
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

QUOTA = 2 << 30
FULL = FullEtcd(Space(QUOTA, QUOTA, QUOTA), disk_free=5)
SERVERS = ["s1", "s2", "s3"]


def full_cluster():
    return builders.changed(builders.cluster(*SERVERS, "a1"), *SERVERS, full_etcd=FULL)


def with_quota(quota):
    return {"slipway_server_config": {"etcd-arg": [f"quota-backend-bytes={quota}"]}}


def having(plan, task):
    return [host for host, steps in plan.steps.items() if task in steps]


def test_a_healthy_or_a_new_cluster_pays_nothing():
    for surveys in (builders.cluster(*SERVERS), builders.fresh_hosts(*SERVERS)):
        plan = builders.plan(surveys)
        assert not having(plan, Task.ETCD_ROOM)
        assert Task.ETCD_SPACE_CHECK not in plan.cluster_steps


def test_a_larger_quota_restarts_etcd_alone_before_the_cure():
    plan = builders.plan(full_cluster(), with_quota(2 * QUOTA))
    assert plan.groups["quota"] == having(plan, Task.ETCD_QUOTA) == SERVERS
    assert [each.name for each in plan.steps["s2"][Task.ETCD_QUOTA].spec.components] == ["etcd"]
    assert plan.steps["s1"][Task.ETCD_ROOM].spec.disk_free == dict.fromkeys(SERVERS, 5)


def test_the_same_quota_restarts_nothing_early():
    plan = builders.plan(full_cluster(), with_quota(QUOTA))
    assert not having(plan, Task.ETCD_QUOTA)
    assert having(plan, Task.ETCD_ROOM) == ["s1"]


def test_a_limited_run_defragments_nothing_and_does_not_end_green():
    plan = builders.plan(full_cluster(), limit=["s1", "a1"])
    assert not having(plan, Task.ETCD_ROOM)
    assert Task.ETCD_SPACE_CHECK in plan.cluster_steps
