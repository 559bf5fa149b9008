"""The cluster beside the hosts' other software."""

import re
import socket

import yaml
from cluster.harness import lab, workload
from cluster.harness.kube import anonymous_status
from cluster.harness.waiting import until
from cluster.used_hosts import past
from kubernetes import client

HOST_PORT = 8099


def is_open(host, port):
    with socket.socket() as probe:
        probe.settimeout(2)
        return probe.connect_ex((lab.address(host), port)) == 0


def start(kube, name, ports=(), **spec):
    pod = workload.web_pod(name, "a1")
    pod["spec"].update(spec)
    pod["spec"]["containers"][0]["ports"] = list(ports)
    kube.core.create_namespaced_pod("default", pod)
    until(f"the pod {name}", lambda: kube.core.read_namespaced_pod(name, "default").status.phase == "Running")
    return kube.core.read_namespaced_pod(name, "default")


def runtime_of(pod):
    container = pod.status.container_statuses[0].container_id.partition("://")[2]
    return lab.read("a1", f"/run/slipway-containerd/io.containerd.runtime.v2.task/k8s.io/{container}/runtime")


def test_templates_saw_the_facts_of_their_own_host_and_of_others(kube):
    nodes = kube.nodes()
    assert nodes["s1"].metadata.labels["port"] == "6443"
    assert nodes["a1"].metadata.labels["server"] == "s1"


def test_the_node_has_its_own_address_and_not_the_floating_one(kube):
    assert [each.address for each in kube.nodes()["a1"].status.addresses if each.type == "InternalIP"] == [
        lab.address("a1")
    ]


def test_the_install_warned_of_what_has_no_effect_and_of_old_versions(scenario):
    said = " ".join(scenario.first_run.output.split())
    for words in ("embedded-registry has no effect", "`comment` is not a known key", "is out of support since 2026-10"):
        assert words in said
    assert "Upgrade soon: kubernetes 1.34.3" in scenario.playbook("status").output


def test_a_mirror_with_only_the_earlier_defaults_is_used_with_a_warning(scenario, kube):
    assert "so the cluster gets kubernetes 1.34.3" in " ".join(scenario.first_run.output.split())
    assert kube.nodes()["a1"].status.node_info.kubelet_version == "v1.34.3"


def test_workloads_run_beside_docker_and_before_a_rule_that_rejects_all(scenario, kube):
    workload.check(kube)
    assert past.docker_container() == (scenario.logs / "docker").read_text()
    pods = kube.core.list_pod_for_all_namespaces().items
    assert all(pod.status.pod_ip.startswith("10.42.") for pod in pods if pod.status.pod_ip)
    assert lab.ssh("a1", "ls /srv/kubelet/pods")


def test_the_firewall_opens_the_api_to_all_and_the_inner_ports_to_nodes(kube):
    assert [port for port in (6443, 2379, 2380, 10250) if is_open("s1", port)] == [6443]
    assert lab.succeeds("a1", f"timeout 3 bash -c '</dev/tcp/{lab.address('s1')}/10250'")


def test_balancers_and_token_verifiers_get_answers(kube):
    assert anonymous_status("s1", "/healthz", kube.ca) == 200
    assert "lastUpdated" in past.page(f"http://{lab.address('a1')}:10256/healthz")
    discovery = ("/.well-known/openid-configuration", "/openid/v1/jwks")
    assert [anonymous_status("s1", path, kube.ca) for path in discovery] == [403, 403]
    lab.ssh(
        "s1",
        "kubectl create clusterrolebinding discovery --clusterrole=system:service-account-issuer-discovery "
        "--group=system:unauthenticated",
    )
    until("the issuer's documents", lambda: [anonymous_status("s1", path, kube.ca) for path in discovery] == [200, 200])


