"""reset takes Slipway off, and leaves Docker and the firewall working."""

from cluster.harness import lab
from cluster.harness.scenario import CONFIRM
from cluster.used_hosts import past


def test_dockers_container_has_run_throughout_and_keeps_its_network(scenario):
    scenario.playbook("reset", CONFIRM)
    assert past.docker_container() == (scenario.logs / "docker").read_text()
    assert lab.ssh("a1", f"docker run --rm {lab.REGISTRY}/library/busybox echo new").strip() == "new"
    for path in ("/run/slipway-containerd", "/srv/kubelet", lab.DATA):
        assert not lab.exists("a1", path)
    assert lab.exists("a1", "/etc/cni/net.d/87-old.conflist")
    assert "slipway-node" not in lab.ssh("s1", "ufw status")
