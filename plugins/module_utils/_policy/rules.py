"""From policies, pods and namespaces to the rules of each node."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .._model.network_policy import DIRECTIONS, INGRESS, Allow, Isolated, NodeRules
from .labels import Index, Requirement, Selector
from .objects import BlockPeer, Pod, PodPeer, Policy, Port, Rule

# No label has an empty key, so a pod's namespace can be indexed as one more label.
_NAMESPACE = ""
Namespaces = Mapping[str, Mapping[str, str]]


class Peers(NamedTuple):
    """Whom a rule allows. With a named port, only those of the pods that give the name this number."""

    peer: PodPeer | BlockPeer | None
    namespace: str = ""
    named_port: tuple[str, str, int] | None = None


class Permit(NamedTuple):
    # An index of Cluster.addresses, or None for every address.
    peers: int | None
    port: Port | None


class Cluster:
    """Looks each selector up once, however many rules have it."""

    def __init__(self, pods: Iterable[Pod], namespaces: Namespaces) -> None:
        self.addresses: list[list[str]] = []
        self._pods = Index(({**pod.labels, _NAMESPACE: pod.namespace}, pod) for pod in pods if pod.addresses)
        self._namespaces = Index((labels, name) for name, labels in namespaces.items())
        self._members: dict[Peers, list[Pod]] = {}
        self._numbers: dict[Peers, int] = {}

    def pods(self, namespaces: Iterable[str], wanted: Selector) -> list[Pod]:
        return self._pods.select((Requirement(_NAMESPACE, "In", frozenset(namespaces)), *wanted))

    def permits(self, policy: Policy, direction: str) -> list[Permit]:
        return [permit for rule in policy.rules[direction] for permit in self._of_rule(rule, policy, direction)]

    def _of_rule(self, rule: Rule, policy: Policy, direction: str) -> Iterator[Permit]:
        for peer in rule.peers or (None,):
            peers = Peers(peer, policy.namespace if isinstance(peer, PodPeer) and peer.namespaces is None else "")
            for port in rule.ports or (None,):
                if port is None or not isinstance(port.port, str) or direction == INGRESS:
                    yield Permit(None if peer is None else self._number(peers), port)
                    continue
                # A name means what the destination says it does, and each destination may say otherwise.
                meanings = {each for pod in self._members_of(peers) for each in pod.named_ports}
                for meaning in sorted(each for each in meanings if each[:2] == (port.port, port.protocol)):
                    yield Permit(self._number(peers._replace(named_port=meaning)), port._replace(port=meaning[2]))

    def _members_of(self, peers: Peers) -> list[Pod]:
        if peers not in self._members:
            peer = peers.peer
            if peers.named_port:
                everyone = self._members_of(peers._replace(named_port=None))
                found = [pod for pod in everyone if peers.named_port in pod.named_ports]
            elif isinstance(peer, BlockPeer):
                found = [
                    pod._replace(addresses=inside)
                    for pod in self._members_of(Peers(None))
                    if (inside := tuple(each for each in pod.addresses if any(s.holds(each) for s in peer.spans)))
                ]
            elif peer is None or peer.namespaces == ():
                found = self._pods.select(peer.pods if peer else ())
            else:
                chosen = [peers.namespace] if peer.namespaces is None else self._namespaces.select(peer.namespaces)
                found = self.pods(chosen, peer.pods)
            self._members[peers] = found
        return self._members[peers]

    def _number(self, peers: Peers) -> int:
        if peers not in self._numbers:
            self._numbers[peers] = len(self.addresses)
            if isinstance(peers.peer, BlockPeer) and not peers.named_port:
                self.addresses.append([each.text for each in peers.peer.spans])
            else:
                self.addresses.append(sorted(each for pod in self._members_of(peers) for each in pod.addresses))
        return self._numbers[peers]


class Builder:
    """One node's rules. They are numbered in the order of its own pods, so a change elsewhere leaves them equal."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._isolated: list[Isolated] = []
        self._allowed: dict[tuple[Allow, ...], int] = {}
        self._names: dict[int, str] = {}

    def isolate(self, pod: Pod, direction: str, permits: Iterable[Permit]) -> None:
        allowed = tuple(dict.fromkeys(allow for permit in permits for allow in self._allows(pod, permit)))
        number = self._allowed.setdefault(allowed, len(self._allowed))
        self._isolated.append(Isolated(direction, f"{pod.namespace}/{pod.name}", list(pod.addresses), number))

    def _allows(self, pod: Pod, permit: Permit) -> list[Allow]:
        if permit.peers is not None and not self._cluster.addresses[permit.peers]:
            return []
        peers = "" if permit.peers is None else self._names.setdefault(permit.peers, str(len(self._names)))
        if permit.port is None:
            return [Allow(peers)]
        protocol, port, end = permit.port
        if isinstance(port, str):
            return [
                Allow(peers, protocol, each[2], each[2]) for each in pod.named_ports if each[:2] == (port, protocol)
            ]
        return [Allow(peers, protocol, port or 0, end or port or 0)]

    def rules(self) -> NodeRules:
        peers = {name: self._cluster.addresses[number] for number, name in self._names.items()}
        return NodeRules(self._isolated, [list(each) for each in self._allowed], peers)


def by_node(
    policies: Iterable[Policy], pods: Iterable[Pod], namespaces: Namespaces, unknown: Sequence[Pod] = ()
) -> dict[str, NodeRules]:
    """A node without isolated pods is left out. No two pods may share an address.

    The `unknown` pods have a sandbox and no object, as after a forced deletion. Nothing says which policies select
    them, so they get no traffic if their namespace has any.
    """
    cluster, with_policy = Cluster(pods, namespaces), set()
    selected: dict[tuple[str, str, str], tuple[Pod, list[list[Permit]]]] = {}
    for policy in sorted(policies, key=lambda each: (each.namespace, each.name)):
        with_policy.add(policy.namespace)
        chosen = cluster.pods([policy.namespace], policy.pods)
        for direction in policy.rules if chosen else ():
            permits = cluster.permits(policy, direction)
            for pod in chosen:
                selected.setdefault((pod.node, pod.addresses[0], direction), (pod, []))[1].append(permits)
    for pod in unknown:
        for direction in DIRECTIONS if pod.namespace in with_policy else ():
            selected[pod.node, pod.addresses[0], direction] = (pod, [])
    builders: dict[str, Builder] = {}
    for (node, __, direction), (pod, lists) in sorted(selected.items()):
        if node not in builders:
            builders[node] = Builder(cluster)
        builders[node].isolate(pod, direction, (permit for permits in lists for permit in permits))
    return {node: builder.rules() for node, builder in builders.items()}
