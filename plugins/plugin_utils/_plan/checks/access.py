"""Faults and warnings in the floating address, the users and the site's CA."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_address, ip_network

from ....module_utils._model.access import VIP_KEY
from ....module_utils._model.access_steps import CheckAddressFree
from ....module_utils._model.key_state import CA
from ..._formats.faults import Fault
from ..._options.access import site_ca, users, vip
from ..components import common, host_network
from ..components.vip import NAME
from ..state.model import Host, Plan
from ..state.situation import Situation
from ..state.tasks import Task
from ..state.vip import own_address


def _asked(host: Host) -> dict[str, object]:
    variables = host.settings.variables
    floating = variables.api_vip.address, variables.api_vip.router_id
    return {vip.VARIABLE: floating, users.VARIABLE: variables.users, site_ca.VARIABLE: variables.ca}


def check(plan: Plan, situation: Situation) -> None:
    servers = [node.host for node in situation.servers]
    if not any(host.selected for host in servers) or any(host.settings.faults for host in servers):
        return
    differences = [
        host.fault(
            name, f"It is not the same as on {servers[0].name}.", "Servers must agree on it. Set it for the group."
        )
        for host in servers[1:]
        for name, value in _asked(host).items()
        if value != _asked(servers[0])[name]
    ]
    plan.faults += differences
    plan.warnings += _unused_ca(servers[0], situation)
    before = situation.view.settings.get(VIP_KEY, {}).get("address", "")
    address = servers[0].settings.variables.api_vip.address
    if before and before != address:
        plan.warnings.append(f"This run gives up the floating address {before}. Kubeconfigs that name it stop working.")
    if address and not differences:
        faults = list(_vip_faults(situation, address))
        plan.faults += faults
        plan.warnings += () if faults else _vip_warnings(situation, address)
        if not faults and before != address:
            _ask_the_network(plan, servers, address)


def _unused_ca(host: Host, situation: Situation) -> list[str]:
    given, rotation, lead = host.settings.variables.ca, situation.keys.rotation, situation.lead
    if not (given and lead and lead.host.survey.ca_key_id) or (rotation and rotation.kind == CA):
        return []
    if given.key_id == lead.host.survey.ca_key_id:
        return []
    return [
        f"{site_ca.VARIABLE} is not the cluster's CA. To change to it, run the playbook rotate with slipway_rotate=ca."
    ]


def _vip_faults(situation: Situation, address: str) -> Iterator[Fault]:
    def fault(host: Host, problem: str, remedy: str) -> Fault:
        return host.fault(vip.VARIABLE, problem, remedy)

    first, cluster = situation.servers[0].host, situation.cluster
    ranges = [ip_network(text, strict=False) for text in (*cluster["cluster-cidr"], *cluster["service-cidr"])]
    places = [(node, own) for node in situation.servers if (own := own_address(node.host))]
    if any(ip_address(address) in each for each in ranges):
        yield fault(
            first, f"{address} is in cluster-cidr or service-cidr.", "Use a free address of the servers' network."
        )
    elif not places:
        interface = first.settings.variables.api_vip.interface
        held = [
            f"{each.address}/{each.prefix} on {each.interface}" for each in first.survey.addresses if each.is_global
        ]
        problem = f"{address} is on no server's network{f' on {interface}' if interface else ''}."
        yield fault(first, problem, f"This server has {', '.join(held[:5])}. Use a free address beside one.")
    for node, place in places:
        network = ip_network((place.address, place.prefix), strict=False)
        if network.prefixlen < 31 and ip_address(address) in (network.network_address, network.broadcast_address):
            yield fault(node.host, f"{address} is the first or last address of {network}.", "Use one between them.")
        if node["bind-address"] not in common.WILDCARDS:
            yield fault(node.host, f"With bind-address, the API does not listen on {address}.", "Remove bind-address.")
    for host in (node.host for node in situation.nodes):
        if any(entry.address == address for entry in host.survey.addresses) and NAME not in host.survey.components:
            yield fault(host, f"{address} is in use, by this host.", "Choose a free address on that network.")


def _vip_warnings(situation: Situation, address: str) -> Iterator[str]:
    for node in situation.servers:
        if not own_address(node.host):
            yield f"{node.host.name} is not on the network of {address}, so it never holds that address."
        elif node.host.survey.firewall and not host_network.manages_firewall(node, situation):
            yield (
                f"{node.host.name}: Its firewall must let in VRRP, which is IP protocol 112, from the other servers. "
                f"Otherwise several hold {address} at once."
            )


def _ask_the_network(plan: Plan, servers: list[Host], address: str) -> None:
    """Unless a run that was cut off has already given the address to a server."""
    if any(entry.address == address for host in servers for entry in host.survey.addresses):
        return
    for host in servers:
        if host.selected and (own := own_address(host)):
            spec = CheckAddressFree(address, own.interface)
            plan.add(host, Task.VIP_FREE, spec, supports_check_mode=True, variable=vip.VARIABLE)
            return
