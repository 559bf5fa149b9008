"""What is refused, and what a check says. Neither changes a host."""

import pytest
from cluster.harness import lab


@pytest.mark.before_converge
def test_the_mirror_has_the_versions_to_start_from(scenario):
    assert lab.versions("old")["slipway_version"] == scenario.inventory["all"]["vars"]["slipway_version"]


def test_wrong_steps_are_refused_and_a_check_tells_the_plan(scenario):
    server, agent, new = lab.hosts("server")[0], lab.hosts("agent")[0], {"all": lab.versions("new")}
    processes, programs = lab.pids(), lab.files(server, "/opt")

    wrong = {"slipway_version": "1.35.0", "slipway_versions": {"etcd": "3.5.15"}}
    run = scenario.site(overlay={"all": wrong}, ok=False)
    run.assert_fault(server, "slipway_version", "skip a minor", "1.34 first")
    run.assert_fault(server, "slipway_versions", "downgrade")
    run = scenario.site(f"--limit={agent}", overlay=new, ok=False)
    run.assert_fault(agent, "cannot work with servers at 1.33.4")

    run = scenario.playbook("upgrade", "--check", "--diff", overlay=new)
    for words in (
        "save a snapshot",
        "take etcd from 3.5.16 to 3.5.17",
        "take kube-apiserver from 1.33.4 to 1.34.3",
        f"cordon and drain {agent}",
        "+ExecStart=/opt/slipway/kubernetes/1.34.3/kubelet",
        "replace /opt/cni/bin/bridge",
    ):
        assert words in run.output, run.tail
    assert not lab.restarted(processes)
    assert lab.files(server, "/opt") == programs
