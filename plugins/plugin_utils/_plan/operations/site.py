"""The plan of site.yml."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ....module_utils._base.errors import SlipwayError
from ....module_utils._model.key_state import STAGES
from ..._formats.faults import Fault, name_hosts
from ..checks import access, disabled, own_state
from ..checks import cluster as cluster_checks
from ..checks import executor as executor_checks
from ..checks import host as host_checks
from ..checks import packaged as packaged_checks
from ..checks import resources as resource_checks
from ..checks import versions as version_checks
from ..components import stages
from ..components.stages import Components
from ..state.model import Plan, Request
from ..state.situation import Situation, assess
from ..state.tasks import Task
from ..steps import addons as addon_steps
from ..steps import cluster as cluster_steps
from ..steps import etcd_space, external_etcd, preflight, upgrade
from ..steps import executor as executor_steps
from ..steps import node as node_steps
from ..steps import server as server_steps

FROM_K3S = (
    "Unlike k3s, Traefik has only Ingress objects, and state is in /var/lib/slipway.",
    "docs/guides/coming-from-k3s.md says what to do about each.",
)


def plan(request: Request) -> Plan:
    result = Plan()
    situation = assess(request, result.faults)
    if situation is None:
        return result
    _check(result, situation)
    wanted = components_of(result, situation)
    executor_checks.check(result, situation, wanted)
    preflight.add(result, situation)
    if result.faults or not situation.selected:
        return result
    variables = situation.selected[0].host.settings.variables
    result.serial = next(
        (node for node in situation.selected if not node.host.is_server), situation.selected[0]
    ).host.settings.variables.serial
    result.postponed += situation.membership.postponed
    result.command_lines = {host: list(own.command_lines) for host, own in wanted.items()}
    present = {
        node.host.name: upgrade.as_running(node, situation, wanted[node.host.name]) for node in situation.selected
    }
    if variables.join_phase in ("", "all"):
        _everything(result, situation, present, wanted)
    else:
        _one_phase(result, situation, present, variables.join_phase)
    if situation.lead:
        result.lead = situation.lead.host.name
        carriers = [result.lead] if situation.lead.host.selected else [node.host.name for node in situation.selected]
        if Task.KEYS_SHARE in result.cluster_steps and not result.groups.get("server"):
            result.groups["server"] = carriers
        result.groups["cluster"] = carriers if result.cluster_steps else []
    return result


def _check(result: Plan, situation: Situation) -> None:
    result.faults += own_state.faults(situation)
    result.faults += situation.membership.faults
    result.faults += external_etcd.faults(situation)
    result.faults += disabled.faults(situation)
    result.faults += packaged_checks.faults(situation)
    result.faults += version_checks.faults(situation)
    selected = [node for node in situation.nodes if node.host.selected]
    for node in selected:
        result.faults += host_checks.faults(node, situation)
    result.faults += cluster_checks.faults(situation)
    result.faults += [
        Fault(server.host.name, "", problem, "")
        for server in situation.servers
        if (problem := server.host.survey.unreadable_record)
    ]
    lead = situation.lead
    if (
        lead
        and not lead.host.selected
        and not lead.host.survey.cluster
        and not any(node.host.is_server for node in selected)
    ):
        result.faults.append(
            Fault(
                lead.host.name,
                "",
                "No API server is ready, and the servers are outside --limit.",
                "Run without --limit.",
            )
        )
    result.warnings += by_text(
        (node.host.name, text) for node in selected for text in host_checks.warnings(node, situation)
    )
    result.warnings += own_state.warnings(node.host for node in situation.nodes if not node.host.selected)
    result.warnings += cluster_checks.warnings(situation)
    result.warnings += disabled.warnings(situation)
    result.warnings += packaged_checks.warnings(situation)
    addon_steps.check(result, situation)
    access.check(result, situation)


def by_text(warnings: Iterable[tuple[str, str]]) -> list[str]:
    hosts = defaultdict(list)
    for host, text in warnings:
        hosts[text].append(host)
    return [f"{name_hosts(names)}: {text}" for text, names in hosts.items()]


def components_of(result: Plan, situation: Situation) -> dict[str, Components]:
    at_fault, wanted = {fault.host for fault in result.faults}, {}
    for node in situation.selected:
        if node.host.name not in at_fault:
            try:
                wanted[node.host.name] = stages.of(node, situation)
            except SlipwayError as error:
                result.faults.append(node.host.fault("slipway_config", str(error), ""))
    return wanted


def _everything(
    result: Plan, situation: Situation, present: dict[str, Components], wanted: dict[str, Components]
) -> None:
    """`present` differs from `wanted` only during an upgrade, by the versions."""
    server_steps.add(result, situation, present)
    etcd_space.add(result, situation, present)
    for node in situation.selected:
        resource_checks.add(result, node)
        for add in (node_steps.host, node_steps.agent):
            add(result, situation, node, present[node.host.name])
        executor_steps.pull(result, situation, node, wanted[node.host.name], present[node.host.name])
    after = upgrade.add(result, situation, wanted)
    result.summary = {
        "cluster": situation.cluster["name"],
        "version": after.cluster["versions"]["kubernetes"],
        "nodes": {node.host.name: {"name": node.name, "role": node.host.role} for node in situation.selected},
        "joining": [node.host.name for node in situation.selected if not node.host.survey.node_ca],
        "notes": FROM_K3S
        if situation.membership.bootstrap and situation.selected[0].host.settings.from_k3s_ansible
        else (),
    }
    result.summary["notes"] += tuple(external_etcd.notes(situation))
    if rotation := situation.keys.rotation:
        stage = f"A rotation of {rotation.kind} is at the stage `{STAGES[rotation.stage]}`."
        result.summary["notes"] += (f"{stage} The playbook rotate goes on from there.",)
    if situation.lead:
        cluster_steps.admit(result, situation, situation.lead)
        upgrade.record_cluster(result, situation, after)
        for add_once in (cluster_steps.finish, cluster_steps.users, cluster_steps.kubeconfig):
            add_once(result, after, situation.lead)


def _one_phase(result: Plan, situation: Situation, wanted: dict[str, Components], phase: str) -> None:
    servers = [node for node in situation.selected if node.host.is_server]
    joiners = situation.membership.joiners

    def refuse(hosts: Iterable[str], problem: str, remedy: str) -> None:
        result.faults += [Fault(host, "slipway_join_phase", problem, remedy) for host in hosts]

    if phase == "update-status":
        result.warnings.append("The phase update-status is deprecated, and does nothing.")
    elif not servers or situation.lead is None or not situation.view:
        refuse(
            [situation.selected[0].host.name],
            "A phase needs a running cluster, and a server in the limit.",
            "Remove the variable.",
        )
    elif phase == "etcd" and situation.membership.external:
        result.warnings.append(external_etcd.skipped(joiners or servers))
    elif phase == "etcd":
        for node in joiners:
            resource_checks.add(result, node)
            node_steps.host(result, situation, node, wanted[node.host.name])
            executor_steps.pull(result, situation, node, wanted[node.host.name])
        server_steps.add(
            result, situation, {node.host.name: wanted[node.host.name] for node in joiners}, etcd_only=True
        )
    elif joiners and not situation.membership.external:
        refuse([node.host.name for node in joiners], "It is not a member of etcd yet.", "Run the phase etcd first.")
    else:
        cluster_steps.mark_control_plane(result, situation, situation.lead, servers)
