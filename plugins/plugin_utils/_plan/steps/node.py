"""The steps that every node has: the `host` role, the `agent` role and the roll."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....module_utils._base.stamps import digest
from ....module_utils._model.component import Component
from ..components import certificates, cloud, node_labels, node_services, provision, stages, staging
from ..components.stages import Components
from ..state import survey_request
from ..state.model import Plan, Step
from ..state.node import Node
from ..state.situation import Situation
from . import executor as executor_steps

# A certificate this close to its end is one that the kubelet has failed to renew.
IDENTITY_MARGIN = 30


def host(plan: Plan, situation: Situation, node: Node, own: Components) -> None:
    stamps = node.host.survey.get("stamps", {})
    spec = staging.provision_spec(node, situation)
    if stamps.get("provision") != digest(spec):
        plan.add(node.host.name, "host", "provision", Step("_provision", spec, rehearse=True, extras=("node_tool",)))
    stages.converge_at_once(plan, node, "host", "runtime", own.runtime)
    images = provision.images_spec(node)
    if images and stamps.get("images") != digest(images):
        names = [*(image["name"] for image in images.get("bundled_images", ())), *images["archives"]]
        plan.add(node.host.name, "host", "images", Step("_images", images, would=f"import {', '.join(names)}"))


def needs_certificate(node: Node, situation: Situation) -> bool:
    survey = node.host.survey
    return not survey.get("node_ca") or survey["identity_expiry"] < survey["time"] + IDENTITY_MARGIN


def wanted_node(node: Node, situation: Situation) -> dict[str, object]:
    own_network = not node_services.has_pod_network(node, situation)
    return {**node_labels.wanted(node, own_network), **cloud.of_node(node, situation), **executor_steps.of_node(node)}


def agent(plan: Plan, situation: Situation, node: Node, own: Components) -> None:
    name, survey = node.host.name, node.host.survey
    renew = needs_certificate(node, situation) or executor_steps.started_early(plan, node)
    servers = sorted(set(situation.known_servers.values()))
    lost = not set(survey.get("known_servers", ())) & set(servers)
    if renew or lost:
        spec = {"data_dir": node.layout.data, "servers": servers, "renew": renew, "leaf": None}
        inputs = {}
        if situation.by_token:
            spec.update(ca=survey["discovery"]["ca"], token=survey_request.join_token(node.host.settings)[0])
        else:
            inputs["ca"] = ("", "admit", "ca")
            if node.host.is_server:
                spec["leaf"] = certificates.kubelet(node)
            elif renew:
                inputs["token"] = ("", "admit", "token")
        plan.add(
            name, "agent", "identity", Step("_identity", spec, would=f"join as the node {node.name}", inputs=inputs)
        )
    stages.converge(plan, node, "agent", stages.LAST_STAGE, own.node, force=renew or lost)
    if situation.by_token:
        spec = {
            "data_dir": node.layout.data,
            "api_url": node_services.api_url(node, situation),
            "node": wanted_node(node, situation),
            "timeout": node.timeout,
        }
        plan.add(name, "finish", "own_node", Step("_own_node", spec, rehearse=not renew))


def roll_spec(situation: Situation, node: Node, own: Sequence[Component], retired: Sequence[str]) -> dict[str, Any]:
    server = situation.access(node) if node.host.is_server else None
    return {**stages.spec(node, own), "retired": retired, "server": server}


def roll(plan: Plan, situation: Situation, node: Node, own: Components) -> None:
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
        spec = roll_spec(situation, node, own.in_order, retired)
        servers = tuple(server.host.name for server in situation.servers)
        step = Step("_roll", spec, rehearse=True, requires=servers)
        plan.add(node.host.name, f"roll_{node.host.role}s", "roll", step)
