"""A host as a node: its name, its address and its versions."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ....module_utils._base import paths
from ....module_utils._base.paths import Layout
from ....module_utils._base.urls import url_for
from ....module_utils._model.access import Datastore
from ..._formats.faults import Fault
from ..._options.names import MAX_NODE_NAME
from ..._options.network import is_dns_name
from . import addresses
from .model import Host

# A server issues its own kubelet's certificate, whose common name, `system:node:NAME`, may have 64 characters.
LONGEST_SERVER_NAME = 52
DOCKER_SOCKET = "unix:///run/cri-dockerd.sock"


@dataclass(frozen=True, eq=False)
class Node:
    host: Host
    name: str
    ip: str
    interface: str
    layout: Layout
    versions: Mapping[str, str]
    # `ip` is always IPv4. The cluster's ranges say which family comes first.
    ipv6: str = ""
    pods_ipv6_first: bool = False
    services_ipv6_first: bool = False

    def __getitem__(self, option: str) -> Any:
        return self.host.settings[option]

    @property
    def timeout(self) -> int:
        return self.host.settings.variables.wait_timeout

    @property
    def ips(self) -> list[str]:
        """The kubelet gives a pod its addresses in this order."""
        return list(filter(None, (self.ipv6, self.ip) if self.pods_ipv6_first else (self.ip, self.ipv6)))

    @property
    def peer_url(self) -> str:
        return url_for(self.ip, paths.ETCD_PEER_PORT)

    @property
    def client_url(self) -> str:
        return url_for(self.ip, paths.ETCD_CLIENT_PORT)

    @property
    def datastore(self) -> Datastore:
        """The external etcd that this server is to use. False if it runs a member."""
        if self.host.record and not self.host.selected:
            return self.host.datastore
        if not self["datastore-endpoint"]:
            return Datastore()
        files = self["datastore-cafile"], self["datastore-certfile"], self["datastore-keyfile"]
        return Datastore(list(self["datastore-endpoint"]), *files)

    @property
    def runs_etcd(self) -> bool:
        return self.host.is_server and not self.datastore

    @property
    def advertised(self) -> str:
        """The endpoint of the Service `kubernetes`, so it is in that Service's family."""
        return self["advertise-address"] or (self.services_ipv6_first and self.ipv6) or self.ip

    @property
    def external_runtime(self) -> str:
        return external_runtime(self.host)

    @property
    def extra_addresses(self) -> list[dict[str, str]]:
        """Those that the kubelet cannot find for itself."""
        kinds = {
            "node-external-ip": "ExternalIP",
            "node-internal-dns": "InternalDNS",
            "node-external-dns": "ExternalDNS",
        }
        return [{"type": kind, "address": address} for option, kind in kinds.items() for address in self[option]]

    def program(self, package: str, name: str) -> str:
        return paths.program(package, self.versions[package], name)


def external_runtime(host: Host) -> str:
    """A host that kubeadm had set up keeps its runtime, with no option that would also hold for later hosts."""
    kept = host.record.runtime if host.record.adopted else host.survey.kubeadm.runtime
    return host.settings["container-runtime-endpoint"] or (DOCKER_SOCKET if host.settings["docker"] else kept)


def identify(host: Host, versions: Mapping[str, str], faults: list[Fault], cluster: Mapping[str, Any]) -> Node:
    """Outside the limit, a host is what it has recorded: its options are not being applied."""
    record = host.record
    order = addresses.ipv6_first(cluster, "cluster-cidr"), addresses.ipv6_first(cluster, "service-cidr")
    if record and not host.selected:
        layout, ipv6 = Layout(record.data_dir), record.node_ipv6
        return Node(host, record.node_name, record.node_ip, "", layout, record.versions, ipv6, *order)
    ip = addresses.ipv4(host, faults)
    ipv6 = addresses.ipv6(host, ip, cluster, faults)
    interface = host.settings["flannel-iface"] or addresses.interface_of(host, ip)
    layout = Layout(host.settings["data-dir"])
    return Node(host, _name(host, ip, faults), ip, interface, layout, versions, ipv6, *order)


def _name(host: Host, ip: str, faults: list[Fault]) -> str:
    settings = host.settings
    # A machine's host name can change under it, by DHCP or cloud-init. Its Node's name cannot.
    base = settings["node-name"] or (host.settled and host.record.base_name) or host.survey.hostname.lower()
    name = base
    if settings["with-node-id"]:
        recorded = re.fullmatch(rf"{re.escape(base)}-([0-9a-f]{{8}})", host.record.node_name)
        suffix = recorded[1] if recorded else hashlib.sha256(f"{host.survey.machine_id} {ip}".encode()).hexdigest()[:8]
        name = f"{base}-{suffix}"
    longest = LONGEST_SERVER_NAME if host.is_server else MAX_NODE_NAME
    if len(name) > longest:
        problem = f"The node name {name} has more than {longest} characters."
        faults.append(host.fault("node-name", problem, "Set a shorter node-name."))
    elif not is_dns_name(name) or name == "localhost":
        spelling = re.sub(r"[^a-z0-9]+", "-", base if base != "localhost" else host.name.lower())[:50].strip("-")
        problem = f"The host name {base!r} cannot be a node's name."
        faults.append(host.fault("node-name", problem, f"Set node-name, for example to {spelling or 'node-1'}."))
    return name


def base_name(node: Node) -> str:
    return node.name.rpartition("-")[0] if node["with-node-id"] else node.name
