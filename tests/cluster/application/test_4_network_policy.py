"""NetworkPolicy: what gets through, from a pod's first packet on, and while things are down."""

import contextlib
import json
import re

import pytest
from cluster.harness import application as app
from cluster.harness import lab, policies
from cluster.harness.addons import get, kubectl, listed
from cluster.harness.waiting import until
from unit.support.policies import policy

full = pytest.mark.full
LEASES = "/run/slipway/ipam/slipway"
CLIENTS = {"matchLabels": {"role": "client"}}
# x/a is on a1, and x/b on a2.
ONLY_CLIENTS = policy("x", "clients", ingress=[{"from": [{"namespaceSelector": {}, "podSelector": CLIENTS}]}])
DENY_ALL = policy("y", "deny", ingress=[], egress=[])
_SEES_THE_TABLE_AGAIN = """
import subprocess, time
subprocess.run(["nft", "flush", "ruleset"], check=True)
while subprocess.run(["nft", "list", "table", "inet", "slipway"], capture_output=True).returncode:
    time.sleep(0.05)
"""


@pytest.fixture(scope="module")
def pods(scenario):
    if not scenario.converged:
        scenario.converge()
    with policies.nine_pods(["a1", "a2"]) as made:
        yield made


@contextlib.contextmanager
def stopped(host, unit):
    lab.ssh(host, f"systemctl stop slipway-{unit}")
    try:
        yield
    finally:
        lab.ssh(host, f"systemctl start slipway-{unit}")


def calling(key, node, address, **more):
    """Its first act is one call. It gives up before TCP would send its first packet again."""
    # As the container's first process, nc would ignore the signal.
    item = policies.pod(key, node, f"timeout 0.9 nc {address} 80; exit $?", **more)
    item["spec"]["restartPolicy"] = "Never"
    return item


def outcomes(items):
    """How many of these pods, all of one namespace, end in each phase."""
    app.apply(*items)
    namespace, names = items[0]["metadata"]["namespace"], [item["metadata"]["name"] for item in items]

    def ended():
        found = [item for item in listed(namespace, "pods") if item["metadata"]["name"] in names]
        phases = [item["status"]["phase"] for item in found]
        return set(phases) <= {"Succeeded", "Failed"} and {phase: phases.count(phase) for phase in phases}

    counted = until("the pods to end", ended, 180, pause=1)
    kubectl("delete", "pods", f"--namespace={namespace}", *names)
    return counted


def dropped(node, counter):
    return int(re.search(r"packets (\d+)", lab.ssh(node, f"nft list counter inet slipway {counter}"))[1])


def test_a_cluster_without_policies_has_no_rules(pods):
    assert not any(lab.each(lambda host: lab.succeeds(host, "nft list table inet slipway")).values())


def test_a_few_random_sets_of_policies_do_as_the_analyzer_says(pods):
    pods.check_random_sets(range(3))


@full
def test_a_hundred_more_do_so_too(pods):
    pods.check_random_sets(range(3, 103))


@pytest.mark.parametrize("count", [4, pytest.param(50, marks=full)])
def test_a_new_pods_first_call_fails_under_default_deny_and_succeeds_once_allowed(pods, count):
    address = pods.addresses["x/a"][0]
    jobs = [calling(f"y/job-{n}", f"a{n % 2 + 1}", address, labels=CLIENTS["matchLabels"]) for n in range(count)]
    pods.enforce()
    # No time passes between the first policy of the cluster and the pods.
    app.apply(DENY_ALL)
    assert outcomes(jobs) == {"Failed": count}
    to_x = {"to": [{"namespaceSelector": {"matchLabels": {"stage": "live"}}}]}
    app.apply(ONLY_CLIENTS, policy("y", "out", CLIENTS, egress=[to_x]))
    assert outcomes(jobs) == {"Succeeded": count}