def test_the_node_repairs_what_a_firewall_reload_and_sysctl_undo(kube):
    start(kube, "published", [{"containerPort": workload.PORT, "hostPort": HOST_PORT}])
    url = f"http://{lab.address('a1')}:{HOST_PORT}"
    until("the hostPort", lambda: past.page(url) == "published")
    lab.write("a1", "/etc/sysctl.conf", "net.ipv4.ip_forward=0\n")
    # Docker does not repair its own rules, so those are kept for it.
    kept = lab.ssh("a1", "iptables-save | grep -vE 'KUBE-|CNI-|SLIPWAY-'")
    lab.ssh("a1", "systemctl restart nftables && iptables-restore && sysctl -p; rm /etc/sysctl.conf", stdin=kept)
    assert lab.read("a1", "/proc/sys/net/ipv4/ip_forward").strip() == "0"
    assert "CNI-HOSTPORT" not in lab.ssh("a1", "iptables-save")
    until("the hostPort again", lambda: past.page(url) == "published", 60)
    assert kube.core.read_namespaced_pod("published", "default").status.container_statuses[0].restart_count == 0
    kube.core.delete_namespaced_pod("published", "default")
    until("its rules to go", lambda: str(HOST_PORT) not in lab.ssh("a1", "iptables-save"))


def test_a_pod_runs_under_crun_by_its_runtime_class(kube):
    assert [each.handler for each in client.NodeV1Api(kube.client).list_runtime_class().items] == ["crun"]
    assert runtime_of(start(kube, "chosen", runtimeClassName="crun")).endswith("/crun")
    assert runtime_of(start(kube, "plain")).endswith("/runc")


def test_the_default_runtime_and_a_declared_one_apply_and_no_pod_restarts(scenario, kube):
    before = kube.containers("default")
    lab.ssh("a1", "cp /usr/bin/crun /opt/sandbox")
    own = {
        "slipway_host_config": {"default-runtime": "crun"},
        "slipway_runtimes": {"sandbox": {"path": "/opt/sandbox"}},
        "slipway_containerd_config": '\ufeff[metrics]\r\naddress = "127.0.0.1:1338"\r\n',
    }
    scenario.keep({"a1": own})
    scenario.site("--limit=a1")
    assert kube.containers("default") == before
    assert runtime_of(start(kube, "by-default")).endswith("/crun")
    assert runtime_of(start(kube, "declared", runtimeClassName="sandbox")) == "/opt/sandbox"
    assert lab.succeeds("a1", "timeout 3 bash -c '</dev/tcp/127.0.0.1/1338'")
    # The facts of s1 were gathered although it was outside the limit.
    assert kube.nodes()["a1"].metadata.labels["server"] == "s1"


def test_a_broken_containerd_config_is_refused_or_rolled_back(scenario, kube):
    config, before = lab.read("a1", f"{lab.DATA}/config/containerd.toml"), kube.containers("default")
    run = scenario.site(overlay={"a1": {"slipway_containerd_config": "[plugins\n"}}, ok=False)
    run.assert_fault("a1", "slipway_containerd_config", "not TOML")
    broken = {"slipway_containerd_config": {"debug": {"level": "loudest"}}, "slipway_wait_timeout": 20}
    scenario.site(overlay={"a1": broken}, ok=False).assert_fault("a1", "containerd", "loudest")
    assert lab.read("a1", f"{lab.DATA}/config/containerd.toml") == config
    start(kube, "afterwards")
    assert before < kube.containers("default")


def test_a_later_run_changes_nothing_and_says_nothing_of_versions(scenario):
    run = scenario.site()
    assert not run.changed
    assert run.warnings == run.warnings_but_for_versions


def test_an_agent_that_joins_by_token_is_let_through_the_firewall(scenario, kube):
    lab.add_blank("a2")
    inventory = lab.OUTPUT / "inventory.yml"
    variables = yaml.safe_load(inventory.read_text())["all"]["vars"]
    config = {"server": f"https://{lab.address('s1')}:6443", "token": scenario.inventory["all"]["vars"]["token"]}
    alone = scenario.logs / "agent-only.yml"
    hosts = {"a2": {"ansible_host": lab.address("a2")}}
    alone.write_text(yaml.safe_dump({"agent": {"hosts": hosts, "vars": {**variables, "slipway_config": config}}}))
    run = scenario.site("-v", inventories=[alone])
    assert re.search(r"Gather the facts.*\nskipping: \[a2\]", run.output)
    workload.check(kube)
    assert lab.address("a2") in lab.ssh("s1", "ufw status")
    lab.command("remove", "a2")
    kube.core.delete_node("a2")
    until("its ports to close", lambda: lab.address("a2") not in lab.ssh("s1", "ufw status"))
