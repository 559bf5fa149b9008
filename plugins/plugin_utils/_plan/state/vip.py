"""Which servers can hold the floating address."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from ipaddress import ip_address, ip_network
from typing import Any

from ....module_utils._model.access import VIP_KEY
from ....module_utils._model.survey import Address
from .model import Host


def own_address(host: Host) -> Address | None:
    """The server's address on the network of the floating one."""
    vip = host.settings.variables.api_vip
    if not (vip.address and host.is_server):
        return None
    candidates = [
        entry
        for entry in host.survey.addresses
        if entry.is_global and entry.address != vip.address and vip.interface in ("", entry.interface)
        if ip_address(vip.address) in ip_network((entry.address, entry.prefix), strict=False)
    ]
    return max(candidates, key=lambda entry: entry.address == host.record.node_ip, default=None)


def settle(servers: Sequence[Host], recorded: Mapping[str, Any], all_read: bool) -> dict[str, Any]:
    """What to add to the cluster's settings. A server that could not be read stays a peer."""
    first = next((host for host in servers if host.selected), None)
    if first is None:
        return {VIP_KEY: recorded[VIP_KEY]} if VIP_KEY in recorded else {}
    address, before = first.settings.variables.api_vip.address, recorded.get(VIP_KEY, {})
    peers = {own.address for host in servers if (own := own_address(host))}
    if not all_read and before.get("address") == address:
        peers.update(before["peers"])
    return {VIP_KEY: {"address": address, "peers": sorted(peers)}} if address else {}
