"""What the surveys add up to. Every playbook's plan starts from this."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ....module_utils._base.urls import join, url_for
from ....module_utils._model import key_state
from ....module_utils._model.access import Access
from ....module_utils._model.cluster import ClusterView
from ....module_utils._model.key_state import KeyState, NodeKeys
from ....module_utils._model.own_state import Remedy
from ....module_utils._model.packaged import Packaged
from ....module_utils._model.serialization import dump
from ..._formats.faults import Fault
from . import cluster as cluster_settings
from . import identity, membership, packaged, vip
from .membership import Membership
from .model import Host, Request
from .node import Node, identify


@dataclass(frozen=True)
class Situation:
    request: Request
    # The settings that all nodes share.
    cluster: Mapping[str, Any]
    # The hosts that could be read, in inventory order.
    nodes: tuple[Node, ...]
    unknown_servers: tuple[Host, ...]
    membership: Membership
    view: ClusterView
    # No server is in the inventory: the agents join with `server` and `token`.
    by_token: bool

    @cached_property
    def selected(self) -> list[Node]:
        """The nodes to converge. A server whose join is postponed is left alone."""
        serving = {node.host.name for node in self.servers}
        return [
            node for node in self.nodes if node.host.selected and (not node.host.is_server or node.host.name in serving)
        ]

    @cached_property
    def packaged(self) -> Packaged:
        return Packaged.of(self.cluster)

    @cached_property
    def keys(self) -> KeyState:
        return self.lead.host.survey.keys if self.lead else KeyState()

    @cached_property
    def node_keys(self) -> NodeKeys:
        """Also known to agents that join by token."""
        return NodeKeys.of(self.cluster)

    @cached_property
    def servers(self) -> list[Node]:
        return [*self.membership.members, *self.membership.joiners]

    @cached_property
    def lead(self) -> Node | None:
        """The server that does what the cluster needs done once. Any will do, and a working one is best."""

        def rank(node: Node) -> tuple[int, ...]:
            survey = node.host.survey
            whole = not survey.damaged(Remedy.COPY_FROM_SERVER)
            working = bool(survey.cluster), bool(survey.members)
            return whole, survey.keys.serial, *working, bool(survey.ca), node.host.selected

        return max(self.membership.members, key=rank, default=None)

    @cached_property
    def known_servers(self) -> dict[str, str]:
        port = self.cluster["https-listen-port"]
        own = {node.name: join(node.advertised, port) for node in self.servers if node.host.selected}
        others = {node.name: f"{node.ip}:{port}" for node in self.servers}
        return {**others, **self.view.servers, **own}

    @cached_property
    def ca(self) -> str:
        """The hash of the cluster's CA. Empty before it has one."""
        found = (node.host.survey.discovery.ca for node in self.nodes)
        if self.by_token:
            return hashlib.sha256(next(filter(None, found), "").encode()).hexdigest()
        return self.lead.host.survey.ca if self.lead else ""

    @cached_property
    def server_names(self) -> set[str]:
        """Every name and address by which a `server` URL could mean this cluster."""
        names = {host.name for host in self.request.hosts if host.is_server}
        for host in self.request.hosts:
            if host.is_server:
                names.update(host.settings["tls-san"], host.settings["node-external-ip"])
                variables = host.settings.variables
                names.update((host.connection_address, variables.api_endpoint, variables.api_vip.address))
        return names | {name for node in self.servers for name in (node.name, *node.ips, node.advertised)}

    def access(self, node: Node, *endpoints: str) -> Access:
        """How a step on this server reaches etcd and the API."""
        return Access(
            data_dir=node.layout.data,
            node_name=node.name,
            peer_url=node.peer_url,
            etcdctl=node.program("etcd", "etcdctl"),
            etcd_endpoints=list(node.datastore.endpoints or endpoints or [node.client_url]),
            api_port=self.cluster["https-listen-port"],
            api_url=url_for(node.ip, self.cluster["https-listen-port"]),
            datastore=node.datastore,
        )


def assess(request: Request, faults: list[Fault]) -> Situation | None:
    """None if too little could be read to say anything. `faults` then says why."""
    read = [membership.with_brought_keys(host) for host in request.hosts if host.survey]
    listed = [host for host in request.hosts if host.is_server]
    servers = [host for host in listed if host.survey]
    unknown = tuple(host for host in listed if not host.survey)
    for host in read:
        faults += host.settings.faults
    found = [host.survey.cluster for host in servers] if listed else [host.survey.discovery.cluster for host in read]
    views = list(filter(None, found))
    view = views[0] if views else ClusterView()
    if listed and not servers:
        faults += [Fault(host.name, "", "No server could be read.", "Check SSH and sudo on it.") for host in unknown]
        return None
    if listed:
        cluster = cluster_settings.settle(servers, view.settings, faults)
        recorded = cluster_settings.on_record(servers, view.settings)
        cluster.update(packaged.settle(request, servers, cluster, recorded))
        cluster.update(vip.settle(servers, recorded, not unknown))
        if (newest := max((host.survey.keys for host in servers), key=lambda keys: keys.serial)).serial:
            cluster[key_state.KEY] = dump(newest.nodes)
    else:
        faults += [fault for host in read for fault in _discovery_faults(host)]
        if not view:
            return None
        cluster = dict(view.settings)
        view = replace(view, nodes={name: node for each in views for name, node in each.nodes.items()})
    cluster[identity.KEY] = identity.of_run(request, view)
    nodes = tuple(identify(host, cluster_settings.versions_of(host, cluster), faults, cluster) for host in read)
    decided = (
        membership.decide([node for node in nodes if node.host.is_server], unknown, request.entropy)
        if listed
        else Membership()
    )
    return Situation(request, cluster, nodes, unknown, decided, view, by_token=not listed)


def _discovery_faults(host: Host) -> list[Fault]:
    if not host.settings["server"]:
        problem = "The inventory has no host in the group `server`, and no `server` URL to join."
        return [host.fault("server", problem, "List a server, or set `server` and `token`.")]
    failure = host.survey.discovery
    return [host.fault(failure.variable, failure.problem, "")] if failure.problem else []
