import json
from pathlib import Path
from subprocess import CompletedProcess
from unittest.mock import Mock

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import process
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._services import balancer, pod_network, sync, sync_peers

A, B, C = "192.0.2.1:6443", "192.0.2.2:6443", "192.0.2.3:6443"
FOLLOWED = {"cluster": sync.CLUSTER_WATCH, "endpoints": sync.ENDPOINTS_PATH, "nodes": sync.NODES_PATH}


def node(name, cidr, heartbeat=0):
    status = {"addresses": [{"type": "InternalIP", "address": "192.0.2.12"}], "conditions": [heartbeat]}
    return {name: sync_peers.summarise({"metadata": {"name": name}, "spec": {"podCIDR": cidr}, "status": status})}


def cluster(servers=(A,), off=False):
    return {sync.CLUSTER_KEY: {"servers": json.dumps(servers), "settings": json.dumps({"disable-kube-proxy": off})}}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    paths = {key: str(tmp_path / key) for key in ("ca_file", "servers_file", "config_file", "socket")}
    (tmp_path / "balancer").write_text(json.dumps({"port": 6444, **paths}))
    (tmp_path / "servers_file").write_text(json.dumps([C]))
    monkeypatch.setattr(balancer, "backends", Mock(return_value={A: "UP"}))
    monkeypatch.setattr(pod_network, "converge", Mock(return_value=pod_network.Outcome(["two"], [], [])))
    monkeypatch.setattr(pod_network, "remove", Mock(return_value=[]))
    monkeypatch.setattr(process, "run", Mock(return_value=CompletedProcess([], 0)))
    return {
        "node_name": "me",
        "node_ip": "192.0.2.11",
        "cluster_cidr": "10.42.0.0/16",
        "api": {"url": "https://127.0.0.1:6444", "ca_file": "ca", "cert_file": "pem"},
        "network": {"backend": "vxlan", "interface": "eth0"},
        **{key: str(tmp_path / key) for key in ("balancer", "status_file", "kube_proxy_off_file")},
    }


def step(service, now=0, **seen):
    for name, objects in seen.items():
        service.followers[FOLLOWED[name]].objects = objects
    service.step(now)
    return json.loads(Path(service.settings["status_file"]).read_text())


def test_servers_are_dropped_only_on_the_clusters_word(settings):
    service = sync.Service(settings)
    endpoints = sync.endpoint_addresses({"ports": [{"port": 6443}], "endpoints": [{"addresses": ["192.0.2.1"]}]})
    assert step(service, endpoints={"kubernetes": endpoints}, cluster={})["servers"] == [A, C]
    status = step(service, cluster=cluster("oops"))
    assert status["servers"] == [A, C]
    assert "not a JSON list" in status["problem"]
    assert step(service, cluster=cluster([B]))["servers"] == [A, B]


@pytest.mark.parametrize("live", [{}, {A: "DOWN", C: "UP"}, {A: "UNCHECKED"}])
def test_the_old_way_in_stays_until_a_new_one_works(settings, live):
    balancer.backends.return_value = live
    assert step(sync.Service(settings), endpoints={}, cluster=cluster())["servers"] == [A, C]


def test_ready_needs_every_list_and_a_valid_range(settings):
    service = sync.Service(settings)
    assert not step(service, nodes=node("me", "10.42.1.0/24"))["ready"]
    assert step(service, endpoints={}, cluster={})["ready"]
    for cidr, words in ((None, "Waiting for Node me"), ("10.9.0.0/24", "outside cluster-cidr")):
        status = step(service, nodes=node("me", cidr))
        assert not status["ready"]
        assert words in status["problem"]


def test_heartbeats_cause_no_work_but_drift_is_repaired(settings):
    service = sync.Service(settings)
    for now, calls in ((0, 1), (10, 1), (29, 1), (30, 2)):
        step(service, now, nodes=node("me", "10.42.1.0/24", heartbeat=now))
        assert pod_network.converge.call_count == calls


def test_a_failure_is_retried_and_logged_once(settings, capsys):
    service = sync.Service(settings)
    pod_network.converge.side_effect = [SlipwayError("broken")] * 2 + [pod_network.converge.return_value]
    problems = [step(service, now, nodes=node("me", "10.42.1.0/24"))["problem"] for now in (0, 2, 4)]
    assert problems == ["broken", "broken", ""]
    assert capsys.readouterr().out.count("broken") == 1


def test_without_a_network_ours_is_removed_once(settings):
    service = sync.Service({**settings, "network": None, "balancer": None})
    assert all(step(service, now, cluster={})["ready"] for now in (0, 100))
    pod_network.remove.assert_called_once_with()


def test_kube_proxy_follows_the_setting_even_if_systemctl_fails_once(settings):
    service, off_file = sync.Service(settings), Path(settings["kube_proxy_off_file"])
    assert step(service)["kube_proxy"] is None
    assert step(service, cluster=cluster())["kube_proxy"] is True
    assert step(service, cluster=cluster(off=True))["kube_proxy"] is False
    step(service, 100)
    assert off_file.exists()
    process.run.side_effect = [CompletedProcess([], 1, "", "busy"), CompletedProcess([], 0)]
    assert "busy" in step(service, 100, cluster=cluster())["problem"]
    assert step(service, 102)["problem"] == ""
    assert not off_file.exists()
    assert [call.args[0][1] for call in process.run.call_args_list] == ["stop", "start", "start"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"node_name": None}, "lacks node_name"),
        ({"api": []}, "not a JSON object"),
        ({"cluster_cidr": "fd00::/56"}, "one IPv4 range"),
        ({"network": {"backend": "ipsec", "interface": "eth0"}}, "vxlan or host-gw"),
    ],
)
def test_bad_settings_are_explained(settings, tmp_path, change, message):
    (tmp_path / "settings").write_text(json.dumps({**settings, **change}))
    with pytest.raises(SlipwayError, match=message):
        sync.load_settings(str(tmp_path / "settings"))


def test_a_dual_stack_node_needs_a_range_in_each_family(settings):
    ipv6 = {"node_ip": "2001:db8::11", "cluster_cidr": "fd00:42::/56", "masquerade": False}
    service = sync.Service({**settings, "ipv6": ipv6})
    assert "no range in cluster-cidr fd00:42::/56" in step(service, nodes=node("me", "10.42.1.0/24"))["problem"]

    def dual(name, number, ipv6_range):
        addresses = [{"type": "InternalIP", "address": f"{start}1{number}"} for start in ("2001:db8::", "192.0.2.")]
        spec = {"podCIDRs": [ipv6_range, f"10.42.{number}.0/24"]}
        return sync_peers.summarise({"metadata": {"name": name}, "spec": spec, "status": {"addresses": addresses}})

    nodes = [dual("me", 1, "fd00:42:0:1::/64"), dual("two", 2, "fd00:42:0:2::/64"), dual("odd", 3, "fd00:9::/64")]
    assert "fd00:9::/64 is outside" in step(service, nodes={each.name: each for each in nodes})["problem"]
    first, second = pod_network.converge.call_args.args[1:3]
    assert ([peer.address for peer in first.peers], first.masquerade) == (["192.0.2.13", "192.0.2.12"], True)
    assert ([peer.address for peer in second.peers], second.masquerade) == (["2001:db8::12"], False)
