"""Steps that look, before the verdict, at what a survey cannot tell."""

from __future__ import annotations

from ....module_utils._base import paths
from ....module_utils._model.host_steps import CheckPorts, Target
from ..._formats.credential_config import TOKEN_GATE
from ..components import host_network, kubelet_settings, node_services
from ..state.controller_steps import ModuleCall
from ..state.model import Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task
from . import external_etcd


def add(plan: Plan, situation: Situation) -> None:
    for node in situation.selected:
        _selinux(plan, node)
        _credential_providers(plan, node)
        external_etcd.check(plan, situation, node)
        if targets := _targets(node, situation):
            plan.add(node.host, Task.PORTS, CheckPorts(targets), supports_check_mode=True, variable="node-ip")


def _selinux(plan: Plan, node: Node) -> None:
    settings = node.host.settings
    given = [option for option in ("selinux", "disable-selinux") if settings.is_set(option)]
    if given and not settings.faults:
        call = ModuleCall({option.replace("-", "_"): settings.values[option] for option in given})
        plan.add(node.host, Task.SELINUX, call, supports_check_mode=True, variable=settings.origin(given[0]))


def _credential_providers(plan: Plan, node: Node) -> None:
    if node_services.providers_available(node):
        bin_dir, config = node_services.provider_places(node)
        gate = kubelet_settings.feature_gate(node, TOKEN_GATE)
        arguments = {
            "bin_dir": bin_dir,
            "config": config,
            "kubernetes_version": node.versions["kubernetes"],
            "feature_gates": {} if gate is None else {TOKEN_GATE: gate},
        }
        variable = node.host.settings.origin("image-credential-provider-config")
        plan.add(
            node.host, Task.CREDENTIAL_PROVIDERS, ModuleCall(arguments), supports_check_mode=True, variable=variable
        )


def _targets(node: Node, situation: Situation) -> list[Target]:
    """Only paths that this run will be the first to use."""
    pairs = []
    api_port = situation.cluster["https-listen-port"]
    for server in situation.servers:
        if not (node.host.settled and server.host.settled) and not (node.host.settled and not node.host.is_server):
            ports = [api_port, *((paths.ETCD_CLIENT_PORT, paths.ETCD_PEER_PORT) if node.runs_etcd else ())]
            pairs += [(server, port) for port in ports]
    if node is situation.lead:
        pairs += [(other, paths.KUBELET_PORT) for other in situation.selected if not other.host.settled]
    return [
        Target(target.host.name, _called_at(target, port, api_port), port)
        for target, port in pairs
        if target is not node and target.ip and not _opens_later(target, situation)
    ]


def _called_at(node: Node, port: int, api_port: int) -> str:
    return {api_port: node.advertised, paths.KUBELET_PORT: node.ips[0]}.get(port, node.ip)


def _opens_later(node: Node, situation: Situation) -> bool:
    return host_network.manages_firewall(node, situation) and node.host.selected