def test_a_hook_can_call_and_probes_pass(pods):
    hook = {"postStart": {"exec": {"command": ["timeout", "0.9", "nc", pods.addresses["x/a"][0], "80"]}}}
    probe = {"tcpSocket": {"port": 8080}, "periodSeconds": 1}
    labels = CLIENTS["matchLabels"]
    app.apply(policies.pod("y/hooked", "a2", "exec httpd -f -p 8080", labels, lifecycle=hook, readinessProbe=probe))
    kubectl("wait", "--namespace=y", "pod/hooked", "--for=condition=Ready", "--timeout=40s")
    assert get("y", "pod", "hooked")["status"]["containerStatuses"][0]["restartCount"] == 0
    app.delete("--namespace=y", "pod/hooked")


def test_neither_the_node_itself_nor_link_local_addresses_are_a_way_round(pods):
    def link_local(text):
        return re.search(r"inet6 (fe80:[^/]+)", text)[1] + "%eth0"

    neighbour = link_local(kubectl("exec", "--namespace=x", "b", "--", "ip", "address", "show", "eth0"))
    host = link_local(lab.ssh("a2", "ip address show cni0"))
    gateway = pods.addresses["y/a"][0].rpartition(".")[0] + ".1"
    ways = {("y/a", address, "TCP", 80) for address in (neighbour, host, gateway, lab.address("a2"), lab.address("a1"))}
    pods.enforce()
    assert pods.answered(list(ways)) == ways
    pods.enforce(DENY_ALL)
    assert pods.answered(list(ways)) == set()
    pods.enforce(policy("y", "own-node", egress=[{"to": [{"ipBlock": {"cidr": f"{lab.address('a2')}/32"}}]}]))
    assert pods.answered(list(ways)) == {("y/a", lab.address("a2"), "TCP", 80)}


def test_a_block_in_the_pod_range_matches_pods_and_drops_are_counted_across_changes(pods):
    target, excepted = pods.addresses["x/a"][0], pods.addresses["z/a"][0]
    block = {"cidr": "10.42.0.0/16", "except": [f"{excepted}/32"]}
    pods.enforce(policy("x", "block", ingress=[{"from": [{"ipBlock": block}]}]))
    assert dropped("a1", "ingress/x/a") == 0
    assert pods.reaches("y/a", target) and pods.reaches("y/b", target) and not pods.reaches("z/a", target)
    count = dropped("a1", "ingress/x/a")
    app.apply(DENY_ALL)
    pods.settle()
    assert dropped("a1", "ingress/x/a") == count > 0 == dropped("a1", "ingress/x/c")


def take_address(key, address, labels=None):
    """Makes a pod on a2 that gets this address if it is free, and returns the one that it has."""
    before = f"{address.rpartition('.')[0]}.{int(address.rpartition('.')[2]) - 1}"
    lab.write("a2", f"{LEASES}/last_reserved_ip.0", before)
    app.apply(policies.pod(key, "a2", labels=labels))
    return policies.addresses_of(key)[0]


def test_an_address_carries_no_right_to_its_next_pod(pods):
    pods.enforce(ONLY_CLIENTS)
    target = pods.addresses["x/a"][0]
    app.apply(policies.pod("z/allowed", "a2", labels=CLIENTS["matchLabels"]))
    [address] = policies.addresses_of("z/allowed")
    assert pods.reaches("z/allowed", target, node="a2")
    app.delete("--namespace=z", "pod/allowed")
    until("the address to be free", lambda: not lab.exists("a2", f"{LEASES}/{address}"))
    lab.write(
        "a2", f"{LEASES}/last_reserved_ip.0", f"{address.rpartition('.')[0]}.{int(address.rpartition('.')[2]) - 1}"
    )
    assert outcomes([calling("z/denied", "a2", target)]) == {"Failed": 1}
    assert lab.read("a2", f"{LEASES}/last_reserved_ip.0") == address


@full
def test_a_node_with_old_rules_keeps_their_addresses_out_of_use_and_status_names_it(scenario, pods):
    target = pods.addresses["x/a"][0]
    app.apply(policies.pod("z/allowed", "a2", labels=CLIENTS["matchLabels"]))
    [address] = policies.addresses_of("z/allowed")
    assert not [text for text in scenario.playbook("status").warnings if "NetworkPolicy" in text]
    with stopped("a1", "sync"):
        app.delete("--namespace=z", "pod/allowed")
        until("the reservation", lambda: lab.read("a2", f"{LEASES}/{address}") == "slipway-policy")
        assert take_address("z/denied", address) != address
        assert not pods.reaches("z/denied", target, node="a2")
        [warning] = [text for text in scenario.playbook("status").warnings if "NetworkPolicy" in text]
        assert "rules of a1 are stale" in warning
    until("the address to be free", lambda: not lab.exists("a2", f"{LEASES}/{address}"))
    app.delete("--namespace=z", "pod/denied")


