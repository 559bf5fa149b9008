"""etcd with a small quota: it is defragmented, filled, cured and restored."""

import base64
import itertools
import json
import re
import secrets

import pytest
from cluster.harness import lab, probes
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until
from kubernetes.client import ApiException

pytestmark = pytest.mark.full

SERVERS = ("s1", "s2", "s3")
MIB = 1 << 20
QUOTA = 48 * MIB


def with_quota(quota):
    return {host: {"slipway_host_config": {"etcd-arg": [f"quota-backend-bytes={quota}"]}} for host in SERVERS}


def statuses():
    listed = json.loads(probes.etcdctl("s1", "endpoint status --cluster --write-out=json"))
    by_address = {each["Endpoint"]: each["Status"] for each in listed}
    return {host: by_address[f"https://{lab.address(host)}:2379"] for host in SERVERS}


def add_ballast(kube, size=MIB // 2):
    data = {"ballast": base64.b64encode(secrets.token_bytes(size)).decode()}
    metadata = {"generateName": "ballast-", "labels": {"ballast": "yes"}}
    kube.core.create_namespaced_config_map("default", {"metadata": metadata, "binaryData": data})


def fill_to(kube, size):
    """Members differ in how much of their files is free. Small objects keep that difference small."""
    while min(each["dbSizeInUse"] for each in statuses().values()) < size:
        for _ in range(16):
            add_ballast(kube, MIB // 16)


def fill_up(kube, quota=QUOTA):
    """With live data. Free pages count towards the quota too, and site.yml would cure that by defragmenting."""
    for size in (MIB // 2, MIB // 16, MIB // 32, MIB // 64):
        with pytest.raises(ApiException, match="database space exceeded"):
            for _ in itertools.repeat(None, 400):
                add_ballast(kube, size)
        until("the alarm", lambda: "NOSPACE" in probes.etcdctl("s1", "alarm list"))
        if min(each["dbSizeInUse"] for each in statuses().values()) > 0.96 * quota:
            return
        probes.etcdctl("s1", "defrag --cluster --command-timeout=60s")
        probes.etcdctl("s1", "alarm disarm")
    pytest.fail("etcd's files stay too loosely filled.")


def delete_ballast(kube):
    kube.core.delete_collection_namespaced_config_map("default", label_selector="ballast")


def assert_writable():
    assert not probes.etcdctl("s1", "alarm list").strip()
    assert not probes.etcdctl("s1", "role list").strip()
    for server in SERVERS:
        Kube(server).core.create_namespaced_config_map("default", {"metadata": {"generateName": "written-"}})


def test_status_warns_before_the_quota_is_reached(scenario, kube):
    scenario.keep(with_quota(QUOTA))
    scenario.site()
    assert not scenario.playbook("status").warnings
    fill_to(kube, 0.81 * QUOTA)
    run = scenario.playbook("status")
    for member in run.data["slipway_status"]["etcd_members"]:
        assert 0.8 * QUOTA < member["size"] < QUOTA
        assert (member["quota"], member["alarms"], member["healthy"]) == (QUOTA, [], True)
    assert len([warning for warning in run.warnings if "of its quota" in warning]) == 3


def test_servers_defragment_in_turn_and_no_request_fails(kube, writer):
    before, status = lab.pids(), statuses()
    [leader] = [host for host, each in status.items() if each["leader"] == each["header"]["member_id"]]
    delete_ballast(kube)
    # The API servers do this within ten minutes.
    probes.etcdctl("s1", f"compaction --physical {statuses()['s1']['header']['revision']}")
    until("smaller databases", lambda: all(each["dbSize"] < QUOTA / 4 for each in statuses().values()), 120, pause=2)
    writer.assert_undisturbed()
    assert not lab.restarted(before)

    def period(host):
        log = lab.ssh(host, "journalctl -u slipway-etcd -o short-unix | grep -E '(starting|finished) defragment\"'")
        return [float(moment) for moment in re.findall(r"^[\d.]+", log, re.MULTILINE)[-2:]]

    periods = lab.each(period, SERVERS)
    order = sorted(SERVERS, key=periods.get)
    assert order[-1] == leader
    assert all(periods[one][1] < periods[following][0] for one, following in zip(order, order[1:]))


def test_a_full_etcd_is_shown_and_not_called_cured(scenario, kube):
    fill_up(kube)
    run = scenario.playbook("status")
    assert [member["alarms"] for member in run.data["slipway_status"]["etcd_members"]] == [["NOSPACE"]] * 3
    assert any("quota-backend-bytes" in warning for warning in run.warnings)
    [fault] = scenario.site(ok=False).faults
    assert "NOSPACE" in fault
    assert "of 48 MiB" in fault


def test_one_run_delivers_a_larger_quota_under_the_alarm(scenario):
    scenario.keep(with_quota(QUOTA + 16 * MIB))
    before = lab.pids()
    assert scenario.site("--check").changed >= set(SERVERS)
    assert "NOSPACE" in probes.etcdctl("s1", "alarm list")
    scenario.site()
    assert_writable()
    assert {host for host, name in lab.restarted(before) if name == "etcd"} == set(SERVERS)


def test_one_run_cures_it_once_the_data_is_deleted(scenario, kube):
    fill_up(kube, QUOTA + 16 * MIB)
    saved = scenario.playbook("snapshot").data["slipway_saved_snapshot"]
    (scenario.logs / "full-snapshot").write_text(saved["path"])
    delete_ballast(kube)
    before = lab.pids()
    scenario.site()
    assert_writable()
    assert all(each["dbSize"] < QUOTA / 4 for each in statuses().values())
    assert not [name for _, name in lab.restarted(before) if name == "etcd"]


def test_a_snapshot_taken_under_the_alarm_restores(scenario):
    """Its data is still too much for the quota. All comes back, so that the operator can delete some."""
    source = f"--extra-vars=slipway_snapshot={(scenario.logs / 'full-snapshot').read_text()}"
    [fault] = scenario.playbook("restore", CONFIRM, source, ok=False).faults
    assert "NOSPACE" in fault
    probes.assert_one_cluster(*SERVERS)
    probes.await_servers(*SERVERS)
    assert all("kubelet" in lab.running(host) for host in lab.hosts())
    kube = Kube()
    assert len(kube.core.list_namespaced_config_map("default", label_selector="ballast", limit=5).items) == 5
    delete_ballast(kube)
    scenario.site()
    assert_writable()
    assert kube.ready_nodes() == set(lab.hosts())


def test_with_a_larger_quota_that_snapshot_restores_in_one_run(scenario):
    scenario.keep(with_quota(4 * QUOTA))
    source = f"--extra-vars=slipway_snapshot={(scenario.logs / 'full-snapshot').read_text()}"
    scenario.playbook("restore", CONFIRM, source)
    assert_writable()
    delete_ballast(Kube())
    scenario.site().assert_quiet()
