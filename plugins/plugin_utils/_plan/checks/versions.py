"""Versions that may not be installed, or not yet: too old, a step back, a step too far, or at odds with other nodes."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._base.version_numbers import numbers, series
from ....module_utils._components.rollback import ONE_WAY
from ..._formats import releases, version_table
from ..._formats.faults import Fault, name_hosts
from ..state import cluster as cluster_settings
from ..state import versions
from ..state.node import Node
from ..state.situation import Situation
from ..state.versions import API_SERVER

# How many minor versions a kubelet may be behind an API server.
SKEW = 3
RESTORE = "The only way back is a snapshot from that version: see docs/guides/upgrades.md."

# The package, the problem and the remedy.
Findings = Iterator[tuple[str, str, str]]


def faults(situation: Situation) -> Iterator[Fault]:
    """One for each host and package: the first explains the others."""
    for node in situation.nodes:
        if node.host.selected:
            found: dict[str, Fault] = {}
            checks = (_agreement, _steps, _left_behind) if node.host.is_server else (_kubelet,)
            for check in (_too_old, _downgrade, *checks):
                for package, problem, remedy in check(node, situation):
                    found.setdefault(package, node.host.fault(versions.variable(package), problem, remedy))
            yield from found.values()


def _dotted(parts: tuple[int, ...]) -> str:
    return ".".join(map(str, parts))


def _too_old(node: Node, situation: Situation) -> Findings:
    for package, version in node.versions.items():
        if numbers(version) < releases.OLDEST.get(package, ()):
            yield package, f"{package} {version} is too old.", f"Use {_dotted(releases.OLDEST[package])} or later."


def _downgrade(node: Node, situation: Situation) -> Findings:
    """Measured from the last upgrade that finished, so that one that failed can be called off."""
    for package in versions.packages(node) if node.host.settled else ():
        own, wanted = node.host.record.versions[package], node.versions[package]
        shared = situation.cluster["versions"][package]
        # A patch that was tried on a few hosts, with --limit, is not the cluster's yet.
        # An agent that a restore missed is ahead of the cluster, and has no data that would hold it there.
        returns = wanted == shared and (
            series(shared) == series(own) or (package == "kubernetes" and not node.host.is_server)
        )
        if numbers(wanted) < numbers(own) and not returns:
            yield package, f"{package} {wanted} would be a downgrade from {own}.", f"Use {own} or later. {RESTORE}"


def _agreement(node: Node, situation: Situation) -> Findings:
    servers = [each.host for each in situation.nodes if each.host.is_server]
    for package in ONE_WAY.values():
        wanted = {host.name: cluster_settings.versions_of(host, situation.cluster)[package] for host in servers}
        own, shared = node.versions[package], situation.cluster["versions"][package]
        other = next((name for name, version in wanted.items() if version != own), "")
        # Blame only the servers that ask for another version than the cluster's.
        if other and own != shared:
            problem = f"{package} is {own} here and {wanted[other]} on {other}."
            yield package, problem, "Give all servers one version."


def _steps(node: Node, situation: Situation) -> Findings:
    for component, package in ONE_WAY.items():
        wanted, live = node.versions[package], versions.on_servers(situation, component)
        if not live or package not in versions.packages(node):
            continue
        oldest, newest = min(live.values(), key=numbers), max(live.values(), key=numbers)
        following = (series(oldest)[0], series(oldest)[1] + 1)
        # etcd keeps to the older minor version for as long as one member runs it.
        reached = oldest if package == "etcd" else newest
        behind = [name for name, version in live.items() if series(version) < series(wanted)]
        outside = [each.host.name for each in situation.servers if each.host.name in behind and not each.host.selected]
        if series(wanted) < series(reached):
            problem = f"{component} has run at {reached}, and cannot go back to {wanted}."
            yield package, problem, f"Finish the upgrade, with any {_dotted(series(reached))} release. {RESTORE}"
        elif series(wanted) > following:
            problem = f"{package} {wanted} would skip a minor version: the servers run {oldest}."
            yield package, problem, f"Upgrade to {_dotted(following)} first."
        elif package == "kubernetes" and outside:
            problem = f"Its kubelet at {wanted} would pass the API server of {name_hosts(outside)}, outside --limit."
            yield package, problem, "Put all servers in the limit."
        elif package == "etcd":
            yield from _etcd(node, situation, oldest)


def _etcd(node: Node, situation: Situation, oldest: str) -> Findings:
    wanted = node.versions["etcd"]
    needed = version_table.etcd(wanted).follows
    if needed and numbers(oldest) < numbers(needed):
        yield "etcd", f"etcd {wanted} cannot safely follow {oldest}.", f"Upgrade to {needed} or a later patch first."
    elif situation.membership.voters == 2 and versions.running(node, situation, "etcd")["etcd"] != wanted:
        problem = "With two servers, etcd would lose its quorum while either restarts."
        yield "etcd", problem, "Add a third server or remove one, or leave etcd's version as it is."


def _left_behind(node: Node, situation: Situation) -> Findings:
    """API servers upgrade first, so every kubelet's present version must be within the skew policy of the new one."""
    wanted = node.versions["kubernetes"]
    live = versions.on_servers(situation, API_SERVER).values()
    behind = [
        name
        for name, entry in situation.view.nodes.items()
        if () < series(entry.version) < (1, releases.minor(wanted) - SKEW)
    ]
    if behind and any(series(version) < series(wanted) for version in live):
        problem = f"The kubelet of {name_hosts(behind)} would be more than {SKEW} minor versions behind {wanted}."
        yield "kubernetes", problem, "Upgrade it to the servers' present version first, or remove it with remove_node."


def _kubelet(node: Node, situation: Situation) -> Findings:
    own = node.versions["kubernetes"]
    live = versions.on_servers(situation, API_SERVER)
    live.update({each.host.name: each.versions["kubernetes"] for each in situation.servers if each.host.selected})
    for host in situation.unknown_servers:
        # No version moves while a server cannot be read.
        live.pop(host.name)
    for theirs in live.values() or [situation.cluster["versions"]["kubernetes"]]:
        problem = f"A kubelet at {own} cannot work with servers at {theirs}."
        if series(own) > series(theirs):
            yield "kubernetes", problem, f"Upgrade all servers first, or in the same run, or set {theirs}."
        elif releases.minor(theirs) - releases.minor(own) > SKEW:
            yield "kubernetes", problem, f"Use the servers' minor version, or one up to {SKEW} older."
