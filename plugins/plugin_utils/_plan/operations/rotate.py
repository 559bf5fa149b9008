"""The plan of one pass of rotate.yml: the next stage, on one server. The playbook runs site.yml after each."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model import key_state
from ....module_utils._model.access_steps import AdvanceRotation, EndRotation, Kubelet
from ....module_utils._model.backup_steps import SnapshotSettings
from ....module_utils._model.cluster import ADOPTED
from ....module_utils._model.key_state import ADMINS, CA, DROPPED, KINDS, SECRETS, SERVICE_ACCOUNTS, STAGES, Rotation
from ..._formats.faults import Fault, name_hosts
from ..components import snapshots
from ..state.model import Host, Plan, Request
from ..state.recorded import Recorded
from ..state.survey_request import argument_value
from ..state.tasks import Task
from . import site

VARIABLE = "slipway_rotate"
CONSEQUENCES = {
    ADMINS: "Every administrator's kubeconfig so far will stop working.",
    SECRETS: "Every Secret will be encrypted anew, and the API servers restart.",
    SERVICE_ACCOUNTS: "Every service account token so far will stop working, and the API servers and kubelets restart.",
    CA: "Every certificate and kubeconfig so far will stop working. etcd, API servers and kubelets restart.",
}
AFTERWARDS = {
    ADMINS: "Earlier kubeconfigs of the administrator are refused. Those kept on the servers have left "
    "system:masters, but copies that were made of them before that stop working only with slipway_rotate=ca.",
    SECRETS: "Every Secret is encrypted with the new key. Earlier snapshots still hold the old one.",
    SERVICE_ACCOUNTS: "Earlier service account tokens are refused.",
    CA: "Earlier certificates are refused. Write each user's file again, with the playbook kubeconfig. "
    "If a token begins with K10, give it the hash that the playbook status shows.",
}
# With one of these, the API server reads the operator's files instead of those that a rotation replaces.
OVERRIDES = {
    SECRETS: ("encryption-provider-config",),
    SERVICE_ACCOUNTS: ("service-account-key-file", "service-account-signing-key-file"),
    CA: ("client-ca-file", "tls-cert-file", "kubelet-certificate-authority", "requestheader-client-ca-file"),
}
# While site.yml has one of these to do, the present stage has not reached every host.
UNFINISHED = (Task.KEYS_RECEIVE, Task.CERTIFICATES, Task.IDENTITY, Task.RESTART, Task.CONTROL_PLANE_START)
UPGRADE = (Task.TRY_OUT, Task.UPGRADE_SNAPSHOT, Task.UPGRADE, Task.UPGRADE_RESUME)


def first_pass(request: Request) -> Plan:
    return _plan(request, first=True)


def later_pass(request: Request) -> Plan:
    return _plan(request, first=False)


def _plan(request: Request, *, first: bool) -> Plan:
    result, cluster = Plan(), Recorded(request)
    result.faults += cluster.variable_faults(VARIABLE, "slipway_rotate_force", "slipway_ca")
    lead = None if result.faults else cluster.working_lead(result.faults)
    if lead is None:
        return result
    # At the very end, some servers may have left the rotation before others.
    lead = max(
        cluster.servers, key=lambda host: (bool(host.survey.keys.rotation), host.survey.keys.serial, host is lead)
    )
    rotation, following = lead.survey.keys.rotation, site.plan(request)
    result.faults += list(_refusals(cluster, lead, rotation, following)) or following.faults
    if result.faults:
        return result
    cluster.appoint(result)
    result.lead, result.export = lead.name, following.export
    behind = _behind(cluster, lead, following) if rotation else []
    if behind and not first:
        problem = f"The stage `{STAGES[rotation.stage if rotation else 0]}` has not reached it."
        result.faults += [Fault(name, "", problem, "Correct what has failed above, and run again.") for name in behind]
    elif rotation and rotation.stage == DROPPED and not behind:
        _end(result, cluster, lead, rotation)
        return result
    elif not behind and (rotation or first):
        _advance(result, cluster, lead, rotation)
    result.groups["rotating"] = [host.name for host in cluster.selected] if rotation or first else []
    return result


def _refusals(cluster: Recorded, lead: Host, rotation: Rotation | None, following: Plan) -> Iterator[Fault]:
    variables, kind = cluster.variables, cluster.variables.rotate
    if not kind:
        yield lead.fault(VARIABLE, "It is not set.", f"Add -e {VARIABLE}=NAME, with one of {', '.join(KINDS)}.")
        return
    if rotation and rotation.kind != kind:
        yield lead.fault(
            VARIABLE, f"A rotation of {rotation.kind} is under way.", f"Finish it first, with {rotation.kind}."
        )
    yield from _servers_down(cluster, resuming=bool(rotation))
    for host in cluster.servers:
        for argument in OVERRIDES.get(kind, ()):
            if argument_value(host.settings["kube-apiserver-arg"], argument):
                yield host.fault(
                    "kube-apiserver-arg", f"With {argument}, the keys are your own.", "Replace them by hand."
                )
    if upgrading := [name for name, steps in following.steps.items() if any(task in steps for task in UPGRADE)]:
        problem = f"The inventory would upgrade {name_hosts(upgrading)}."
        yield lead.fault("slipway_version", problem, "Run site.yml first, or set the version back.")
    if kind == CA and len(cluster.members) == 2:
        yield lead.fault(
            VARIABLE, "With two servers, restarting etcd would lose quorum.", "Add a third, or remove one."
        )
    if kind == CA and not rotation and variables.ca and variables.ca.key_id == lead.survey.ca_key_id:
        problem = "This is the CA that the cluster has."
        yield lead.fault("slipway_ca", problem, "Give one with a new key, or remove it to have Slipway make one.")
    backup = " No snapshot is taken of an external etcd, so back it and the keys up first." * bool(lead.datastore)
    yield from cluster.unconfirmed(cluster.selected[:1], CONSEQUENCES[kind] + backup)


def _servers_down(cluster: Recorded, *, resuming: bool) -> Iterator[Fault]:
    """One that missed a stage could not work with the others. A run that resumes starts what a killed one left down."""
    remedy = "A rotation needs every server. Run site.yml on it, or remove it with remove_node."
    for host in (host for host in cluster.request.hosts if host.is_server):
        if not host.selected:
            yield Fault(host.name, "", "It is outside --limit.", "A rotation needs every server.")
        elif host not in cluster.servers or not (host.serving or resuming):
            yield Fault(host.name, "", "It is down, or has not joined.", remedy)
    listed = {host.record.node_name for host in cluster.request.hosts}
    for name in () if cluster.unknown_servers else cluster.view.servers.keys() - listed:
        yield Fault(name, "", "This server is not in the inventory.", remedy)


def _behind(cluster: Recorded, lead: Host, following: Plan) -> list[str]:
    keys = lead.survey.keys
    if any(host.survey.keys.serial > keys.serial for host in cluster.servers):
        return []
    names = [name for name, steps in following.steps.items() if any(task in steps for task in UNFINISHED)]
    published = key_state.KEY in cluster.view.settings and key_state.NodeKeys.of(cluster.view.settings) == keys.nodes
    down = [host.name for host in cluster.servers if not host.serving]
    return list(dict.fromkeys([*names, *down])) or ([] if published and not following.postponed else [lead.name])


def _snapshot(cluster: Recorded, lead: Host, name: str) -> SnapshotSettings | None:
    if lead.datastore:
        return None
    return snapshots.with_upload(lead, snapshots.settings(lead, *snapshots.as_running(lead, cluster.settings), name))


def _advance(result: Plan, cluster: Recorded, lead: Host, rotation: Rotation | None) -> None:
    variables = cluster.variables
    spec = AdvanceRotation(
        access=lead.record.access,
        timeout=variables.wait_timeout,
        kind=variables.rotate,
        serial=lead.survey.keys.serial,
        force=variables.rotate_force,
        site_ca=variables.ca if variables.rotate == CA and not rotation else None,
        snapshot=None if rotation else _snapshot(cluster, lead, "before-rotation"),
        kubelets={name: Kubelet(node.address, not node.host) for name, node in cluster.nodes.items() if node.address},
        etcd_prefix=argument_value(lead.settings["kube-apiserver-arg"], "etcd-prefix") or AdvanceRotation.etcd_prefix,
        adopted=ADOPTED in cluster.settings,
    )
    stages = [
        name for stage, name in STAGES.items() if stage > (rotation.stage if rotation else variables.rotate != CA)
    ]
    result.add(None, Task.ROTATION, spec, check_message=f"rotate {variables.rotate}: {', then '.join(stages)}")


def _end(result: Plan, cluster: Recorded, lead: Host, rotation: Rotation) -> None:
    """The lead ends last, and in one step with its snapshot, so that a run which is killed leaves neither undone."""
    for host in cluster.servers:
        if host is not lead and host.survey.keys.rotation:
            result.add(host, Task.ROTATION_END, EndRotation(host.data_dir))
    spec = EndRotation(lead.data_dir, _snapshot(cluster, lead, "after-rotation"))
    result.add(None, Task.ROTATION, spec, check_message="set the retired keys aside")
    backup = (
        f"Back up {lead.data_dir}/server/pki again: the last copy no longer fits the external etcd."
        if lead.datastore
        else f"Snapshots from before and after are in {snapshots.directory(lead)} on the servers."
    )
    result.summary["success"] = f"The rotation of {rotation.kind} is complete. {AFTERWARDS[rotation.kind]} {backup}"
