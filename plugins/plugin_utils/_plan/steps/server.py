"""The steps of the `server` role: keys, bootstrap or joining etcd, and the control plane."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._model.backup_steps import FinishRestore
from ....module_utils._model.component_steps import StartComponents
from ....module_utils._model.etcd_steps import AnnounceLearner, FinishBootstrap, PromoteMember
from ....module_utils._model.key_steps import ReceiveKeys, RequestKeys, ShareKeys
from ....module_utils._model.own_state import Remedy
from ..components import certificates, control_plane
from ..components.stages import Components
from ..state import inputs
from ..state.controller_steps import ModuleCall
from ..state.membership import former_names
from ..state.model import Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task
from . import converge, external_etcd
from . import executor as executor_steps
from . import node as node_steps


def add(plan: Plan, situation: Situation, wanted: Mapping[str, Components], *, etcd_only: bool = False) -> None:
    membership = situation.membership
    servers = [node for node in situation.servers if node.host.name in wanted]
    joiners = [node for node in membership.joiners if node.host.name in wanted]
    initial_members = tuple(node.host.name for node in membership.members) if membership.bootstrap else ()
    unmarked = tuple(
        node.host.name for node in membership.members if node.host.name in wanted and not node.host.survey.bootstrapped
    )
    keys(plan, situation, servers)
    for node in servers:
        own = wanted[node.host.name]
        renew = node_steps.needs_certificate(node, situation)
        executor_steps.start_kubelet_early(plan, node, own, renew=renew, joining=node in joiners)
        force, late = node in joiners, False
        if membership.external:
            force = external_etcd.attach(plan, situation, node, own.control_plane)
        elif node in joiners:
            _join(plan, situation, node, own, joiners[joiners.index(node) + 1 :])
        elif node.host.name in unmarked:
            _bootstrap_etcd(plan, situation, node, own, initial_members)
        else:
            converge.start(plan, node, Task.ETCD_START, own.etcd, force=False)
            late = not (joiners or unmarked) and _is_down_alone(situation, node)
            if not late:
                converge.wait(plan, node, Task.ETCD_WAIT, own.etcd, force=False)
        if not etcd_only:
            converge.start(plan, node, Task.CONTROL_PLANE_START, own.control_plane, force=force, requires=unmarked)
            if late:
                converge.wait(plan, node, Task.MEMBER_WAIT, [*own.etcd, *own.control_plane], force=True)
            else:
                converge.wait(plan, node, Task.CONTROL_PLANE_WAIT, own.control_plane, force=force)
    plan.groups["joiners"] = [] if membership.external else [node.host.name for node in joiners]
    for node in () if etcd_only or situation.unknown_servers else servers:
        if node.host.survey.restore:
            _finish_restore(plan, situation, node)


def _is_down_alone(situation: Situation, node: Node) -> bool:
    """The others have a quorum without this member. It is awaited last, so that its failure holds up no repair."""
    lead, survey = situation.lead, node.host.survey
    others_work = lead is not None and lead is not node and bool(lead.host.survey.members)
    return others_work and not node.host.state("etcd").healthy and not survey.restore


def _finish_restore(plan: Plan, situation: Situation, node: Node) -> None:
    servers = [each.name for each in situation.nodes if each.host.is_server]
    spec = FinishRestore(situation.access(node), node.timeout, servers)
    check_message = "forget the snapshot's servers that the inventory does not list"
    plan.add(node.host, Task.RESTORE_FINISH, spec, check_message=check_message)


def keys(plan: Plan, situation: Situation, servers: list[Node]) -> None:
    _share_keys(plan, situation, servers)
    for node in servers:
        _own_keys(plan, situation, node)


def _lacks_keys(node: Node, situation: Situation) -> bool:
    survey = node.host.survey
    return not survey.ca or bool(survey.damaged(Remedy.COPY_FROM_SERVER)) or survey.keys.serial < situation.keys.serial


def _share_keys(plan: Plan, situation: Situation, servers: list[Node]) -> None:
    lead, bootstrap = situation.lead, situation.membership.bootstrap
    if lead is None:
        return
    receivers = [node.host.name for node in servers if node is not lead and _lacks_keys(node, situation)]
    spec = ShareKeys(
        data_dir=lead.layout.data,
        create=not lead.host.survey.ca,
        bootstrap=bootstrap,
        encryption_provider=situation.cluster["secrets-encryption-provider"],
        receivers=inputs.outputs_of(Task.KEYS_REQUEST, "public_key", receivers),
        claim=situation.access(lead) if bootstrap and situation.membership.external else None,
        site_ca=None if lead.host.survey.ca else lead.host.settings.variables.ca,
    )
    if spec.create or receivers or spec.claim:
        check_message = "create the cluster's keys" if spec.create else ""
        requires = tuple(node.host.name for node in servers) if bootstrap else ()
        plan.add(None, Task.KEYS_SHARE, spec, check_message=check_message, requires=requires)


def _own_keys(plan: Plan, situation: Situation, node: Node) -> None:
    host, survey, membership = node.host, node.host.survey, situation.membership
    receives = _lacks_keys(node, situation) and node is not situation.lead
    if receives:
        plan.add(host, Task.KEYS_REQUEST, RequestKeys())
    if receives or (survey.ca and membership.bootstrap and survey.bootstrap != membership.bootstrap):
        sealed = inputs.output_of(Task.KEYS_SHARE, host.name) if receives else ""
        receive = ReceiveKeys(node.layout.data, membership.bootstrap, membership.abandoned, sealed)
        lost = ", ".join(damage.path for damage in survey.damaged(Remedy.COPY_FROM_SERVER))
        check_message = f"copy {lost} from another server" if lost else "receive the cluster's keys"
        plan.add(host, Task.KEYS_RECEIVE, receive, check_message=check_message)
    issue = certificates.spec(node, situation)
    if _lacks_keys(node, situation) or not issue.is_done(survey.stamps):
        plan.add(host, Task.CERTIFICATES, issue, check_message="issue this server's certificates and kubeconfig")


def _bootstrap_etcd(
    plan: Plan, situation: Situation, node: Node, own: Components, initial_members: tuple[str, ...]
) -> None:
    bootstrap = situation.membership.bootstrap
    if bootstrap:
        call = ModuleCall(control_plane.etcd_options(node, bootstrap.members, bootstrap.token))
        plan.add(node.host, Task.ETCD_CONFIG, call, supports_check_mode=True, requires=initial_members)
    converge.start(plan, node, Task.ETCD_START, own.etcd, force=True)
    plan.add(node.host, Task.ETCD_BOOTSTRAPPED, FinishBootstrap(situation.access(node), own.etcd[0], node.timeout))


def _join(plan: Plan, situation: Situation, node: Node, own: Components, later: list[Node]) -> None:
    """`later` are the servers that join after this one."""
    host, live = node.host, situation.membership.live
    access = situation.access(node, *(member.client_url for member in situation.membership.members))
    start = StartComponents(node.layout.data, own.etcd, node.timeout)
    may_vote = not live or any(member.peer_url == node.peer_url and not member.learner for member in live)
    if host.survey.wal and not host.survey.bootstrapped and may_vote:
        # It may have been promoted already, and then the others have no quorum without it.
        plan.add(host, Task.ETCD_START, start)

    also_stale = [[other.name, other.peer_url] for other in later if not other.host.survey.wal]
    also_stale += [[former, ""] for other in (node, *later) for former in former_names(other, situation.servers)]
    names = (node.name, *former_names(node, situation.servers))
    stale = any(member.peer_url == node.peer_url or member.name in names for member in live)
    announcing = f"{'drop or resume its old member, and ' if stale else ''}announce {node.peer_url} as a learner"
    announce = AnnounceLearner(access, node.timeout, also_stale, bool(host.survey.damaged(Remedy.REJOIN)))
    plan.add(host, Task.JOIN_ANNOUNCE, announce, check_message=announcing)

    members = inputs.output_of(Task.JOIN_ANNOUNCE, "initial_cluster", host.name)
    plan.add(host, Task.JOIN_CONFIG, ModuleCall({**control_plane.etcd_options(node), "initial_cluster": members}))
    starting = f"create {node.layout.etcd} and etcd's configuration, and start etcd as a learner"
    plan.add(host, Task.JOIN_START, start, check_message=starting)
    promoting = f"promote {node.name} to a voting member"
    plan.add(host, Task.JOIN_PROMOTE, PromoteMember(access, own.etcd[0], node.timeout), check_message=promoting)
