"""A full etcd: the lock under its alarm, the cure, and when a member is defragmented."""

import json
import random
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import waiting
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import etcd_space
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import cluster_lock, role_lock, space
from ansible_collections.slipway.k8s.plugins.module_utils._etcd.client import Etcd
from ansible_collections.slipway.k8s.plugins.module_utils._model import quotas
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access, Datastore
from ansible_collections.slipway.k8s.plugins.module_utils._model.cluster import Space
from ansible_collections.slipway.k8s.plugins.module_utils._model.etcd_steps import CheckEtcdSpace, MakeRoomInEtcd
from ansible_collections.slipway.k8s.plugins.module_utils._services import defragmentation

MIB = quotas.MIB
NAMES = ("s1", "s2", "s3")


class Cluster:
    """Three members, of which s1 leads. `live` is what a compaction leaves."""

    def __init__(self, directory):
        self.directory, self.now, self.live = str(directory), 1.0, 99 * MIB
        self.spaces = {name: Space(100 * MIB, 99 * MIB, 100 * MIB, name == "s1") for name in NAMES}
        self.alarms, self.roles, self.down, self.done, self.key = ["NOSPACE"], [], set(), [], ""

    def access(self, name):
        url = f"https://{name}:2379"
        return Access(self.directory, name, f"https://{name}:2380", "etcdctl", [url], 6443)

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1)

    def call(self, etcd, *words):
        name, command = etcd.endpoints[0][8:10], " ".join(words[:2])
        if name in self.down:
            raise SlipwayError("no answer")
        if command == "lease grant" and self.alarms:
            raise SlipwayError("etcdserver: mvcc: database space exceeded")
        if command in ("role add", "role delete"):
            (self.roles.append if words[1] == "add" else self.roles.remove)(words[2])
        elif command == "alarm disarm":
            self.alarms = []
        elif words[0] == "compaction":
            self.spaces[name] = replace(self.spaces[name], in_use=self.live)
        elif words[0] == "defrag":
            self.spaces[name] = replace(self.spaces[name], size=self.spaces[name].in_use)
            self.done.append(name)
        members = [
            {"ID": number, "name": each, "peerURLs": [f"https://{each}:2380"], "clientURLs": [f"https://{each}:2379"]}
            for number, each in enumerate(NAMES)
        ]
        return {
            "role list": "\n".join(self.roles),
            "alarm list": "\n".join(f"memberID:7 alarm:{alarm}" for alarm in self.alarms),
            "endpoint status": json.dumps([{"Status": {"header": {"revision": 9}}}]),
            f"get {cluster_lock.KEY}": self.key,
        }.get(command, json.dumps({"members": members, "ID": 1, "succeeded": True}))

    def lock(self, name, limit=5):
        return cluster_lock.cluster_lock(Etcd.of(self.access(name)), name, limit)

    def make_room(self, **disk_free):
        return etcd_space.make_room(MakeRoomInEtcd(self.access("s2"), 5, disk_free), False)


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    fake = Cluster(tmp_path)
    (tmp_path / "server/db/etcd").mkdir(parents=True)
    for module in (waiting, role_lock, defragmentation):
        monkeypatch.setattr(module, "time", fake)
    monkeypatch.setattr(Etcd, "call", lambda etcd, *words, **_: fake.call(etcd, *words))
    monkeypatch.setattr(space, "of_member", lambda etcd, url: fake.spaces[url[8:10]])
    monkeypatch.setattr(cluster_lock, "probe", lambda url, ca_file: "")
    return fake


def test_under_the_alarm_the_lock_still_keeps_two_runs_apart(cluster):
    with cluster.lock("s1") as lock:
        lock.confirm()
        with pytest.raises(SlipwayError, match="another run is working on s1"), cluster.lock("s2"):
            pass
        assert len(cluster.roles) == 1
    assert not cluster.roles


def test_a_holder_that_does_not_renew_loses_the_lock_and_learns_it(cluster):
    with cluster.lock("s1") as stalled, cluster.lock("s2", limit=2 * cluster_lock.LIFETIME) as following:
        assert cluster.now > cluster_lock.LIFETIME
        with pytest.raises(cluster_lock.LockLostError):
            stalled.confirm()
        following.confirm()


def test_a_holder_that_renews_keeps_the_lock(cluster, monkeypatch):
    sleep = cluster.sleep
    with cluster.lock("s1") as lock:
        monkeypatch.setattr(cluster, "sleep", lambda seconds: (sleep(seconds), lock.renew()))
        with pytest.raises(SlipwayError, match="working on s1"), cluster.lock("s2", limit=3 * cluster_lock.LIFETIME):
            pass


def test_a_lock_from_before_the_alarm_holds_under_it(cluster):
    cluster.key = "s3"
    with pytest.raises(SlipwayError, match="working on s3"), cluster.lock("s1"):
        pass


