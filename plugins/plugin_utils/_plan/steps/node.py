"""The steps that every node has: the `host` role, the `agent` role and the rolling restart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._base.paths import CONTROL_PLANE_LABEL
from ....module_utils._model.access import KubeletAccess
from ....module_utils._model.cluster import ADOPTED
from ....module_utils._model.component import Component
from ....module_utils._model.component_steps import RestartComponents
from ....module_utils._model.key_steps import EstablishIdentity
from ....module_utils._model.node_steps import WaitForOwnNode, WantedNode
from ....module_utils._model.own_state import MendFiles, Remedy
from ..components import certificates, cloud, node_labels, node_services, provision, stages, staging
from ..components.stages import Components
from ..state import inputs, survey_request
from ..state.addresses import pod_ranges
from ..state.model import Plan
from ..state.node import Node
from ..state.situation import Situation
from ..state.tasks import Task
from . import converge
from . import executor as executor_steps

# A certificate this close to its end is one that the kubelet has failed to renew.
IDENTITY_MARGIN = 30
# A damaged file with one of these remedies would trip the program that reads it, so it goes first.
CLEARED = (Remedy.REWRITE, Remedy.DISCARD, Remedy.RESTART_KUBELET)


def host(plan: Plan, situation: Situation, node: Node, own: Components) -> None:
    stamps = node.host.survey.stamps
    damage = [each for each in node.host.survey.damaged(*CLEARED) if not each.missing]
    if damage := [*damage, *node.host.survey.damaged(Remedy.REBUILD)]:
        mend = MendFiles(node.layout.data, node.host.record.cni_bin, damage)
        plan.add(node.host, Task.MEND, mend, supports_check_mode=True)
    spec = staging.provision_spec(node, situation)
    if not spec.is_done(stamps):
        plan.add(node.host, Task.PROVISION, spec, supports_check_mode=True)
    converge.start_and_wait(plan, node, Task.RUNTIME, own.runtime)
    images = provision.images_spec(node)
    if images and not images.is_done(stamps):
        names = [*(image.name for image in images.bundled_images), *images.archives]
        plan.add(node.host, Task.IMAGES, images, check_message=f"import {', '.join(names)}")


def needs_certificate(node: Node, situation: Situation) -> bool:
    survey = node.host.survey
    expired = survey.identity_expiry < survey.time + IDENTITY_MARGIN
    return not survey.node_ca or expired or _missed_a_rotation(node, situation)


def _missed_a_rotation(node: Node, situation: Situation) -> bool:
    trusted, issuer = situation.node_keys.trusted, node.host.survey.client_issuer
    return bool(trusted and issuer) and issuer not in trusted


def _has_retired_certificates(node: Node, situation: Situation) -> bool:
    keys, survey = situation.node_keys, node.host.survey
    pairs = ((survey.client_issuer, keys.client_issuer), (survey.serving_issuer, keys.serving_issuer))
    return any(found and wanted and found != wanted for found, wanted in pairs)


def checks_overlay(node: Node, caller: Node, situation: Situation) -> bool:
    """For a node that joins in this run."""
    return not node.host.survey.node_ca and all(node_services.has_tunnel(each, situation) for each in (node, caller))


def wanted_node(node: Node, situation: Situation) -> WantedNode:
    addresses = [
        *({"type": "InternalIP", "address": address} for address in node.ips),
        *node.extra_addresses,
        {"type": "Hostname", "address": node.name},
    ]
    left_out = node_labels.for_servers_only(node, situation)
    labels = {key: value for key, value in node_labels.labels(node).items() if key not in left_out}
    if node.host.is_server and ADOPTED in situation.cluster:
        # Selectors that were written for kubeadm ask for this value.
        labels[CONTROL_PLANE_LABEL] = ""
    return WantedNode(
        name=node.name,
        host=node.host.name,
        labels=labels,
        taints=node_labels.taints(node),
        addresses=addresses if node.extra_addresses else [],
        certificate_hosts=sorted({entry["address"] for entry in addresses}),
        boot_id=node.host.survey.boot_id,
        own_network=not node_services.has_pod_network(node, situation),
        provider_id=cloud.provider_id(node),
        cloud=cloud.of_node(node, situation),
        status=executor_steps.first_status(node),
        pod_ranges=pod_ranges(node.host, situation.cluster),
    )


def agent(plan: Plan, situation: Situation, node: Node, own: Components) -> None:
    renew = needs_certificate(node, situation) or executor_steps.started_early(plan, node)
    servers = sorted(set(situation.known_servers.values()))
    lost = not set(node.host.survey.known_servers) & set(servers)
    stale = _to_restart(situation, node, renew)
    reissue = _has_retired_certificates(node, situation)
    retrust = node.host.survey.node_ca in situation.node_keys.earlier_cas
    force = renew or lost or bool(stale)
    if force or reissue or retrust:
        spec = replace(_identity(situation, node, servers, renew), restart=stale)
        if reissue:
            api_url = node_services.api_url(node, situation)
            spec = replace(spec, reissue=True, node=node.name, api_url=api_url, timeout=node.timeout)
        doing = [f"join as the node {node.name}"] * (renew or lost) + [f"restart slipway-{name}" for name in stale]
        doing += ["take the cluster's new CAs"] * (reissue or retrust)
        plan.add(node.host, Task.IDENTITY, spec, check_message=", and ".join(doing))
    converge.start(plan, node, Task.NODE_START, own.node, force=force)
    converge.wait(plan, node, Task.NODE_WAIT, own.node, force=force)
    if situation.by_token:
        network = situation.cluster["network"] if checks_overlay(node, node, situation) else {}
        own_node = WaitForOwnNode(kubelet_access(node, situation), node.timeout, wanted_node(node, situation), network)
        plan.add(node.host, Task.OWN_NODE, own_node, supports_check_mode=not renew)


def _to_restart(situation: Situation, node: Node, renew: bool) -> list[str]:
    """The running components that put back only at their start what the node has lost."""
    survey, view = node.host.survey, situation.view
    # A kubelet sets its labels, and registers its volume drivers, once. A Node that was deleted comes back bare.
    bare = view and (node.name not in view.nodes or view.node(node.name).unregistered)
    lost = {
        "kubelet": not renew and (bare or survey.damaged(Remedy.RESTART_KUBELET)),
        "sync": survey.damaged(Remedy.RESTART_SYNC),
        # They trust only a CA that is gone, so they serve nothing that a restart could disturb.
        **dict.fromkeys(("balancer", "kube-proxy"), _missed_a_rotation(node, situation)),
    }
    return [name for name in lost if lost[name] and node.host.state(name).active]


def _identity(situation: Situation, node: Node, servers: Sequence[str], renew: bool) -> EstablishIdentity:
    if situation.by_token:
        token, __ = survey_request.join_token(node.host.settings)
        return EstablishIdentity(node.layout.data, servers, node.host.survey.discovery.ca, renew, token=token)
    spec = EstablishIdentity(node.layout.data, servers, inputs.output_of(Task.ADMIT, "ca"), renew)
    if node.host.is_server:
        return replace(spec, leaf=certificates.kubelet(node))
    return replace(spec, token=inputs.output_of(Task.ADMIT, "token")) if renew else spec


def kubelet_access(node: Node, situation: Situation) -> KubeletAccess:
    return KubeletAccess(node.layout.data, node_services.api_url(node, situation))


def restart_spec(
    situation: Situation, node: Node, own: Sequence[Component], retired: Sequence[str]
) -> RestartComponents:
    server = situation.access(node) if node.host.is_server else None
    api_url = server.api_url if server else node_services.api_url(node, situation)
    return RestartComponents(node.layout.data, own, node.timeout, retired, server, node.name, api_url)


def restart(plan: Plan, situation: Situation, node: Node, own: Components) -> None:
    pending, retired = stages.pending(node, own), stages.retired(node, own)
    if not (pending or retired):
        return
    what = f"{node.host.name} still needs a restart of {', '.join(pending + retired)}"
    if situation.unknown_servers:
        names = ", ".join(host.name for host in situation.unknown_servers)
        plan.postponed.append(f"{what}, which waits until {names} can be read or has been removed with remove_node.")
    elif "etcd" in pending and situation.membership.voters == 2:
        plan.postponed.append(f"{what}, and with two servers that would lose quorum. Add a third, or remove one.")
    else:
        spec = restart_spec(situation, node, own.in_order, retired)
        servers = tuple(server.host.name for server in situation.servers)
        plan.add(node.host, Task.RESTART, spec, supports_check_mode=True, requires=servers)
