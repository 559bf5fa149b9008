"""What a run publishes as slipway_result. In AWX it is the job's artifact, so nothing in it is secret."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from ....module_utils._model.removal_steps import DeleteNodes
from ..state.model import Plan, Request
from ..state.recorded import Recorded
from ..state.tasks import Task
from . import status

# These leave no cluster to describe, or go on to the plan of site.yml.
SILENT = ("reset", "restore", "adopt")
PLAYBOOKS = {"_rotate_on": "rotate"}


def planned(operation: str, request: Request, plan: Plan) -> dict[str, Any]:
    """The cluster as it will be if all goes well."""
    if plan.faults or operation in SILENT:
        return {}
    cluster = Recorded(request, leaving=plan.groups.get("reset", ()))
    found = _by_token(request) or _by_servers(cluster, plan)
    nodes = {name: "server" if node.control_plane else "agent" for name, node in found.pop("nodes").items()}
    removal = plan.cluster_steps.get(Task.DELETE_NODES)
    for name in removal.spec_as(DeleteNodes).nodes if removal else ():
        nodes.pop(name, None)
    return {**found, "playbook": PLAYBOOKS.get(operation, operation), "nodes": nodes}


def _by_servers(cluster: Recorded, plan: Plan) -> dict[str, Any]:
    if "nodes" in plan.summary:
        return {
            "cluster": plan.summary["cluster"],
            "version": plan.summary["version"],
            "endpoint": plan.export.urls[0] if plan.export else "",
            "ca_hash": plan.export.ca if plan.export else "",
            "nodes": cluster.nodes,
        }
    return {
        "cluster": cluster.name,
        "version": cluster.settings.get("versions", {}).get("kubernetes", ""),
        "endpoint": status.endpoint(cluster),
        "ca_hash": cluster.lead.ca if cluster.lead else "",
        "nodes": cluster.nodes,
    }


def _by_token(request: Request) -> dict[str, Any]:
    """Agents alone learn nothing of the cluster's other nodes."""
    for host in request.hosts:
        discovery = host.survey.discovery
        if settings := discovery.cluster.settings:
            return {
                "cluster": settings["name"],
                "version": settings["versions"]["kubernetes"],
                "endpoint": host.settings["server"],
                "ca_hash": _hash(discovery.ca),
                "nodes": {},
            }
    return {}


def final(summary: Mapping[str, Any], failed: Sequence[str], *, endpoint: str, ca: str, check: bool) -> dict[str, Any]:
    """`endpoint` and `ca` are what the run's steps came upon, if they did. A new cluster's plan cannot know its CA."""
    found = summary["artifact"]
    converged = {node["name"]: node["role"] for host, node in summary.get("nodes", {}).items() if host not in failed}
    nodes = sorted({**found["nodes"], **converged}.items(), key=lambda node: (node[1] != "server", node[0]))
    return {
        **found,
        "check_mode": check,
        "endpoint": endpoint or found["endpoint"],
        "ca_hash": found["ca_hash"] or _hash(ca),
        "nodes": [{"name": name, "role": role} for name, role in nodes],
        "not_done": sorted({*summary["unread"], *filter(None, failed)}),
    }


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest() if text else ""
