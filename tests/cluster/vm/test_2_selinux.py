"""The same machine, booted with SELinux and Debian's policy. That policy is permissive: it labels, and only logs."""

import re

from cluster.harness import lab

RELABEL_SECONDS = 1500
SELINUX = {"all": {"slipway_config": {"selinux": True}}}


def test_the_cluster_comes_back_under_selinux(machine):
    machine.ssh("touch /.autorelabel && sync")
    lab.command("cmdline", machine.name, "security=selinux")
    lab.command("stop", machine.name)
    lab.command("start", machine.name, timeout=RELABEL_SECONDS)
    assert machine.ssh("getenforce") == "Permissive"
    machine.await_boot()


def test_a_run_labels_our_files(machine, scenario):
    scenario.keep(SELINUX)
    assert not scenario.site().warnings
    types = {
        "/opt/slipway/kubernetes/*/kubectl": "bin_t",
        f"{lab.DATA}/config/containerd.toml": "container_var_lib_t",
        f"{lab.DATA}/agent/containerd/*overlayfs/snapshots": "container_file_t",
        f"{lab.DATA}/server/pki": "var_lib_t",
    }
    for path, wanted in types.items():
        # The label that the file has, and the one that a relabelling of the disk would give it.
        labels = machine.ssh(f"stat --format=%C {path} && matchpathcon -n {path}").split()
        assert [label.split(":")[2] for label in labels] == [wanted, wanted], path


def test_two_pods_get_different_labels(machine):
    for pod in ("one", "two"):
        machine.create_pod(pod, "exec sleep 86400")
    labels = [machine.execute(pod, "cat /proc/1/attr/current") for pod in ("one", "two")]
    print(*labels)
    assert all(re.fullmatch(r"system_u:system_r:container_t:s0:c\d+,c\d+", label) for label in labels)
    assert labels[0] != labels[1]


def test_without_the_option_the_host_is_followed(scenario):
    scenario.forget()
    scenario.site().assert_quiet()
