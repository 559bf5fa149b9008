"""How soon a LoadBalancer Service has its addresses and a claim its volume, alone and beside many others."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from typing import Any

from .. import cluster
from ..hosts import Hosts
from ..results import Results

MANY = 500
SAMPLES = 3
# Above the ports that the cluster reserves for itself.
FIRST_PORT = 20000
NAMESPACE = "bench-packaged"
SELECTED_NODE = "volume.kubernetes.io/selected-node"


class Objects:
    def __init__(self, node: str, nodes: int) -> None:
        self._core, self._node, self._nodes, self._numbers = cluster.api(), node, nodes, itertools.count(FIRST_PORT)

    def service(self) -> Callable[[], bool]:
        """Each of these makes one, and returns how to tell that it is done."""
        number = next(self._numbers)
        spec = {"type": "LoadBalancer", "ports": [{"port": number}], "allocateLoadBalancerNodePorts": False}
        self._core.create_namespaced_service(NAMESPACE, {"metadata": {"name": f"s{number}"}, "spec": spec})

        def published() -> bool:
            status = self._core.read_namespaced_service(f"s{number}", NAMESPACE).status
            return len(status.load_balancer.ingress or ()) == self._nodes

        return published

    def claim(self) -> Callable[[], bool]:
        """With the annotation that the scheduler sets once it has chosen the pod's node."""
        metadata: dict[str, Any] = {"name": f"c{next(self._numbers)}", "annotations": {SELECTED_NODE: self._node}}
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        self._core.create_namespaced_persistent_volume_claim(NAMESPACE, {"metadata": metadata, "spec": spec})
        read = self._core.read_namespaced_persistent_volume_claim
        return lambda: bool(read(metadata["name"], NAMESPACE).status.phase == "Bound")


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    cluster.ensure(hosts)
    core, objects = cluster.api(), Objects(hosts.agents[0], len(hosts.present))
    core.create_namespace({"metadata": {"name": NAMESPACE}})
    kinds = {"address": objects.service, "claim": objects.claim}
    for size, others in {"few": 0, "many": MANY}.items():
        for done in [make() for make in kinds.values() for __ in range(others)]:
            cluster.until("the other Services and claims", done)
        for (kind, make), __ in itertools.product(kinds.items(), range(SAMPLES * rounds)):
            started = time.monotonic()
            cluster.until(f"the {kind}", make())
            results.add(f"packaged.{kind}.{size}", time.monotonic() - started)
            time.sleep(1)
    core.delete_namespace(NAMESPACE)
    cluster.until("the volumes to go", lambda: not core.list_persistent_volume().items)
