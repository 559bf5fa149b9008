"""a3 and a4 join from an inventory without servers, and stay for the tests that follow."""

import hashlib

import pytest
import yaml
from cluster.harness import lab, probes, workload
from cluster.harness.kube import anonymous_status
from cluster.harness.waiting import until


@pytest.fixture
def join(scenario):
    def run(*arguments, **options):
        inventories = [scenario.directory / name for name in ("connection.yml", "agents-only.yml")]
        return scenario.site("--diff", "-vvv", *arguments, inventories=inventories, **options)

    return run


@pytest.fixture
def token(scenario):
    return scenario.inventory["k3s_cluster"]["vars"]["token"]


@pytest.fixture
def agent_token(scenario):
    return yaml.safe_load(scenario.inventory["k3s_cluster"]["vars"]["server_config_yaml"])["agent-token"]


def options(**own):
    return {"slipway_host_config": {key.replace("_", "-"): value for key, value in own.items()}}


def test_anonymous_clients_see_only_health_and_cluster_info(kube):
    for path in ("/readyz", "/livez", "/healthz", "/api/v1/namespaces/kube-public/configmaps/cluster-info"):
        assert anonymous_status("s1", path, kube.ca) == 200
    for path in ("/version", "/api", "/api/v1/nodes", "/api/v1/namespaces/kube-public/configmaps"):
        assert anonymous_status("s1", path, kube.ca) == 401


def test_a_wrong_token_and_a_wrong_ca_hash_are_refused(join, token):
    lab.add_blank("a3", "a4")
    overlay = {"a3": options(token="canary-0d5f27c8e19a64b3"), "a4": options(token=f"K10{'0' * 64}::server:{token}")}
    run = join(overlay=overlay, ok=False)
    run.assert_fault("a3", "does not know this token")
    run.assert_fault("a4", "CA", "hash")
    assert "canary" not in run.output
    assert not any(lab.exists(host, lab.DATA) for host in ("a3", "a4"))


def test_the_name_of_an_existing_node_is_refused(join, token):
    run = join("--limit=a3", overlay={"a3": options(token=token, node_name="a1")}, ok=False)
    run.assert_fault("a3", "already", "a1")
    assert not lab.exists("a3", lab.DATA)


def test_agents_join_with_a_plain_token_and_with_a_ca_hash(join, kube, token, agent_token):
    full = f"K10{hashlib.sha256(kube.ca.encode()).hexdigest()}::server:{token}"
    lab.write("a4", "/etc/rancher/k3s/token", f"{full}\n", "600")
    given = {"overlay": {"a4": options(token_file="/etc/rancher/k3s/token")}, "environment": {"K3S_TOKEN": agent_token}}

    run = join(**given)

    assert set(run.calls) == {lab.address("a3"), lab.address("a4")}
    assert "canary" not in run.output
    assert {"a3", "a4"} <= kube.ready_nodes()
    assert not join(**given).changed
    workload.check(kube)


def test_kube_proxy_follows_the_servers_on_every_node(scenario):
    def proxies():
        return {host for host, name in lab.pids() if name == "kube-proxy"}

    assert proxies() == {"s1", "a1", "a2", "a3", "a4"}
    scenario.site("--limit=server", overlay={"server": {"slipway_server_config": {"disable-kube-proxy": True}}})
    until("kube-proxy to stop everywhere", lambda: not proxies())
    scenario.site("--limit=server")
    until("kube-proxy to return", lambda: proxies() == set(lab.hosts()))
    assert probes.dns_answers("s1")
