"""Steps that look, before the verdict, at what a survey cannot tell."""

from __future__ import annotations

from ....module_utils._base import paths
from ..components import node_services
from ..state.model import Plan, Step
from ..state.node import Node
from ..state.situation import Situation
from . import external_etcd


def add(plan: Plan, situation: Situation) -> None:
    for node in situation.selected:
        settings = node.host.settings
        flags = {
            key.replace("-", "_"): settings.values[key]
            for key in ("disable-selinux", "selinux")
            if settings.is_set(key)
        }
        if flags and not settings.faults:
            option = "selinux" if "selinux" in flags else "disable-selinux"
            plan.add(
                node.host.name,
                "",
                "selinux",
                Step("selinux_flags", flags, rehearse=True, blames=settings.origin(option)),
            )
        if node_services.providers_available(node):
            arguments = {
                "bin_dir": node["image-credential-provider-bin-dir"],
                "config": node["image-credential-provider-config"],
                "kubernetes_version": node.versions["kubernetes"],
            }
            blames = settings.origin("image-credential-provider-config")
            plan.add(
                node.host.name,
                "",
                "credential_providers",
                Step("credential_provider_info", arguments, rehearse=True, blames=blames),
            )
        external_etcd.look(plan, situation, node)
        targets = _targets(node, situation)
        if targets:
            plan.add(node.host.name, "", "ports", Step("_reach", {"targets": targets}, rehearse=True, blames="node-ip"))


def _targets(node: Node, situation: Situation) -> list[dict[str, object]]:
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
        {"host": target.host.name, "address": _called_at(target, port, api_port), "port": port}
        for target, port in pairs
        if target is not node and target.ip and not _opens_later(target)
    ]


def _called_at(node: Node, port: int, api_port: int) -> str:
    return {api_port: node.advertised, paths.KUBELET_PORT: node.ips[0]}.get(port, node.ip)


def _opens_later(node: Node) -> bool:
    return bool(node.host.survey["firewall"] and node.host.settings.variables.manage_firewall and node.host.selected)
