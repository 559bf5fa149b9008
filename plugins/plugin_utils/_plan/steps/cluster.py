"""The steps that run once, on the lead."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....module_utils._kube.api import url_for
from ..components import certificates, cloud, permissions
from ..state import cluster as cluster_settings
from ..state.model import Plan, Step
from ..state.node import Node
from ..state.situation import Situation
from . import addons as addon_steps
from . import node as node_steps


def _base(situation: Situation, lead: Node) -> dict[str, Any]:
    return {"access": situation.access(lead), "timeout": lead.timeout}


def admit(plan: Plan, situation: Situation, lead: Node) -> None:
    existing = situation.view.get("nodes", {})
    servers = [node for node in situation.selected if node.host.is_server]
    unmarked = [node for node in servers if not existing.get(node.name, {}).get("control_plane")]
    nodes = [node for node in situation.selected if not node.host.is_server or node not in unmarked]
    cluster: Any = servers and {
        "objects": permissions.objects(),
        "settings": situation.cluster,
        "servers": {node.name: situation.known_servers[node.name] for node in servers},
        "tokens": cluster_settings.standing_tokens(servers[0].host),
    }
    if cluster and "cloud-provider" in situation.cluster:
        cluster["objects"] += cloud.objects(servers[0])
    elif cluster and any(node.host.state(cloud.NAME).manifest for node in servers):
        cluster["surplus"] = cloud.objects(servers[0])
    spec = {
        **_base(situation, lead),
        "cluster": cluster or None,
        "nodes": [node_steps.wanted_node(node, situation) for node in nodes],
        "mint": any(node_steps.needs_certificate(node, situation) for node in nodes if not node.host.is_server),
    }
    would = "" if not plan.steps else "record the cluster's settings and admit its nodes"
    plan.cluster_steps["admit"] = Step(
        "_admit", spec, rehearse=bool(situation.view), would=would, requires=(lead.host.name,)
    )
    if unmarked:
        mark_control_plane(plan, situation, lead, unmarked)


def mark_control_plane(plan: Plan, situation: Situation, lead: Node, servers: Sequence[Node]) -> None:
    nodes = [node_steps.wanted_node(node, situation) for node in servers]
    spec = {**_base(situation, lead), "cluster": None, "nodes": nodes, "mint": False}
    marked = all(situation.view.get("nodes", {}).get(node.name, {}).get("control_plane") for node in servers)
    would = f"mark {', '.join(node.name for node in servers)} as control plane"
    plan.cluster_steps["mark_control_plane"] = Step(
        "_admit", spec, rehearse=marked, would=would, requires=(lead.host.name,)
    )


def finish(plan: Plan, situation: Situation, lead: Node) -> None:
    existing = situation.view.get("nodes", {})
    busy = {
        host
        for group in ("host", "server", "agent", "roll_servers", "roll_agents")
        for host in plan.groups.get(group, ())
    }
    wanted = ("ready", "initialised") if "cloud-provider" in situation.cluster else ("ready",)
    watched = [
        node
        for node in situation.selected
        if node.host.name in busy or not all(map(existing.get(node.name, {}).get, wanted))
    ]
    if watched:
        spec = {**_base(situation, lead), "nodes": [node_steps.wanted_node(node, situation) for node in watched]}
        if addon_steps.may_bring_network(situation, lead):
            spec["network_follows"] = True
        inputs = {"token": ("", "admit", "token")} if plan.cluster_steps["admit"].spec["mint"] else {}
        plan.cluster_steps["ready"] = Step("_ready", spec, inputs=inputs, extras=("absent",))
    addon_steps.add(plan, situation, lead, watched)


def endpoints(situation: Situation, lead: Node) -> list[str]:
    """The URLs that an exported kubeconfig may have, the best first."""
    variables, port = lead.host.settings.variables, situation.cluster["https-listen-port"]
    if variables.api_endpoint:
        return [url_for(variables.api_endpoint, variables.api_endpoint_port or port)]
    return [
        url_for(certificates.public_address(node), variables.api_endpoint_port or port)
        for node in (lead, *situation.servers)
    ]


def kubeconfig(plan: Plan, situation: Situation, lead: Node) -> None:
    variables = lead.host.settings.variables
    spec = {
        "data_dir": lead.layout.data,
        "leaf": certificates.administrator(lead),
        "export": {
            "path": variables.kubeconfig,
            "variable": lead.host.settings.origin("slipway_kubeconfig"),
            "cluster": situation.cluster["name"],
            "merge": variables.merge_kubeconfig,
            "context": variables.context,
            "urls": endpoints(situation, lead),
            "ca": situation.ca,
        },
    }
    plan.cluster_steps["kubeconfig"] = Step("_kubeconfig", spec)
