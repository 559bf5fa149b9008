"""What the containers' kernel lacks: WireGuard and SCTP."""

from cluster.harness import lab, policies, workload

SECONDS = 8


def test_the_kernels_wireguard_talks_to_wireguard_go(machine, scenario):
    lab.command("add", "a1")
    scenario.site("--limit=a1")
    assert "wireguard" in machine.ssh("ip -d link show slipway.wg").split()
    assert not lab.succeeds(machine.name, "command -v wireguard-go") and lab.succeeds("a1", "command -v wireguard-go")
    kube = machine.kube()
    with workload.web_pods(kube, [machine.name, "a1"], 600) as (namespace, addresses):
        fetch = f"wget -qO- http://{addresses[machine.name]}:{workload.PORT}/"
        machine.wait("the page", lambda: kube.execute(namespace, "a1", fetch) == machine.name)
    assert int(machine.ssh("wg show slipway.wg transfer").split()[1]) > 0
    scenario.remove_node("a1")
    lab.command("remove", "a1")


def test_network_policy_holds_for_sctp(machine):
    with policies.nine_pods([machine.name], ("TCP", "SCTP"), SECONDS) as pods:
        pods.check_random_sets(range(300, 304))
