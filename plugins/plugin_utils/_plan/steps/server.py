"""The steps of the `server` role: keys, founding or joining etcd, and the control plane."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict

from ....module_utils._base.stamps import digest
from ..components import certificates, control_plane, stages
from ..components.stages import Components
from ..state.membership import former_names
from ..state.model import Plan, Step
from ..state.node import Node
from ..state.situation import Situation
from . import executor as executor_steps
from . import external_etcd
from . import node as node_steps

GROUP = "server"


def add(plan: Plan, situation: Situation, wanted: Mapping[str, Components], *, etcd_only: bool = False) -> None:
    membership = situation.membership
    servers = [node for node in situation.servers if node.host.name in wanted]
    joiners = [node for node in membership.joiners if node.host.name in wanted]
    founders = tuple(node.host.name for node in membership.members) if membership.founding else ()
    unmarked = tuple(
        node.host.name for node in membership.members if node.host.name in wanted and not node.host.survey.get("formed")
    )
    _share_keys(plan, situation, servers)
    for node in servers:
        own = wanted[node.host.name]
        _own_keys(plan, situation, node)
        renew = node_steps.needs_certificate(node, situation)
        executor_steps.bootstrap(plan, node, own, renew=renew, joining=node in joiners)
        force = node in joiners
        if membership.outside:
            force = external_etcd.attach(plan, situation, node, own.control_plane)
        elif node in joiners:
            _join(plan, situation, node, own, joiners[joiners.index(node) + 1 :])
        elif node.host.name in unmarked:
            _found(plan, situation, node, own, founders)
        else:
            stages.converge(plan, node, GROUP, "etcd", own.etcd)
        if not etcd_only:
            stages.converge(plan, node, GROUP, "control_plane", own.control_plane, force=force, requires=unmarked)
    plan.groups["joiners"] = [] if membership.outside else [node.host.name for node in joiners]
    for node in () if etcd_only or situation.unknown_servers else servers:
        if node.host.survey.get("restore"):
            _finish_restore(plan, situation, node)


def _finish_restore(plan: Plan, situation: Situation, node: Node) -> None:
    spec = {
        "action": "finish",
        "access": situation.access(node),
        "servers": [each.name for each in situation.nodes if each.host.is_server],
        "timeout": node.timeout,
    }
    would = "forget the snapshot's servers that the inventory does not list"
    plan.add(node.host.name, GROUP, "restore_finish", Step("_restore", spec, would=would))


def _share_keys(plan: Plan, situation: Situation, servers: list[Node]) -> None:
    lead, founding = situation.lead, situation.membership.founding
    if lead is None:
        return
    create = not lead.host.survey.get("ca")
    receivers = tuple(node.host.name for node in servers if node is not lead and not node.host.survey.get("ca"))
    claim = {"claim": situation.access(lead)} if founding and situation.membership.outside else {}
    if create or receivers or claim:
        plan.cluster_steps["keys_share"] = Step(
            "_keys",
            {
                "action": "share",
                "data_dir": lead.layout.data,
                "create": create,
                "founding": founding,
                "encryption_provider": situation.cluster["secrets-encryption-provider"],
                **claim,
            },
            would="create the cluster's keys" if create else "",
            gathered={"receivers": (receivers, "keys_request", "public_key")},
            requires=tuple(node.host.name for node in servers) if founding else (),
        )


def _own_keys(plan: Plan, situation: Situation, node: Node) -> None:
    name, survey, membership = node.host.name, node.host.survey, situation.membership
    receives = not survey.get("ca") and node is not situation.lead
    if receives:
        plan.add(name, GROUP, "keys_request", Step("_keys", {"action": "request"}))
    if receives or (survey.get("ca") and membership.founding and survey["founding"] != membership.founding):
        spec = {
            "action": "receive",
            "data_dir": node.layout.data,
            "founding": membership.founding,
            "abandoned": membership.abandoned,
        }
        inputs = {"sealed": ("", "keys_share", name)} if receives else {}
        plan.add(name, GROUP, "keys_receive", Step("_keys", spec, would="receive the cluster's keys", inputs=inputs))
    spec = certificates.spec(node, situation)
    if not survey.get("ca") or survey["stamps"].get("certificates") != digest(spec):
        plan.add(
            name,
            GROUP,
            "certificates",
            Step("_certificates", spec, would="issue this server's certificates and kubeconfig"),
        )


def _found(plan: Plan, situation: Situation, node: Node, own: Components, founders: tuple[str, ...]) -> None:
    founding = situation.membership.founding
    if founding:
        options = control_plane.etcd_options(node, founding["members"], founding["token"])
        plan.add(node.host.name, GROUP, "etcd_found", Step("etcd_config", options, rehearse=True, requires=founders))
    stages.converge(plan, node, GROUP, "etcd", own.etcd, force=True, wait=False)
    spec = {
        "action": "formed",
        "access": situation.access(node),
        "component": asdict(own.etcd[0]),
        "timeout": node.timeout,
    }
    plan.add(node.host.name, GROUP, "etcd_formed", Step("_etcd_member", spec))


def _join(plan: Plan, situation: Situation, node: Node, own: Components, later: list[Node]) -> None:
    name, survey = node.host.name, node.host.survey
    base = {
        "access": situation.access(node, *(member.client_url for member in situation.membership.members)),
        "timeout": node.timeout,
    }
    live = situation.membership.live
    may_vote = not live or any(entry["peer_url"] == node.peer_url and not entry["learner"] for entry in live)
    if survey.get("wal") and not survey.get("formed") and may_vote:
        # It may have been promoted already, and then the others have no quorum without it.
        plan.add(name, GROUP, "etcd_start", Step("_components", stages.spec(node, own.etcd)))
    blanks = [[other.name, other.peer_url] for other in later if not other.host.survey.get("wal")]
    blanks += [[former, ""] for other in (node, *later) for former in former_names(other, situation.servers)]
    names = (node.name, *former_names(node, situation.servers))
    stale = any(entry["peer_url"] == node.peer_url or entry["name"] in names for entry in live)
    steps = {
        "join_announce": Step(
            "_etcd_member",
            {**base, "action": "announce", "also_stale": blanks},
            would=f"{'drop or resume its old member, and ' if stale else ''}announce {node.peer_url} as a learner",
        ),
        "join_config": Step(
            "etcd_config",
            control_plane.etcd_options(node),
            would=f"create {node.layout.etcd} and etcd's configuration",
            inputs={"initial_cluster": (name, "join_announce", "initial_cluster")},
        ),
        "join_start": Step("_components", stages.spec(node, own.etcd), would="start etcd as a learner"),
        "join_promote": Step(
            "_etcd_member",
            {**base, "action": "promote", "component": asdict(own.etcd[0])},
            would=f"promote {node.name} to a voting member",
        ),
    }
    for step_name, step in steps.items():
        plan.add(name, GROUP, step_name, step)