@pytest.mark.parametrize(("host", "unit"), [("a2", "sync"), pytest.param("s1", "upkeep", marks=full)])
def test_an_outage_holds_up_only_namespaces_with_a_policy(pods, host, unit):
    with stopped(host, unit):
        app.apply(policies.pod("x/held", "a2"))
        assert outcomes([calling("z/free", "a2", pods.addresses["z/a"][0])]) == {"Succeeded": 1}
        assert not pods.reaches("z/a", pods.addresses["x/b"][0])
        assert "podIP" not in get("x", "pod", "held")["status"]
    policies.addresses_of("x/held")
    app.delete("--namespace=x", "pod/held")


@full
def test_the_rules_stay_without_the_api_and_come_back_after_a_flush_and_a_reboot(pods, kube):
    with stopped("s1", "kube-apiserver"):
        lab.ssh("a2", "systemctl restart slipway-sync")
        lab.ssh("a2", "timeout 20 python3 -", stdin=_SEES_THE_TABLE_AGAIN)
        assert not pods.reaches("y/a", pods.addresses["x/b"][0]) and pods.reaches("y/a", pods.addresses["y/c"][0])
        lab.command("stop", "a2")
        lab.command("start", "a2")
        until("the rules", lambda: lab.succeeds("a2", "nft list counter inet slipway ingress/x/b"))
    kube.await_boot("a2")
    for key in (key for key, node in pods.nodes.items() if node == "a2"):
        until(
            f"{key} to start again",
            lambda key=key: policies.addresses_of(key) != pods.addresses[key] or "x/" not in key,
            120,
        )
    until("the pods", lambda: pods.listen() or pods.reaches("y/a", pods.addresses["y/c"][0]), 120)
    assert not pods.reaches("y/a", pods.addresses["x/b"][0])


def test_an_agent_reads_neither_another_nodes_pods_nor_its_rules(pods):
    script = """
import ssl, sys, urllib.error, urllib.request
context = ssl.create_default_context(cafile="/var/lib/slipway/agent/ca.crt")
context.load_cert_chain("/var/lib/kubelet/pki/kubelet-client-current.pem")
for path in sys.argv[1:]:
    try:
        print(urllib.request.urlopen("https://127.0.0.1:6444/api/v1/" + path, context=context).status)
    except urllib.error.HTTPError as error:
        print(error.code)
"""
    maps = f"namespaces/{policies.MAPS}/configmaps?fieldSelector=metadata.name%3D"
    expected = {
        **dict.fromkeys(["namespaces/x/pods/a", f"{maps}rules.a1"], "200"),
        **dict.fromkeys(["namespaces/x/pods/b", "pods", "namespaces", f"{maps}rules.a2", f"{maps}report.a2"], "403"),
    }
    assert dict(zip(expected, lab.python("a1", script, *expected).split())) == expected


@full
def test_disable_network_policy_takes_everything_away_and_status_says_so(scenario, pods):
    scenario.site(overlay={"server": {"slipway_host_config": {"disable-network-policy": True}}})
    until("the rules to go", lambda: pods.reaches("z/a", pods.addresses["x/a"][0]))
    until("its namespace to go", lambda: not get("", "namespace", policies.MAPS))
    assert outcomes([calling("x/free", "a2", pods.addresses["x/a"][0])]) == {"Succeeded": 1}
    assert "they are not enforced, as disable-network-policy is set" in " ".join(scenario.playbook("status").warnings)
    before = json.dumps([item["status"]["containerStatuses"] for item in listed("x", "pods")])
    scenario.site()
    until("the rules to hold for pods that run", lambda: not pods.reaches("z/a", pods.addresses["x/a"][0]))
    assert json.dumps([item["status"]["containerStatuses"] for item in listed("x", "pods")]) == before
