"""A host as a node: its name, its address and its versions."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils import _layout
from ...module_utils._api import url_for
from ...module_utils._layout import Layout
from .._faults import Fault
from .._options.names import MAX_NODE_NAME
from .model import Host

_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NODE_NAME = re.compile(rf"{_LABEL}(\.{_LABEL})*")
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

    def __getitem__(self, option: str) -> Any:
        return self.host.settings[option]

    @property
    def timeout(self) -> int:
        return self.host.settings.variables.wait_timeout

    @property
    def peer_url(self) -> str:
        return url_for(self.ip, _layout.ETCD_PEER_PORT)

    @property
    def client_url(self) -> str:
        return url_for(self.ip, _layout.ETCD_CLIENT_PORT)

    @property
    def advertised(self) -> str:
        return self["advertise-address"] or self.ip

    @property
    def outside_runtime(self) -> str:
        return outside_runtime(self.host)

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
        return _layout.program(package, self.versions[package], name)


def is_dns_name(text: str) -> bool:
    return bool(_NODE_NAME.fullmatch(text))


def outside_runtime(host: Host) -> str:
    return host.settings["container-runtime-endpoint"] or (DOCKER_SOCKET if host.settings["docker"] else "")


def identify(host: Host, versions: Mapping[str, str], faults: list[Fault]) -> Node:
    """Outside the limit, a host is what it has recorded: its options are not being applied."""
    record = host.record
    if record and not host.selected:
        return Node(host, record["node_name"], record["node_ip"], "", Layout(record["data_dir"]), record["versions"])
    ip = _address(host, faults)
    interface = next((entry["interface"] for entry in host.survey["addresses"] if entry["address"] == ip), "")
    layout = Layout(host.settings["data-dir"])
    return Node(host, _name(host, ip, faults), ip, host.settings["flannel-iface"] or interface, layout, versions)


def _name(host: Host, ip: str, faults: list[Fault]) -> str:
    settings = host.settings
    # A machine's host name can change under it, by DHCP or cloud-init. Its Node's name cannot.
    base = settings["node-name"] or (host.settled and host.record.get("base_name")) or host.survey["hostname"].lower()
    name = base
    if settings["with-node-id"]:
        recorded = re.fullmatch(rf"{re.escape(base)}-([0-9a-f]{{8}})", host.record.get("node_name", ""))
        suffix = (
            recorded[1] if recorded else hashlib.sha256(f"{host.survey['machine_id']} {ip}".encode()).hexdigest()[:8]
        )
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


def _address(host: Host, faults: list[Fault]) -> str:
    settings, survey = host.settings, host.survey
    own = [entry for entry in survey["addresses"] if entry["global"] and ":" not in entry["address"]]
    local = [entry["address"] for entry in own]

    def first_on(interface: str) -> str:
        return next((entry["address"] for entry in own if entry["interface"] == interface), "")

    interface = settings["flannel-iface"]
    if interface and not first_on(interface):
        choices = ", ".join(dict.fromkeys(entry["interface"] for entry in own))
        faults.append(
            host.fault(
                "flannel-iface", f"flannel-iface {interface} has no IPv4 address here.", f"Use one of: {choices}."
            )
        )
    if settings["node-ip"]:
        if settings["node-ip"][0] not in local:
            problem = f"node-ip {settings['node-ip'][0]} is not an address of this host."
            faults.append(
                host.fault(
                    "node-ip", problem, f"Use one of: {', '.join(local)}. For one behind NAT, set node-external-ip."
                )
            )
        return settings["node-ip"][0]
    recorded = host.record.get("node_ip", "") if host.settled or host.survey.get("wal") else ""
    candidates = (recorded, first_on(interface), settings["advertise-address"], first_on(survey["default_interface"]))
    found = next((address for address in candidates if address in local), local[0] if len(local) == 1 else "")
    if not found:
        faults.append(
            host.fault("node-ip", "There is no default route to take the node's IPv4 address from.", "Set node-ip.")
        )
    return found