def test_a_full_external_etcd_gets_no_role(cluster):
    etcd = Etcd.of(replace(cluster.access("s1"), datastore=Datastore(["https://s1:2379"])))
    with (
        pytest.raises(SlipwayError, match="external etcd is full"),
        cluster_lock.cluster_lock(etcd, "s1", 5),
    ):
        pass
    assert not cluster.roles


def test_the_cure_takes_the_leader_last_and_disarms(cluster):
    cluster.live = MIB
    assert cluster.make_room().changes[-2:] == [
        "defragment etcd on s1, from 100 MiB to 1 MiB",
        "disarm etcd's alarm NOSPACE",
    ]
    assert (cluster.done, cluster.alarms, cluster.roles) == (["s2", "s3", "s1"], [], [])
    etcd_space.check(CheckEtcdSpace(cluster.access("s1")), False)


def test_the_alarm_stays_while_the_data_fills_the_quota(cluster):
    cluster.make_room()
    with pytest.raises(SlipwayError, match=r"quota-backend-bytes.*s1 has 99 MiB of 100 MiB"):
        etcd_space.check(CheckEtcdSpace(cluster.access("s1")), False)


def test_a_larger_quota_needs_no_defragmentation(cluster):
    cluster.spaces = {name: replace(each, quota=200 * MIB) for name, each in cluster.spaces.items()}
    assert cluster.make_room().changes == ["disarm etcd's alarm NOSPACE"]


def test_a_member_without_room_on_its_disk_is_named_and_not_defragmented(cluster):
    cluster.live = 20 * MIB
    [notice] = cluster.make_room(s3=10 * MIB).notices
    assert "etcd on s3 cannot be defragmented: that needs 20 MiB" in notice
    assert (cluster.done, cluster.alarms) == (["s2", "s1"], ["NOSPACE"])


def test_a_member_that_is_down_does_not_hold_up_the_cure(cluster):
    cluster.live, cluster.down = MIB, {"s3"}
    cluster.make_room()
    assert (cluster.done, cluster.alarms) == (["s2", "s1"], [])


def test_the_alarm_corrupt_is_never_disarmed(cluster):
    cluster.live, cluster.alarms = MIB, ["CORRUPT", "NOSPACE"]
    assert not cluster.make_room().changes
    assert cluster.alarms == ["CORRUPT", "NOSPACE"]


@pytest.fixture
def services(cluster):
    cluster.alarms = []
    cluster.spaces = {name: replace(each, in_use=MIB) for name, each in cluster.spaces.items()}
    return {name: defragmentation.Defragmenter(cluster.access(name)) for name in NAMES}


@pytest.mark.parametrize("seed", range(10))
def test_whichever_server_looks_first_the_leader_goes_last(cluster, services, seed):
    for name in random.Random(seed).choices(NAMES, k=60):
        services[name].attempt()
    assert sorted(cluster.done) == list(NAMES)
    assert cluster.done[-1] == "s1"


def test_the_leader_does_not_wait_for_ever(cluster, services):
    services["s1"].attempt()
    assert not cluster.done
    cluster.now += defragmentation.LEADER_WAITS
    services["s1"].attempt()
    assert cluster.done == ["s1"]


def test_no_member_is_defragmented_while_another_is_down(cluster, services):
    cluster.down = {"s3"}
    with pytest.raises(SlipwayError, match="etcd on s3 is not healthy"):
        services["s2"].attempt()
    assert not cluster.done


def test_defragmenting_pays_once_and_before_free_pages_fill_the_quota():
    chance = random.Random(1)
    for _ in range(2000):
        quota = chance.choice([16, 100, 2048, 8192]) * MIB
        size = chance.randrange(1, quota)
        own = Space(size, chance.randrange(size), quota)
        assert not quotas.defragmenting_pays(replace(own, size=own.in_use))
        if own.size > 0.8 * quota and own.in_use < 0.7 * quota:
            assert quotas.defragmenting_pays(own)
        if own.size - own.in_use < min(quota / 10, 100 * MIB):
            assert not quotas.defragmenting_pays(own)


@pytest.mark.parametrize(("text", "quota"), [("2.147483648e+09", 2048 * MIB), ("-1", quotas.NO_QUOTA)])
def test_the_metrics_are_read_as_go_writes_them(text, quota):
    values = zip(space.METRICS, ("1.048576e+07", "20480", text, "1"))
    page = "".join(f"# HELP {name} 1\n{name}_other 5\n{name} {value}\n" for name, value in values)
    assert space.in_metrics(page) == Space(10 * MIB, 20480, quota, True)
    with pytest.raises(SlipwayError, match="lack etcd_mvcc"):
        space.in_metrics("")
