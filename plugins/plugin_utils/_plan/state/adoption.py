"""A kubeadm cluster as the situation that Slipway's components are made for, and how far its adoption has come."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ....module_utils._model.adoption import ADOPTING, SWITCHED, SWITCHING
from ....module_utils._model.cluster import ADOPTED, ClusterView
from ..._formats.faults import Fault
from ..._kubeadm.installation import API_SERVER, ETCD, Installation, document
from . import cluster as cluster_settings
from . import identity
from .membership import Membership
from .model import Host, Request
from .node import Node, identify
from .situation import Situation


def recorded_settings(request: Request) -> Mapping[str, Any]:
    """The API's, or else those that a server has noted."""
    live = (view.settings for host in request.hosts for view in (host.survey.cluster, host.survey.kubeadm.server.view))
    return next(filter(None, (*live, *(host.record.cluster for host in request.hosts))), {})


def unfinished(request: Request) -> list[Fault]:
    """For the playbooks that would take a host of kubeadm's for a broken or a fresh one."""
    problem = "This cluster is half adopted from kubeadm."
    remedy = "Finish that with the playbook adopt, or go back as docs/guides/adoption.md says."
    hosts = request.hosts if ADOPTING in recorded_settings(request) else ()
    return [Fault(host.name, "", problem, remedy) for host in hosts if host.selected]


@dataclass(frozen=True)
class Adoption:
    request: Request
    # By host.
    installations: Mapping[str, Installation]

    def of(self, node: Node) -> Installation:
        return self.installations[node.host.name]

    @cached_property
    def servers(self) -> list[Host]:
        return [host for host in self.request.hosts if host.is_server]

    @cached_property
    def first(self) -> Installation:
        """For what all servers share. One that answers, if any does."""
        return min(
            (self.installations[host.name] for host in self.servers), key=lambda it: bool(it.found.server.problem)
        )

    @cached_property
    def view(self) -> ClusterView:
        """Empty while the only server is in the middle of its turn."""
        views = (view for host in self.servers for view in (host.survey.cluster, host.survey.kubeadm.server.view))
        return next(filter(None, views), ClusterView())

    @property
    def stages(self) -> list[str]:
        return [each.found.stage for each in self.installations.values()]

    @property
    def is_cut_off(self) -> bool:
        return SWITCHING in self.stages

    @property
    def has_begun(self) -> bool:
        return self.is_cut_off or SWITCHED in self.stages

    @cached_property
    def configuration(self) -> Mapping[str, Any]:
        return document(self.first.found.server.configuration, "The ConfigMap kubeadm-config")

    @property
    def endpoint(self) -> str:
        """The host, and perhaps the port. Empty for a cluster that was built with one server and no endpoint."""
        return str(self.configuration.get("controlPlaneEndpoint") or "")

    @property
    def versions(self) -> dict[str, str]:
        pods = {"kubernetes": self.first.pod(API_SERVER), "etcd": self.first.pod(ETCD)}
        return {package: pod.version for package, pod in pods.items() if pod}

    @property
    def ca(self) -> str:
        return self.first.text("client-ca-file")

    def situations(self, faults: list[Fault]) -> tuple[Situation, Situation]:
        """While hosts are being taken over, and once all have been."""
        port = self.first.api_url.rpartition(":")[2]
        endpoint = self.endpoint if self.endpoint.rpartition(":")[2].isdecimal() else f"{self.endpoint}:{port}"
        cluster = cluster_settings.settle(self.servers, self.view.settings, faults)
        # Ports stay as the site has them, and kubeadm's kube-proxy answers its health checks on every address.
        cluster.pop(cluster_settings.OPEN_FIREWALL, None)
        cluster[cluster_settings.PUBLIC_PROXY_HEALTH] = True
        cluster[ADOPTED] = {"endpoint": f"https://{endpoint}" if self.endpoint else self.first.api_url}
        cluster["versions"] = {**cluster["versions"], **self.versions}
        cluster[identity.KEY] = hashlib.sha256(self.ca.encode()).hexdigest()
        nodes = tuple(
            identify(host, {**cluster_settings.versions_of(host, cluster), **self.versions}, faults, cluster)
            for host in self.request.hosts
        )
        servers = tuple(node for node in nodes if node.host.is_server)
        membership = Membership(members=servers, external=not self.first.pod(ETCD))
        after = Situation(self.request, cluster, nodes, (), membership, self.view, by_token=False)
        # kubeadm's DaemonSet serves every node until the end.
        return replace(after, cluster={**cluster, ADOPTING: True, "disable-kube-proxy": True}), after
