"""The install works on the Debian before the lab's own."""

from cluster.harness import workload


def test_the_nodes_run_debian_12(kube):
    assert {node.status.node_info.os_image for node in kube.nodes().values()} == {"Debian GNU/Linux 12 (bookworm)"}


def test_workloads_run(kube):
    workload.check(kube)


def test_a_second_run_is_quiet(scenario):
    scenario.site().assert_quiet()
