"""The steps that run once, on the lead."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....module_utils._base.urls import url_for
from ....module_utils._model import packaged
from ....module_utils._model.access_steps import GrantUsers
from ....module_utils._model.cluster import ADOPTED
from ....module_utils._model.key_state import ADMINS, FIRST_ADMINS
from ....module_utils._model.node_steps import Admit, ClusterSetup, WaitForNodes
from ..components import certificates, cloud, permissions, runtime
from ..components.packaged import servicelb
from ..state import cluster as cluster_settings
from ..state import identity, inputs
from ..state.controller_steps import ExportKubeconfig
from ..state.model import Plan
from ..state.node import Node
from ..state.recorded import export_of
from ..state.situation import Situation
from ..state.tasks import Task
from . import addons as addon_steps
from . import node as node_steps


def _unmarked(situation: Situation) -> list[Node]:
    servers = (node for node in situation.selected if node.host.is_server)
    return [node for node in servers if not situation.view.node(node.name).control_plane]


def admit_spec(situation: Situation, lead: Node) -> Admit:
    servers, unmarked = [node for node in situation.selected if node.host.is_server], _unmarked(situation)
    nodes = [node for node in situation.selected if node not in unmarked]
    return Admit(
        situation.access(lead),
        lead.timeout,
        cluster=_setup(situation, servers) if servers else None,
        nodes=[node_steps.wanted_node(node, situation) for node in nodes],
        mint=any(node_steps.needs_certificate(node, situation) for node in nodes if not node.host.is_server),
        runtime_classes=[] if "runtimes" in lead["disable"] else runtime.runtime_classes(situation.selected),
    )


def admit(plan: Plan, situation: Situation, lead: Node) -> None:
    plan.add(
        None,
        Task.ADMIT,
        admit_spec(situation, lead),
        supports_check_mode=bool(situation.view),
        check_message="record the cluster's settings and admit its nodes" if plan.steps else "",
        requires=(lead.host.name,),
    )
    if unmarked := _unmarked(situation):
        mark_control_plane(plan, situation, lead, unmarked)


def _setup(situation: Situation, servers: Sequence[Node]) -> ClusterSetup:
    has_cloud = "cloud-provider" in situation.cluster
    had_cloud = not has_cloud and any(node.host.state(cloud.NAME).manifest for node in servers)
    objects = permissions.objects()
    surplus: list[dict[str, Any]] = []
    if has_cloud or had_cloud:
        (objects if has_cloud else surplus).extend(cloud.objects(servers[0]))
    if packaged.KEY in situation.cluster:
        (objects if situation.packaged.is_on(packaged.SERVICELB) else surplus).extend(servicelb.policy())
    if ADOPTED in situation.cluster and ADMINS in situation.keys.rotated:
        # It is what gives kubeadm's admin.conf its rights.
        surplus.append(permissions.binding("kubeadm:cluster-admins", "cluster-admin", ()))
    rotation = situation.keys.rotation
    return ClusterSetup(
        settings=situation.cluster,
        servers={node.name: situation.known_servers[node.name] for node in servers},
        tokens=cluster_settings.standing_tokens(servers[0].host),
        objects=objects,
        surplus=surplus,
        administrators=permissions.administrators(situation.keys.admins),
        new_admins=f"{FIRST_ADMINS}:{rotation.id}" if rotation and rotation.kind == ADMINS else "",
        users=servers[0].host.settings.variables.users,
        endpoint=situation.cluster.get(ADOPTED, {}).get("endpoint", ""),
    )


def mark_control_plane(plan: Plan, situation: Situation, lead: Node, servers: Sequence[Node]) -> None:
    nodes = [node_steps.wanted_node(node, situation) for node in servers]
    plan.add(
        None,
        Task.MARK_CONTROL_PLANE,
        Admit(situation.access(lead), lead.timeout, nodes=nodes),
        supports_check_mode=all(situation.view.node(node.name).control_plane for node in servers),
        check_message=f"mark {', '.join(node.name for node in servers)} as control plane",
        requires=(lead.host.name,),
    )


def finish(plan: Plan, situation: Situation, lead: Node) -> None:
    plays = ("host", "server", "agent", "restart_servers", "restart_agents")
    busy = {host for play in plays for host in plan.groups.get(play, ())}

    def in_service(node: Node) -> bool:
        found = situation.view.node(node.name)
        return found.ready and (found.initialised or "cloud-provider" not in situation.cluster)

    watched = [node for node in situation.selected if node.host.name in busy or not in_service(node)]
    if watched:
        minted = plan.cluster_steps[Task.ADMIT].spec_as(Admit).mint
        spec = WaitForNodes(
            situation.access(lead),
            lead.timeout,
            nodes=[node_steps.wanted_node(node, situation) for node in watched],
            absent=inputs.failed_hosts(),
            token=inputs.output_of(Task.ADMIT, "token") if minted else "",
            network_follows=addon_steps.may_bring_network(situation, lead),
            joining=[node.name for node in watched if node_steps.checks_overlay(node, lead, situation)],
            network=situation.cluster["network"],
        )
        plan.add(None, Task.READY, spec)
    addon_steps.add(plan, situation, lead, watched)


def users(plan: Plan, situation: Situation, lead: Node) -> None:
    """The step that admits the nodes has bound their roles. This is for what only an addon could have brought."""
    server = next((node for node in situation.selected if node.host.is_server), None)
    if server is None:
        return
    wanted, known = server.host.settings.variables.users, situation.view.users
    new = any(user not in [grant.user for grant in known] for user in wanted or ())
    if new or any(grant.waiting for grant in known):
        plan.add(None, Task.USERS, GrantUsers(situation.access(lead), lead.timeout, wanted))


def endpoints(situation: Situation, lead: Node) -> list[str]:
    """The URLs that an exported kubeconfig may have, the best first."""
    variables, port = lead.host.settings.variables, situation.cluster["https-listen-port"]
    if host := variables.api_endpoint or variables.api_vip.address:
        return [url_for(host, variables.api_endpoint_port or port)]
    return [
        url_for(certificates.public_address(node), variables.api_endpoint_port or port)
        for node in (lead, *situation.servers)
    ]


def kubeconfig(plan: Plan, situation: Situation, lead: Node) -> None:
    cluster = situation.cluster
    plan.export = export_of(lead.host, cluster["name"], situation.ca, endpoints(situation, lead), cluster[identity.KEY])
    plan.add(
        None, Task.KUBECONFIG, ExportKubeconfig(plan.export, lead.layout.data, certificates.administrator(lead.host))
    )
