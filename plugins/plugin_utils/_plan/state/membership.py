"""Which servers bootstrap, join or stay. A second bootstrap silently corrupts data, so any doubt is a refusal."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ....module_utils._base.paths import POINTER, RESTORE_UNDER_WAY
from ....module_utils._model.cluster import Member, NodeSummary, quorum
from ....module_utils._model.own_state import Remedy
from ....module_utils._model.record import Bootstrap
from ..._formats.faults import Fault
from .model import Host
from .node import Node


@dataclass(frozen=True)
class Membership:
    # The token and members of a bootstrap that this run begins or resumes.
    bootstrap: Bootstrap | None = None
    # Tokens of unfinished bootstraps that `bootstrap` replaces.
    abandoned: tuple[str, ...] = ()
    # Initial members, or the servers that have the cluster's data.
    members: tuple[Node, ...] = ()
    joiners: tuple[Node, ...] = ()
    faults: tuple[Fault, ...] = ()
    postponed: tuple[str, ...] = ()
    # etcd's own list, if a member gave one.
    live: Sequence[Member] = field(default_factory=tuple)
    # The data is in an external etcd. The members are then the servers that have the keys, and none votes.
    external: bool = False

    @property
    def voters(self) -> int:
        """After this run's joins."""
        urls = {entry.peer_url for entry in self.live if not entry.learner}
        return 0 if self.external else len(urls | {node.peer_url for node in (*self.members, *self.joiners)})


def with_brought_keys(host: Host) -> Host:
    """Over an external etcd, the keys are all that a server holds. A fresh host that was given them is a server."""
    if not (host.survey.brought_ca and host.settings["datastore-endpoint"]):
        return host
    return replace(host, survey=replace(host.survey, ca=host.survey.brought_ca))


def decide(servers: Sequence[Node], unknown: Sequence[Host], entropy: str) -> Membership:
    # What has been built counts, whatever the options now say.
    built = [bool(node.host.datastore) for node in servers if node.host.survey.ca and node.host.record]
    external = built[0] if built else any(node.datastore for node in servers)
    return replace(_decide(servers, unknown, entropy, external), external=external)


def _decide(servers: Sequence[Node], unknown: Sequence[Host], entropy: str, external: bool) -> Membership:
    for node in servers:
        if (marker := node.host.survey.restore) and marker.state == RESTORE_UNDER_WAY:
            problem = f"The restore of {marker.asked} was cut off, with the data half moved."
            return _refuse([node], problem, "Run the playbook restore again.")
    holders = [node for node in servers if node.host.survey.ca]
    # In a rotation, one server gets each stage first.
    earlier = {ca for node in holders for ca in node.host.survey.keys.nodes.earlier_cas}
    if len({node.host.survey.ca for node in holders} - earlier) > 1:
        groups = "; ".join(f"{node.host.name} has the CA {node.host.survey.ca[:12]}" for node in holders)
        return _refuse(
            holders,
            f"These servers do not have the same keys: {groups}.",
            "Put the cluster's own keys back, or run reset on the server that has others.",
        )
    keyless = [
        node for node in servers if node not in holders and (node.host.survey.wal or node.host.survey.bootstrapped)
    ]
    # Keys without a bootstrap record can only come from a cluster that has been bootstrapped.
    if any(node.host.survey.bootstrapped or not node.host.survey.bootstrap for node in holders):
        joiners = tuple(node for node in servers if node not in holders and node.host.selected)
        return Membership(members=tuple(holders), joiners=joiners) if external else _existing(servers, unknown)
    if keyless:
        return _refuse(
            keyless,
            "It has etcd's data, but no server has the cluster's keys.",
            "Restore a snapshot with the playbook restore, or run reset.",
        )
    if refusal := _no_bootstrap(servers, unknown):
        return refusal
    if external:
        # With an external etcd, bootstrap only makes the keys. The claim in that etcd keeps out a second set.
        record = holders[0].host.survey.bootstrap if holders else Bootstrap(entropy, {})
        return Membership(bootstrap=record, members=tuple(servers))
    return _bootstrap(servers, holders, entropy)


