"""Each fault is made on one node, and status or verify names that node and the cause."""

import re

import pytest
from cluster.harness import lab, probes
from cluster.harness.kube import Kube
from cluster.harness.waiting import until

SNAPSHOTS = f"{lab.DATA}/server/db/snapshots"
TIMER = "/etc/systemd/system/slipway-snapshot.timer"


def rule(text):
    return f"iptables -I {text}", f"iptables -D {text}"


def stopping(name):
    return f"systemctl stop slipway-{name}", f"systemctl start slipway-{name}"


# The playbook, the host, what makes and what cures the fault, and words of the cause.
FAULTS = {
    "overlay port": ("verify", "a1", *rule("INPUT -p udp --dport 8472 -j DROP"), "UDP port 8472"),
    "mtu": (
        "verify",
        "a2",
        "ip link set eth0 mtu 1300",
        "ip link set eth0 mtu 1500; systemctl restart slipway-sync",
        "MTU below 1500",
    ),
    "tcp in the tunnel": ("verify", "s2", *rule("INPUT -i slipway.vx -p tcp -j DROP"), "checksum offload"),
    "forwarding": ("verify", "a2", *rule("FORWARD -p tcp --dport 8080 -j DROP"), "drops forwarded packets"),
    "dns": ("verify", "s3", *rule("FORWARD -i cni0 -p udp --dport 53 -j DROP"), "DNS does not answer"),
    "kube-proxy": ("verify", "a1", *stopping("kube-proxy"), "slipway-kube-proxy"),
    "containerd": ("status", "a1", *stopping("containerd"), "slipway-containerd.service is not healthy"),
    "kubelet": ("status", "a2", *stopping("kubelet"), "slipway-kubelet.service is not healthy"),
    "etcd": ("status", "s2", *stopping("etcd"), "Its etcd member is not healthy"),
    "failing snapshot": (
        "status",
        "s3",
        f"rm -rf {SNAPSHOTS}; touch {SNAPSHOTS}; ! systemctl start slipway-snapshot",
        f"rm {SNAPSHOTS}; systemctl start slipway-snapshot",
        "snapshot failed",
    ),
    "late snapshot": (
        "status",
        "s2",
        f"rm -rf {SNAPSHOTS}; touch -d '2 days ago' {TIMER}",
        "systemctl start slipway-snapshot",
        "snapshot is late",
    ),
}


def look(scenario, playbook, ok):
    return scenario.playbook(playbook, "--extra-vars=slipway_status_strict=true", ok=ok)


def assert_names(run, host, cause):
    assert re.search(rf"^- {host}: .*{re.escape(cause)}", run.output, re.MULTILINE), run.tail
    assert len(re.findall(re.escape(cause), run.output)) == 1, run.tail


def await_healthy(scenario):
    probes.await_servers(*lab.hosts("server"))
    until("the nodes", lambda: Kube().ready_nodes() == set(lab.hosts()))
    until("a clean status", lambda: look(scenario, "status", ok=True))


@pytest.mark.before_converge
def test_a_host_gets_a_small_disk_for_its_pods():
    lab.ssh("a2", "mkdir -p /var/lib/kubelet && mount -t tmpfs -o size=100m small /var/lib/kubelet")
    assert "100M" in lab.ssh("a2", "df -h /var/lib/kubelet")


def test_a_healthy_cluster_is_silent_and_a_quiet_run_is_short(scenario):
    for playbook in ("status", "verify"):
        assert not look(scenario, playbook, ok=True).warnings
    run = scenario.site()
    run.assert_quiet()
    assert len(run.output.splitlines()) <= 50 and "Changed:   nothing" in run.output


def test_the_tools_need_no_flags():
    assert "pause" in lab.ssh("a1", "ctr images list --quiet")
    assert len(lab.ssh("s1", "etcdctl member list").splitlines()) == 3
    assert "is healthy" in lab.ssh("s1", f"etcdctl --endpoints=https://{lab.address('s2')}:2379 endpoint health 2>&1")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_with_its_node(scenario, fault):
    playbook, host, make, cure, cause = FAULTS[fault]
    lab.ssh(host, make)
    try:
        assert_names(look(scenario, playbook, ok=False), host, cause)
    finally:
        lab.ssh(host, cure)
    await_healthy(scenario)


def test_a_full_disk_is_named(scenario):
    lab.ssh("a2", "fallocate -l 97m /var/lib/kubelet/ballast")
    until("the kubelet to notice", lambda: "disk-pressure" in str(Kube().nodes()["a2"].spec.taints))
    assert_names(look(scenario, "status", ok=False), "a2", "Its disk is nearly full")
    assert_names(look(scenario, "verify", ok=False), "a2", "DiskPressure")


def test_a_host_that_joins_behind_a_blocked_port_fails_the_run_and_the_next_says_what_it_restarts(scenario):
    lab.command("wipe", "a2")
    lab.ssh("s1", f"iptables -I INPUT -s {lab.address('a2')} -p udp --dport 8472 -j DROP")
    assert_names(scenario.site("--limit=a2", ok=False), "a2 or s1", "UDP port 8472")
    lab.ssh("s1", f"iptables -D INPUT -s {lab.address('a2')} -p udp --dport 8472 -j DROP")
    run = scenario.site(overlay={"agent": {"slipway_agent_config": {"kubelet-arg": "max-pods=99"}}})
    assert "Restarted: kubelet on a1, a2" in run.output
    await_healthy(scenario)
