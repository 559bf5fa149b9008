"""Faults that lie between hosts, or between a host and the live cluster."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..._formats.faults import Fault
from ..state import identity
from ..state.node import Node
from ..state.situation import Situation
from . import ca_expiry

LARGEST_SKEW = 30
SKEW = "Its clock is {:.0f} s {} the servers'."
SKEW_REMEDY = "Turn on time synchronisation, with `timedatectl set-ntp true`."
NAME_REMEDY = "Give each its own node-name, or set with-node-id."


def faults(situation: Situation) -> Iterator[Fault]:
    for check in (_duplicates, _existing_nodes, _other_cas, _clocks):
        yield from check(situation)
    yield from ca_expiry.faults(situation.request.hosts)


def for_adoption(situation: Situation) -> Iterator[Fault]:
    """Of `faults`, those that do not ask which of the hosts have joined."""
    yield from _duplicates(situation)
    yield from _clocks(situation)


def _duplicates(situation: Situation) -> Iterator[Fault]:
    for option, attribute, remedy in (
        ("node-name", "name", NAME_REMEDY),
        ("node-ip", "ip", "Give each its own node-ip."),
        ("node-ip", "ipv6", "Give each its own node-ip."),
    ):
        sharing: dict[str, list[Node]] = defaultdict(list)
        for node in situation.nodes:
            sharing[getattr(node, attribute)].append(node)
        for value, nodes in sharing.items():
            if value and len(nodes) > 1:
                problem = f"These hosts all have the {'node name' if attribute == 'name' else 'address'} {value}."
                yield from (Fault(node.host.name, option, problem, remedy) for node in nodes)


def _existing_nodes(situation: Situation) -> Iterator[Fault]:
    """A fresh host may take over an existing Node only if it is the old machine's replacement."""
    existing = situation.view.nodes
    by_address = {entry.address: name for name, entry in existing.items() if entry.ready}
    for node in situation.selected:
        if node.host.survey.identity_expiry:
            continue
        entry = existing.get(node.name)
        replaces = entry and not situation.by_token and (entry.host == node.host.name or entry.address in node.ips)
        if entry and not replaces:
            owner = entry.host or entry.address
            problem = f"The cluster already has a node named {node.name} ({owner})."
            yield node.host.fault(
                "node-name", problem, "Set node-name or with-node-id, or remove that node with remove_node."
            )
        address = next(iter(node.ips), "")
        other = by_address.get(address, node.name)
        if other != node.name and existing[other].host != node.host.name:
            yield node.host.fault(
                "node-ip", f"The node {other} already has the address {address}.", "Set another node-ip."
            )


def _other_cas(situation: Situation) -> Iterator[Fault]:
    """site.yml takes on a host only if it has the servers' CA, or one that they have had."""
    if situation.membership.faults:
        return
    ids = identity.of_hosts(situation.request.hosts)
    for host in (node.host for node in situation.nodes):
        if host.ca in ("", situation.ca, *situation.node_keys.earlier_cas):
            continue
        if ids[host.name] == situation.cluster[identity.KEY] and situation.ca:
            problem = f"It belongs to this cluster, but has the CA {host.ca[:12]} instead of {situation.ca[:12]}."
            yield Fault(host.name, "", problem, "Run reset on this host, and then site.yml.")
        else:
            problem = "It belongs to a cluster that none of the listed servers has."
            yield Fault(host.name, "", problem, "List that cluster's servers, or run reset on this host.")


def skews(offsets: Mapping[str, Sequence[float]], servers: Sequence[Sequence[float]]) -> Iterator[tuple[str, float]]:
    """Each offset is uncertain by the time that its survey took. Only a skew beyond that is reported."""
    reference = servers or list(offsets.values())
    if not reference:
        return
    least, most = (statistics.median_low(bounds[side] for bounds in reference) for side in (0, 1))
    for name, (low, high) in offsets.items():
        if max(low - most, least - high) > LARGEST_SKEW:
            yield name, low - most if low > most else high - least


def _clocks(situation: Situation) -> Iterator[Fault]:
    offsets = {node.host.name: node.host.survey.clock for node in situation.nodes}
    for name, skew in skews(offsets, [node.host.survey.clock for node in situation.servers]):
        yield Fault(name, "", SKEW.format(abs(skew), "ahead of" if skew > 0 else "behind"), SKEW_REMEDY)


def warnings(situation: Situation) -> Iterator[str]:
    names = {node.name for node in situation.nodes}
    read = {node.host.name for node in situation.nodes}
    for name, entry in situation.view.nodes.items():
        host = entry.host
        if name not in names and host and (host in read or host not in situation.request.inventory):
            yield f"The node {name} is in the cluster but not in the inventory. It stays until you run remove_node."
    yield from ca_expiry.warnings(situation.request.hosts)
    membership = situation.membership
    if membership.voters == 2 and (membership.bootstrap or membership.joiners):
        yield "Two servers survive the loss of neither. Use one or three."
