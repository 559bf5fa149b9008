"""The end of one cluster, and a new one on s1 and a1."""

from cluster.harness import lab, probes, workload
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM

VOLUME = "/var/lib/kubelet/plugins/volume"
# On the same device as the kubelet's directory, so that comparing devices would not notice the mount.
SOURCE = "/var/lib/precious"


def test_reset_needs_confirmation(scenario):
    processes = lab.pids()
    run = scenario.playbook("reset", "--extra-vars=slipway_confirm=another", ok=False)
    assert "slipway_confirm" in "".join(run.faults)
    assert not lab.restarted(processes)


def test_reset_spares_mounted_data_and_allows_a_fresh_install(scenario, kube):
    lab.write("a1", f"{SOURCE}/marker", "kept\n")
    lab.ssh("a1", f"mkdir -p {VOLUME} && mount --bind {SOURCE} {VOLUME}")
    lab.ssh("a1", f"systemd-run --collect --unit=busy --service-type=exec --working-directory={VOLUME} sleep infinity")

    scenario.playbook("reset", CONFIRM)

    assert lab.read("a1", f"{SOURCE}/marker") == "kept\n"
    lab.command("ssh", "a1", "systemctl stop busy", check=False)
    assert not lab.KUBECONFIG.exists()
    for host in lab.hosts():
        assert not lab.running(host)
        assert lab.ssh(host, "find /etc/systemd/system /etc/cni -name '*slipway*' 2>/dev/null; true") == ""
        assert not lab.exists(host, lab.DATA)
        assert "containerd-shim" not in lab.ssh(host, "cat /proc/[0-9]*/comm 2>/dev/null; true")
        assert not {"cni0", "slipway.vx"} & set(lab.ssh(host, "ls /sys/class/net").split())

    lab.command("remove", "s2", "s3")
    scenario.forget()
    scenario.site()
    fresh = Kube()
    assert fresh.ca != kube.ca
    assert set(fresh.nodes()) == fresh.ready_nodes() == {"s1", "a1"}
    probes.assert_one_cluster("s1")
    workload.check(fresh)
