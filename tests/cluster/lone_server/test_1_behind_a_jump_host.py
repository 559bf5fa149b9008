"""One server and no `agent` group, installed as `deploy` by a controller that reaches only the jump host."""

import os

from cluster.harness import lab, probes, workload


def test_the_node_is_ready_under_its_host_name_and_dns_answers(kube):
    assert set(kube.nodes()) == kube.ready_nodes() == {"alpha"}
    assert probes.dns_answers("s1")


def test_the_controller_has_no_route_to_the_api():
    connect = f"import socket; socket.create_connection(('{lab.address('s1')}', 6443), 3)"
    assert "unreachable" in lab.command("exec", "--outside", "--", "python3", "-c", connect, check=False).stderr


def test_workloads_run(kube):
    workload.check(kube)


def test_the_login_user_gets_a_private_kubeconfig():
    assert lab.ssh("s1", "stat -c '%U %a' /srv/deploy/.kube/config").strip() == "deploy 600"
    assert lab.ssh("s1", "sudo -iu deploy kubectl get nodes --output=name").strip() == "node/alpha"


def test_a_prefix_with_systemd_specifiers_arrives_as_written():
    assert lab.flag("s1", "kube-apiserver", "oidc-username-prefix") == ["$corp%i:"]


def test_a_new_controller_gets_a_kubeconfig_without_sudo(scenario, tmp_path):
    sudo, used, kubeconfig = tmp_path / "sudo", tmp_path / "used", tmp_path / "kubeconfig"
    sudo.write_text(f"#!/bin/sh\ntouch {used}\nexit 1\n")
    sudo.chmod(0o755)
    processes = lab.pids()
    scenario.site(
        overlay={"all": {"slipway_kubeconfig": str(kubeconfig)}},
        environment={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
    )
    assert not used.exists()
    assert kubeconfig.stat().st_mode & 0o777 == 0o600
    assert "alpha" in lab.command("exec", "--", "kubectl", f"--kubeconfig={kubeconfig}", "get", "nodes").stdout
    assert not lab.restarted(processes)
