"""Runs on a finished cluster."""

import json
import re

import yaml
from cluster.harness import lab

UNIT = "/etc/systemd/system/slipway-kube-proxy.service"
OWN_FILES = f"/etc /opt {lab.DATA}/config {lab.DATA}/components"
ETCD_DIRECTORY = f"{lab.DATA}/server/db/etcd"


def own_files(host):
    return lab.files(host, OWN_FILES)


def test_a_second_run_is_quiet_and_shows_command_lines_with_v(scenario, kube):
    processes, containers = lab.pids(), kube.containers("kube-system")
    run = scenario.site("-v")
    run.assert_quiet()
    assert not lab.restarted(processes)
    assert kube.containers("kube-system") == containers
    assert len(run.calls) == len(lab.hosts())
    assert max(run.calls.values()) <= 5, run.calls
    for host, component in (("s1", "etcd"), ("s1", "kube-apiserver"), ("s1", "kube-scheduler"), ("a1", "kubelet")):
        program, *words = lab.argv(host, component)
        (line,) = [line for line in run.output.splitlines() if re.match(rf"{host}: \S*{program} ", line)]
        assert all(word.partition("=")[0] in line for word in words)


def test_check_mode_reports_nothing_on_a_finished_cluster(scenario):
    before = lab.each(own_files)
    run = scenario.site("--check", "--diff")
    run.assert_quiet()
    assert "--- before" not in run.output
    assert lab.each(own_files) == before


def test_a_hand_edit_is_shown_and_then_repaired(scenario):
    original, processes = lab.read("a2", UNIT), lab.pids(["s1", "a1"])
    edited = original.replace("Restart=always", "Restart=no")
    lab.write("a2", UNIT, edited)

    check_run = scenario.site("--check", "--diff")
    assert check_run.changed == {"a2"}
    assert "\n-Restart=no\n+Restart=always\n" in check_run.output
    assert lab.read("a2", UNIT) == edited

    assert scenario.site().changed == {"a2"}
    assert lab.read("a2", UNIT) == original
    assert lab.units("a2", "Restart")["kube-proxy"] == "always"
    assert not lab.restarted(processes)


def etcd_arguments(config):
    def snake(mapping):
        return {key.replace("-", "_"): snake(item) if isinstance(item, dict) else item for key, item in mapping.items()}

    extra = {key: item for key, item in config.items() if key.startswith(("experimental-", "feature-gates"))}
    return {**snake({key: item for key, item in config.items() if key not in extra}), "extra": extra}


def test_each_core_module_alone_agrees_with_the_node(scenario, tmp_path):
    given = tmp_path / "given.json"
    config = yaml.safe_load(lab.read("s1", f"{ETCD_DIRECTORY}/config"))
    given.write_text(json.dumps({"etcd": etcd_arguments(config)}))
    run = scenario.start(
        "tests/cluster/install/core_modules.yml",
        "--check",
        "--diff",
        f"--extra-vars=@{given}",
        environment={"ANSIBLE_COLLECTIONS_PATH": str(lab.ROOT / "collections")},
    ).wait()
    found = run.data

    keys = {word.partition("=")[0] for word in found["arguments"]["argv"]}
    assert len(keys) == 3
    assert found["arguments"]["argv"] == [
        word for word in lab.argv("s1", "kube-apiserver") if word.split("=")[0] in keys
    ]

    assert not found["etcd_file"]["changed"], run.tail
    assert [found["etcd_file"]["path"]] == lab.flag("s1", "etcd", "config-file")
    assert lab.ssh("s1", f"stat -c %a {ETCD_DIRECTORY} {ETCD_DIRECTORY}/config").split() == ["700", "600"]

    runtime = lab.read("a1", f"{lab.DATA}/config/containerd.toml")
    assert found["labelling"]["enabled"] == ("enable_selinux = true" in runtime)
    assert (found["labelling"]["host_mode"] != "disabled") == lab.exists("a1", "/sys/fs/selinux/enforce")

    assert [provider["name"] for provider in found["providers"]["providers"]] == ["demo-helper"]
    assert found["providers"]["kubelet_args"] == [word for word in lab.argv("a1", "kubelet") if "credential" in word]
