"""Which rules each node may still have in its kernel, and so when a new pod may start."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._model.network_policy import NodeRules, Sandbox

# A node that takes longer to answer is not waited for.
PATIENCE = 5.0


class Owner(NamedTuple):
    node: str
    uid: str


@dataclass
class Version:
    name: str
    written: float
    rules: NodeRules
    # Whom each address meant. Nodes share this mapping.
    owners: Mapping[str, Owner]


class Rollout:
    def __init__(self) -> None:
        # For each node, from the version that it has confirmed to the one that it should have.
        self._versions: dict[str, list[Version]] = {}
        self._behind_since: dict[str, float] = {}
        # For each sandbox, the version that each node must have.
        self._awaited: dict[tuple[str, str], dict[str, str]] = {}

    def wanted(self, node: str, version: Version) -> None:
        versions = self._versions.setdefault(node, [])
        if versions and versions[-1].name == version.name:
            versions[-1].owners = version.owners
            return
        # A node that is away gets only the newest. Counting those between would use up the other nodes' addresses.
        if versions and versions[-1].written - self._behind_since.get(node, version.written) > PATIENCE:
            versions.pop()
        versions.append(version)
        self._behind_since.setdefault(node, version.written)

    def confirmed(self, node: str, name: str) -> None:
        versions = self._versions.get(node, [])
        place = next((place for place, version in enumerate(versions) if version.name == name), None)
        if place is not None:
            del versions[:place]
            self._behind_since.pop(node, None)
            if len(versions) > 1:
                self._behind_since[node] = versions[1].written

    def keep_only(self, nodes: Iterable[str]) -> None:
        for gone in self._versions.keys() - nodes:
            del self._versions[gone]
            self._behind_since.pop(gone, None)

    def in_rules(self, now: float) -> dict[str, dict[str, str]]:
        """By node, its addresses that any node's rules may name, each with its pod's UID, or none if they disagree."""
        found: dict[str, dict[str, str]] = {}
        seen: set[tuple[int, int]] = set()
        for node, versions in self._versions.items():
            away = self._is_away(node, now)
            for version in versions:
                if away and version.written - self._behind_since[node] > PATIENCE:
                    continue
                own = [address for pod in version.rules.isolated for address in pod.addresses]
                # Nodes share their lists of peers, and one can have every pod of the cluster.
                lists = {(id(each), id(version.owners)): each for each in version.rules.peers.values()}
                peers = [address for key, each in lists.items() if key not in seen for address in each]
                seen.update(lists)
                for address in (*own, *peers):
                    if owner := version.owners.get(address):
                        held = found.setdefault(owner.node, {})
                        held[address] = owner.uid if held.get(address, owner.uid) == owner.uid else ""
        return found

    def admitted(
        self, sandboxes: Mapping[str, Sequence[Sandbox]], in_rules: Mapping[str, Mapping[str, str]], now: float
    ) -> dict[str, list[str]]:
        """Of the sandboxes whose addresses the wanted rules have, those that no node is still to learn of."""
        behind = {node: self._versions[node][-1].name for node in self._behind_since}
        awaited, found = {}, {node: list[str]() for node in sandboxes}
        for node, listed in sandboxes.items():
            held = in_rules.get(node, {})
            for sandbox in listed:
                needed = self._awaited.get((node, sandbox.id), behind)
                needed = {other: name for other, name in needed.items() if self._lacks(other, name, now)}
                awaited[node, sandbox.id] = needed
                if not needed and all(held.get(address, sandbox.uid) == sandbox.uid for address in sandbox.addresses):
                    found[node].append(sandbox.id)
        self._awaited = awaited
        return found

    @property
    def waits(self) -> bool:
        return any(self._awaited.values())

    def _is_away(self, node: str, now: float) -> bool:
        return now - self._behind_since.get(node, now) > PATIENCE

    def _lacks(self, node: str, name: str, now: float) -> bool:
        if node not in self._behind_since or self._is_away(node, now):
            return False
        return any(each.name == name and each.written >= self._behind_since[node] for each in self._versions[node])
