"""Whether a restarted component does its work. Its health endpoint can answer although the cluster is broken."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Collection
from datetime import datetime, timezone

from .._base import paths
from .._base.errors import SlipwayError
from .._base.paths import Layout
from .._base.waiting import wait_for
from .._etcd.client import Etcd
from .._kube import nodes
from .._kube.api import Api
from .._model.component_steps import RestartComponents

API_SERVER = "kube-apiserver"
# The components between a node and its Ready condition.
READY_NEEDS = {API_SERVER, "balancer", "containerd", "kubelet"}
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
TRIAL_ANNOTATION = "slipway/trial-write"
# An API server that refuses the kubelets must be gone before their nodes turn NotReady, which takes 40 s.
REFUSAL_LIMIT = 15


class WorkChecks:
    """Made before anything stops. Only what works then is demanded afterwards, so a change can mend a broken host."""

    def __init__(self, spec: RestartComponents, restarting: Collection[str]) -> None:
        self._spec, self._kubelet_started = spec, 0.0
        as_node = bool(spec.node and spec.api_url)
        self._etcd_writes = "etcd" in restarting and _passes(self._write_problem)
        self._serves_node = as_node and API_SERVER in restarting and _passes(self._access_problem)
        self._api_writes = as_node and bool({API_SERVER, "kubelet"} & set(restarting)) and _passes(self._store_problem)
        self._ready = as_node and not READY_NEEDS.isdisjoint(restarting) and _passes(self._node_problem)

    def starting(self, name: str) -> None:
        # While etcd is full, no kubelet can report.
        if name == "kubelet" and self._api_writes:
            self._kubelet_started = time.time()

    def await_component(self, name: str) -> None:
        limit = min(self._spec.timeout, REFUSAL_LIMIT)
        if name == "etcd" and self._etcd_writes:
            wait_for("the restarted etcd to take a write", self._write_problem, limit)
        if name == API_SERVER and self._serves_node:
            wait_for(f"the restarted {name} to serve the node {self._spec.node}", self._access_problem, limit)
        if name == API_SERVER and self._api_writes:
            wait_for(f"the restarted {name} to take a write", self._store_problem, limit)

    def await_node(self) -> None:
        if self._ready:
            wait_for(f"Node {self._spec.node} to be Ready after the restart", self._node_problem, self._spec.timeout)

    def lift_own_alarm(self) -> None:
        """After going back. etcd keeps an alarm that the new settings raised, and with it refuses all writes."""
        if self._etcd_writes and self._spec.server:
            etcd = Etcd.of(self._spec.server)
            # etcdctl can only disarm all alarms at once.
            if etcd.alarms() == ["NOSPACE"]:
                etcd.call("alarm", "disarm")

    def _write_problem(self) -> str:
        if self._spec.server:
            Etcd.of(self._spec.server).try_write()
        return ""

    def _as_kubelet(self) -> contextlib.closing[Api]:
        ca_file = Layout(self._spec.data_dir).node_ca
        return contextlib.closing(Api(self._spec.api_url, ca_file, paths.KUBELET_CLIENT, timeout=5))

    def _access_problem(self) -> str:
        """A dry run passes authentication, authorization and admission as the kubelet's own report does."""
        with self._as_kubelet() as api:
            api.patch(f"/api/v1/nodes/{self._spec.node}/status?dryRun=All", {})
        return ""

    def _store_problem(self) -> str:
        """A real write. Of all that a node may write, its Lease has the fewest watchers."""
        with self._as_kubelet() as api:
            for value in (str(time.time()), None):
                api.patch(f"{LEASES}/{self._spec.node}", {"metadata": {"annotations": {TRIAL_ANNOTATION: value}}})
        return ""

    def _node_problem(self) -> str:
        with self._as_kubelet() as api:
            return node_problem(api, self._spec.node, self._kubelet_started)


def node_problem(api: Api, node: str, kubelet_started: float) -> str:
    summary = nodes.summary(api.get(f"/api/v1/nodes/{node}") or {"metadata": {}})
    if not summary.ready:
        return summary.why
    # The Ready condition outlasts the kubelet that reported it. A kubelet renews its lease as it starts.
    if kubelet_started and _renewed(api, node) < kubelet_started:
        return "its kubelet has not reported since it started"
    return ""


def _renewed(api: Api, node: str) -> float:
    """By the node's own clock."""
    text = (api.get(f"{LEASES}/{node}") or {}).get("spec", {}).get("renewTime")
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S.%fZ").replace(tzinfo=timezone.utc).timestamp() if text else 0


def _passes(problem: Callable[[], str]) -> bool:
    try:
        return not problem()
    except SlipwayError:
        return False