def _no_bootstrap(servers: Sequence[Node], unknown: Sequence[Host]) -> Membership | None:
    if unknown:
        problem = (
            "This server could not be read, and no other has a cluster that has been bootstrapped. It may hold one."
        )
        remedy = "Make it reachable. If it is gone for good, take it out of the inventory."
        return Membership(faults=tuple(Fault(host.name, "", problem, remedy) for host in unknown))
    outside = [node for node in servers if not node.host.selected]
    if outside:
        return _refuse(
            outside,
            "A cluster is bootstrapped on all of its servers at once, and this one is outside --limit.",
            "Run without --limit.",
        )
    emptied = [node for node in servers if node.host.survey.lost_state]
    if emptied:
        problem = f"Slipway has run here, but {emptied[0].host.survey.lost_state} is empty. It may hold a cluster."
        return _refuse(emptied, problem, f"Mount its disk. To bootstrap a new cluster instead, delete {POINTER}.")
    return None


def _bootstrap(servers: Sequence[Node], holders: Sequence[Node], entropy: str) -> Membership:
    members = {node.name: node.peer_url for node in servers}
    records = [node.host.survey.bootstrap for node in holders if node.host.survey.bootstrap]
    if holders and not _never_served(holders):
        problem = (
            "Its bootstrap did not finish here, but it may have on initial members that are now wiped or unlisted."
        )
        return _refuse(
            holders, problem, "List the other initial members again. If the cluster held nothing, run reset."
        )
    same = all(record == records[0] and record.members == members for record in records)
    # etcd starts only once all initial members have the keys, so an initial member without them has been wiped since.
    wiped = len(holders) < len(servers) and any(node.host.survey.wal for node in holders)
    if records and same and not wiped:
        return Membership(bootstrap=records[0], members=tuple(servers))
    abandoned = tuple(sorted({record.token for record in records}))
    return Membership(bootstrap=Bootstrap(entropy, members), abandoned=abandoned, members=tuple(servers))


def _never_served(holders: Sequence[Node]) -> bool:
    """No API server has run: one starts only after every initial member has its marker, and none of these has."""
    return any(not node.host.survey.wal for node in holders) or any(
        len(holders) >= quorum(_initial_size(node)) for node in holders
    )


def _initial_size(node: Node) -> int:
    return len(node.host.survey.bootstrap.members) if node.host.survey.bootstrap else 0


def _existing(servers: Sequence[Node], unknown: Sequence[Host]) -> Membership:
    live = next((node.host.survey.members for node in servers if node.host.survey.members), ())
    voting = {entry.peer_url: entry.id for entry in live if not entry.learner}
    members = tuple(
        node
        for node in servers
        if node.host.survey.ca
        and node.host.survey.wal
        and (node.host.survey.bootstrapped or node.host.survey.bootstrap)
        and (not live or _votes(node, voting))
    )
    outsiders = [node for node in servers if node not in members]
    # An etcd that has lost its files may still run, and count towards the quorum. A rejoin begins by stopping it.
    running = [node for node in outsiders if node.peer_url in voting and node.host.survey.damaged(Remedy.REJOIN)]
    if any(node.host.state("etcd").active for node in running) and len(members) < quorum(len(voting)):
        remedy = "Do not restart etcd. Run the playbook snapshot now, and then restore that snapshot."
        return Membership(faults=_lost_data(running, remedy))
    listed = {entry.peer_url for entry in live}
    # A join that was cut off goes first: etcd takes no other learner beside it.
    outsiders.sort(key=lambda node: not (node.host.survey.wal and (not live or node.peer_url in listed)))
    joiners = tuple(node for node in outsiders if node.host.selected)
    # A missing marker is taken as proof that no API server has run, so none may start until all initial members have
    # one.
    unmarked = [node for node in members if not (node.host.selected or node.host.survey.bootstrapped)]
    if unmarked:
        return _refuse(unmarked, "Its bootstrap has not finished, and it is outside --limit.", "Run without --limit.")
    if unknown and not any(node.host.state("kube-apiserver").last_healthy for node in members) and members:
        return _refuse(
            members, "The bootstrap has not finished, and needs every server.", f"Make {_names(unknown)} reachable."
        )
    if not live:
        known = max((len(_maybe_voting(node, servers)) for node in members), default=0)
        initial_members = max((_initial_size(node) for node in members), default=0)
        size = known or initial_members or len(members)
        # A server that was promoted just before a run was cut off votes, though it has no marker yet.
        voters = [node for node in servers if node.host.survey.ca and node.host.survey.wal]
        if not members or len(voters) < quorum(size):
            problem = (
                f"etcd has no quorum, and only {len(voters)} of its {max(size, 1)} members can be read and have "
                "their data."
            )
            source = "survivor" if voters else "NAME"
            remedy = (
                "Bring the others back. If their data is lost, run the playbook restore with "
                f"-e slipway_snapshot={source}: see docs/guides/backup.md."
            )
            return Membership(faults=(*_refuse(servers, problem, remedy).faults, *_lost_data(servers, "")))
    if unknown and joiners:
        postponed = (
            f"{_names([node.host for node in joiners])} did not join, because {_names(unknown)} could not be "
            "read. Bring it back, or remove it with remove_node."
        )
        return Membership(members=members, postponed=(postponed,), live=live)
    dead = _dead_unlisted(servers, live)
    if dead and joiners:
        postponed = (
            f"{_names([node.host for node in joiners])} did not join, because the member {', '.join(dead)} of etcd "
            "does not answer and is not in the inventory. Remove it with remove_node."
        )
        return Membership(members=members, postponed=(postponed,), live=live)
    return Membership(members=members, joiners=joiners, live=live)


