"""Before the install. The last test leaves a credential provider on a1."""

import contextlib

import pytest
from cluster.harness import lab

pytestmark = pytest.mark.before_converge

PROVIDERS = "/var/lib/rancher/credentialprovider"
PROVIDER_CONFIG = """\
apiVersion: kubelet.config.k8s.io/v1
kind: CredentialProviderConfig
providers:
  - name: demo-helper
    apiVersion: credentialprovider.kubelet.k8s.io/v1
    matchImages: ["*.registry.example"]
    defaultCacheDuration: 5m
"""
K3S_UNIT = "[Service]\nExecStart=/bin/sleep infinity\n"


def test_check_mode_shows_the_plan_and_writes_nothing(scenario):
    before = lab.each(lab.files)
    run = scenario.site("--check", "--diff")
    assert run.changed == set(lab.hosts())
    assert "slipway-kubelet.service" in run.output
    assert lab.each(lab.files) == before
    assert not any(lab.exists(host, "/run/slipway") for host in lab.hosts())
    assert not lab.KUBECONFIG.exists()


def test_all_faults_come_in_one_report_before_any_change(scenario):
    with contextlib.ExitStack() as undo:
        undo.enter_context(lab.busy_port("s1", 6443))
        lab.write("a1", "/run/systemd/system/k3s-agent.service", K3S_UNIT)
        lab.ssh("a1", "systemctl daemon-reload && systemctl start k3s-agent")
        undo.callback(lab.ssh, "a1", "systemctl stop k3s-agent && rm /run/systemd/system/k3s-agent.service")
        lab.write("a2", "/etc/kubernetes/kubelet.conf", "kind: Config\n")
        undo.callback(lab.ssh, "a2", "rm -r /etc/kubernetes")
        for host, name in (("a1", "Web1"), ("a2", "web1")):
            lab.set_hostname(host, name)
            undo.callback(lab.set_hostname, host, host)
        before = lab.each(lab.files)

        run = scenario.site(ok=False)

        run.assert_fault("s1", "6443", "in use")
        run.assert_fault("a1", "k3s")
        run.assert_fault("a2", "kubeadm")
        for host in ("a1", "a2"):
            run.assert_fault(host, "web1", "node-name", "with-node-id")
        assert lab.each(lab.files) == before


def test_a_credential_provider_without_its_program_is_refused(scenario):
    lab.write("a1", f"{PROVIDERS}/config.yaml", PROVIDER_CONFIG, "600")
    lab.ssh("a1", f"rm -rf {PROVIDERS}/bin && mkdir {PROVIDERS}/bin")
    run = scenario.site(ok=False)
    run.assert_fault("a1", "config.yaml", "demo-helper")
    assert not run.changed
    lab.write("a1", f"{PROVIDERS}/bin/demo-helper", "#!/bin/sh\nexit 1\n", "755")
