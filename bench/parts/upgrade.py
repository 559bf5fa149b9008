"""An upgrade by one minor version, by each side in turn. Each drain has a pod of a Deployment to evict."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any

from kubernetes import client

from lab.layout import Builds
from lab.system import run

from .. import cluster, installs, kubeadm, runs
from ..hosts import LAB, Hosts
from ..results import Results

# It ends at once when it is told to, so that a drain lasts no longer than it must.
SERVE = "trap exit TERM; httpd -p 8080; sleep 2147483647 & wait"


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    old = json.loads(run(LAB, "versions", "old"))
    earlier = f"--extra-vars={json.dumps(old)}"
    for number in range(1, rounds + 1):
        baseline = kubeadm.supply(old["slipway_version"])
        installs.by_kubeadm(hosts, hosts.standard, "upgrade-kubeadm-install", baseline, earlier)
        _upgrade(hosts, results, "kubeadm", number, runs.PLAYBOOKS / "kubeadm_upgrade.yml", kubeadm.supply())
        installs.by_slipway(hosts, hosts.standard, "upgrade-slipway-install", runs.packaged([]), earlier)
        _upgrade(hosts, results, "slipway", number, runs.SITE)


def _upgrade(hosts: Hosts, results: Results, side: str, number: int, playbook: Path, *arguments: str) -> None:
    core, version = cluster.api(), f"v{Builds.required().versions()['kubernetes']}"
    apps = client.AppsV1Api(core.api_client)
    apps.create_namespaced_deployment("default", _deployment(len(hosts.present)))
    cluster.until("the Deployments", lambda: _rolled_out(apps))
    upgrade = runs.playbook(f"upgrade-{side}-{number}", playbook, *arguments)
    cluster.until(
        f"every node to run {version}", lambda: all(_serves(each, version) for each in core.list_node().items)
    )
    cluster.until("the Deployments and DaemonSets", lambda: _rolled_out(apps))
    cluster.await_working(hosts.present, hosts.agents[-1])
    results.add(f"upgrade.{side}", time.monotonic() - upgrade.started)


def _deployment(replicas: int) -> dict[str, Any]:
    labels = {"app": "bench"}
    spread = {"topologyKey": "kubernetes.io/hostname", "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
    pod = {
        "containers": [{"name": "main", "image": cluster.IMAGE, "command": ["sh", "-c", SERVE]}],
        # As on Slipway's servers, which have no taint.
        "tolerations": [{"key": "node-role.kubernetes.io/control-plane", "operator": "Exists"}],
        "topologySpreadConstraints": [{**spread, "labelSelector": {"matchLabels": labels}}],
    }
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"metadata": {"name": "bench"}, "spec": spec}


def _serves(node: Any, version: str) -> bool:
    # conda-forge's builds add a suffix to the version.
    return node.status.node_info.kubelet_version.partition("-")[0] == version and not node.spec.unschedulable


def _rolled_out(apps: Any) -> bool:
    return all(
        each.spec.replicas == each.status.updated_replicas == each.status.available_replicas
        for each in apps.list_deployment_for_all_namespaces().items
    ) and all(
        each.status.desired_number_scheduled == each.status.updated_number_scheduled == each.status.number_available
        for each in apps.list_daemon_set_for_all_namespaces().items
    )