def _lost_data(nodes: Sequence[Node], remedy: str) -> tuple[Fault, ...]:
    return tuple(
        Fault(node.host.name, "", f"{damage}, and too few other servers have etcd's data.", remedy)
        for node in nodes
        for damage in node.host.survey.damaged(Remedy.REJOIN)
    )


def _maybe_voting(member: Node, servers: Sequence[Node]) -> set[str]:
    """The servers that a member knows of. While its etcd is stopped, those that have begun to rejoin are left out.

    A rejoin first removes the old member. If it has not yet, etcd starts without a quorum, which harms nothing.
    """
    rejoining = {
        address
        for node in servers
        if node.host.survey.ca
        and not (node.host.survey.wal or node.host.survey.bootstrapped or node.host.survey.bootstrap)
        for address in (node.ip, node.advertised)
    }
    known = set(member.host.survey.known_servers)
    if member.host.state("etcd").active:
        return known
    return {server for server in known if server.rpartition(":")[0].strip("[]") not in rejoining}


def _votes(node: Node, voting: Mapping[str, str]) -> bool:
    """The address is not enough: a disk that comes back can hold the data of a member that was replaced."""
    return node.peer_url in voting and node.host.survey.member_id in ("", voting[node.peer_url])


def former_names(node: Node, servers: Sequence[Node]) -> list[str]:
    """The Nodes of machines that stood at this place in the inventory before."""
    known: Mapping[str, NodeSummary] = next(
        (other.host.survey.cluster.nodes for other in servers if other.host.survey.cluster), {}
    )
    current = {other.name for other in servers}
    return [name for name, entry in known.items() if entry.host == node.host.name and name not in current]


def _dead_unlisted(servers: Sequence[Node], live: Sequence[Member]) -> list[str]:
    """Dead voters that match no server in the inventory. etcd accepts no new member while a voter is down."""
    silent = next((node.host.survey.silent for node in servers if node.host.survey.members), ())
    claimed = {claim for node in servers for claim in (node.name, node.peer_url, *former_names(node, servers))}
    return [
        entry.name
        for entry in live
        if entry.peer_url in silent and not entry.learner and not {entry.name, entry.peer_url} & claimed
    ]


def _names(hosts: Sequence[Host]) -> str:
    return ", ".join(host.name for host in hosts)


def _refuse(nodes: Sequence[Node], problem: str, remedy: str) -> Membership:
    return Membership(faults=tuple(Fault(node.host.name, "", problem, remedy) for node in nodes))
