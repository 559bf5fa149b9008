"""How soon a change of NetworkPolicy takes effect in a full cluster, and how the work grows with its size."""

from __future__ import annotations

import contextlib
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network
from typing import Any, NamedTuple

from ansible_collections.slipway.k8s.plugins.module_utils._policy import (
    config_maps,
    nftables,
    objects,
    pod_addresses,
    rules,
)
from kubernetes import client

from lab.layout import GATEWAY, Host
from lab.system import LabError

from .. import cluster
from ..hosts import Hosts
from ..results import Results
from .idle import usage_on

PODS = 1000
PODS_ON_A_NODE, PODS_IN_A_NAMESPACE, PODS_OF_AN_APP = 100, 50, 5
SAMPLES = 5
PORT = 8099
SIMULATED = {"bench": "policy"}


class World(NamedTuple):
    namespaces: dict[str, dict[str, str]]
    pods: list[dict[str, Any]]
    policies: list[dict[str, Any]]


def _policy(namespace: str, app: str, **allowed: Any) -> dict[str, Any]:
    spec = {"podSelector": {"matchLabels": {"app": app}}, "policyTypes": [each.title() for each in allowed], **allowed}
    return {"metadata": {"namespace": namespace, "name": app}, "spec": spec}


def simulated(ranges: dict[str, str]) -> World:
    """Each application has a policy: one of its namespace may call it, and it may call one of the next namespace."""
    nodes, world = list(ranges), World({}, [], [])
    for number in range(len(nodes) * PODS_ON_A_NODE):
        space, app, node = number // PODS_IN_A_NAMESPACE, number // PODS_OF_AN_APP % 10, nodes[number % len(nodes)]
        namespace = f"bench-policy-{space}"
        world.namespaces[namespace] = {**SIMULATED, "number": str(space)}
        container = {"name": "main", "image": cluster.IMAGE, "ports": [{"name": "web", "containerPort": 8080}]}
        address = str(ip_network(ranges[node])[2 + number // len(nodes)])
        world.pods.append(
            {
                "metadata": {
                    "namespace": namespace,
                    "name": f"p{number}",
                    "uid": str(number),
                    "labels": {"app": f"a{app}"},
                },
                "spec": {"nodeName": node, "tolerations": [{"operator": "Exists"}], "containers": [container]},
                "status": {"podIP": address, "podIPs": [{"ip": address}]},
            }
        )
        if number % PODS_OF_AN_APP == 0:
            peer = {"podSelector": {"matchLabels": {"app": f"a{(app + 1) % 10}"}}}
            beyond = {**peer, "namespaceSelector": {"matchLabels": {"number": str(space + 1)}}}
            web = [{"port": "web"}]
            ingress, egress = [{"from": [peer], "ports": web}], [{"to": [beyond], "ports": web}]
            world.policies.append(_policy(namespace, f"a{app}", ingress=ingress, egress=egress))
    return world


def _work(pods: int) -> float:
    """CPU time from the objects to every node's table."""
    ranges = {f"n{number}": f"10.42.{number}.0/24" for number in range(pods // PODS_ON_A_NODE)}
    world, started = simulated(ranges), time.process_time()
    spans = {node: [objects.span(cidr)] for node, cidr in ranges.items()}
    running = pod_addresses.assign(filter(None, map(objects.pod, world.pods)), {}, spans).pods
    for own in rules.by_node(map(objects.policy, world.policies), running, world.namespaces).values():
        nftables.script(config_maps.Published("1", config_maps.pack(own)).rules, {}, "cni0")
    return time.process_time() - started


def _fill(core: Any, networking: Any) -> World:
    """The simulated pods are on Nodes that have no kubelet."""
    names = [f"simulated-{number}" for number in range(PODS // PODS_ON_A_NODE)]
    for name in names:
        core.create_node({"metadata": {"name": name, "labels": SIMULATED}})
    cluster.until("the Nodes' ranges", lambda: all(core.read_node(name).spec.pod_cidr for name in names))
    world = simulated({name: core.read_node(name).spec.pod_cidr for name in names})
    for name, labels in world.namespaces.items():
        core.create_namespace({"metadata": {"name": name, "labels": labels}})

    def create(pod: dict[str, Any]) -> None:
        namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
        cluster.until("a pod to be accepted", lambda: core.create_namespaced_pod(namespace, pod))
        core.patch_namespaced_pod_status(name, namespace, {"status": pod["status"]})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(create, world.pods))
    for policy in world.policies:
        networking.create_namespaced_network_policy(policy["metadata"]["namespace"], policy)
    return world


def _answers(agent: str) -> bool:
    with contextlib.suppress(OSError), socket.create_connection((Host(agent).address, PORT), 0.02):
        return True
    return False


def _await(agent: str, is_open: bool) -> None:
    started = time.monotonic()
    while _answers(agent) != is_open:
        if time.monotonic() - started > cluster.LIMIT:
            raise LabError(f"A change of policy had no effect on {agent} within {cluster.LIMIT} s.")
        time.sleep(0.01)


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    for __ in range(SAMPLES * rounds):
        for pods in (PODS, 10 * PODS):
            results.add(f"policy.rules.{pods}", _work(pods))
    cluster.ensure(hosts)
    core, agent = cluster.api(), hosts.agents[0]
    networking = client.NetworkingV1Api(core.api_client)
    world = _fill(core, networking)
    namespace, served = next(iter(world.namespaces)), cluster.pod(agent, "exec httpd -f -p 8080")
    served["metadata"]["labels"] = {"app": "served"}
    served["spec"]["containers"][0]["ports"] = [{"containerPort": 8080, "hostPort": PORT}]
    core.create_namespaced_pod(namespace, served)
    _await(agent, True)
    # Its rules name every simulated pod.
    everyone, outside = {"namespaceSelector": {"matchLabels": SIMULATED}}, {"ipBlock": {"cidr": f"{GATEWAY}/32"}}
    networking.create_namespaced_network_policy(namespace, _policy(namespace, "served", ingress=[{"from": [everyone]}]))
    for is_open in (False, True) * SAMPLES * rounds:
        time.sleep(2)
        changed, started = (
            _policy(namespace, "served", ingress=[{"from": [everyone, *[outside] * is_open]}]),
            time.monotonic(),
        )
        networking.replace_namespaced_network_policy("served", namespace, changed)
        _await(agent, is_open)
        if is_open:
            results.add("policy.change", time.monotonic() - started)
    results.add("policy.memory", usage_on(agent, "own").megabytes)
    for name in world.namespaces:
        core.delete_collection_namespaced_pod(name, grace_period_seconds=0)
        core.delete_namespace(name)
    core.delete_collection_node(label_selector="bench=policy")
    cluster.until("the policies to go", lambda: not networking.list_network_policy_for_all_namespaces(limit=1).items)
