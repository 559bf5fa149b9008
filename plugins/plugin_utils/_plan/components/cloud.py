"""The cloud controller that the user supplies: its program, its permissions and what it asks of the nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ....module_utils._base import paths
from ....module_utils._base.stamps import digest
from ....module_utils._model.checks import ApiAllows
from ....module_utils._model.downloads import Download
from ....module_utils._model.key_state import CERTIFICATES
from ....module_utils._model.node_steps import CloudNode
from ..._options.cloud import VARIABLE
from ..state.model import Findings
from ..state.node import Node
from ..state.situation import Situation
from ..state.survey_request import argument_value
from . import control_plane, node_services, permissions
from .certificates import CLOUD_CONTROLLER as USER
from .permissions import rule
from .units import Program

NAME = "cloud-controller-manager"
OPTION = "kube-cloud-controller-manager-arg"
PORT = 10258
ADDRESS_OPTIONS = ("node-external-ip", "node-internal-dns", "node-external-dns")
_READ = ("get", "list", "watch")
# What the controllers of k8s.io/cloud-provider need: nodes, their lifecycle, load balancers and routes.
RULES = (
    rule(["nodes"], [*_READ, "delete", "patch", "update"]),
    rule(["nodes/status", "services/status"], ["patch", "update"]),
    rule(["services"], [*_READ, "patch", "update"]),
    rule(["endpoints"], _READ),
    rule(["endpointslices"], _READ, "discovery.k8s.io"),
    rule(["events"], ["create", "patch", "update"]),
    rule(["events"], ["create", "patch", "update"], "events.k8s.io"),
    # To know who calls its own port.
    rule(["tokenreviews"], ["create"], "authentication.k8s.io"),
    rule(["subjectaccessreviews"], ["create"], "authorization.k8s.io"),
)
RULES_IN_KUBE_SYSTEM = (
    rule(["leases"], [*_READ, "create", "update"], "coordination.k8s.io"),
    rule(["configmaps"], _READ, names=["extension-apiserver-authentication"]),
)


def objects(node: Node) -> list[dict[str, Any]]:
    subjects = [{"apiGroup": permissions.RBAC, "kind": "User", "name": USER}]
    return [
        permissions.role(USER, [*RULES, *node.host.cloud_controller.rules]),
        permissions.binding(USER, USER, subjects),
        permissions.role(USER, RULES_IN_KUBE_SYSTEM, "kube-system"),
        permissions.binding(USER, USER, subjects, "kube-system"),
    ]


def _binary(node: Node) -> str:
    own = node.host.cloud_controller
    return own.path or paths.program("cloud-controller", own.sha256[:16], NAME)


def downloads(node: Node) -> list[Download]:
    own = node.host.cloud_controller
    return [Download({"": _binary(node)}, own.url, sha256=own.sha256, source=VARIABLE)] if own.url else []


def _question(granted: Mapping[str, Any], namespace: str = "") -> dict[str, str]:
    resource, __, subresource = granted["resources"][-1].partition("/")
    return {
        "namespace": namespace,
        "verb": granted["verbs"][-1],
        "group": granted["apiGroups"][-1],
        "resource": resource,
        "subresource": subresource,
        "name": granted.get("resourceNames", [""])[-1],
    }


def programs(node: Node, situation: Situation) -> list[Program]:
    """It starts with the node's services, after the step that grants its permissions, and uses the node's balancer."""
    own, layout = node.host.cloud_controller, node.layout
    if not own.provider:
        return []
    url = node_services.api_url(node, situation)
    defaults = {
        "cloud-provider": own.provider,
        "cluster-cidr": ",".join(situation.cluster["cluster-cidr"]),
        "configure-cloud-routes": False,
    }
    argv, kubeconfig, health = control_plane.controller_parts(node, NAME, node[OPTION], url, PORT, defaults)
    # A role takes effect as a whole, so one check for each is enough. Each of the user's rules is checked, as any may
    # be new.
    questions = [_question(RULES[0]), _question(RULES_IN_KUBE_SYSTEM[0], "kube-system"), *map(_question, own.rules)]
    identity = [layout.key("ca.crt"), layout.leaf(f"{NAME}.crt"), layout.leaf(f"{NAME}.key")]
    inputs = {"Program": own.path, "cloud-config": argument_value(node[OPTION], "cloud-config")}
    read = {what: digest(node.host.survey.listings.get(path)) for what, path in inputs.items() if path}
    return [
        Program(
            NAME,
            f"cloud controller of {own.provider}",
            [_binary(node), *argv],
            files=[kubeconfig],
            start_conditions=[ApiAllows(questions, [url, *identity])],
            health=health,
            after=["balancer"],
            reads={**read, **situation.node_keys.reads(CERTIFICATES)},
            uses_proxy=True,
        )
    ]


def provider_id(node: Node) -> str:
    return argument_value(node["kubelet-arg"], "provider-id")


def of_node(node: Node, situation: Situation) -> CloudNode | None:
    provider = situation.cluster.get("cloud-provider")
    return CloudNode(provider, ",".join(node.ips), provider_id(node)) if provider else None


def faults(node: Node, situation: Situation) -> Findings:
    host, own = node.host, node.host.cloud_controller
    provider = situation.cluster.get("cloud-provider")
    for option in ADDRESS_OPTIONS if provider else ():
        if node[option]:
            yield option, f"The cloud controller sets the nodes' addresses, and would undo {option}.", "Remove it."
    asked = argument_value(node["kubelet-arg"], "cloud-provider")
    if asked and not (provider and asked == "external"):
        remedy = f"Remove it. {VARIABLE} sets the kubelets up. For addresses, use node-external-ip."
        yield "kubelet-arg", "kubelet-arg cloud-provider would put this component at odds with the others.", remedy
    if node[OPTION] and not own.provider and not any(fault.variable == VARIABLE for fault in host.settings.faults):
        remedy = "Remove it." if node["disable-cloud-controller"] else f"Set {VARIABLE}, or remove it."
        yield OPTION, f"{OPTION} has no effect, as no cloud controller runs.", remedy
    if own.path and not host.survey.is_program(own.path):
        yield VARIABLE, f"{own.path} is not an executable file on this host.", "Put the program on every server."
    if own.url and host.settings.variables.airgap_dir:
        yield VARIABLE, "The bundle does not hold a cloud controller.", "Copy it to the servers, and give its path."
    config = argument_value(node[OPTION], "cloud-config")
    if own.provider and config and host.survey.kind_of(config) != "file":
        yield OPTION, f"cloud-config {config} is not a file on this host.", "Put it on every server."


def warnings(node: Node) -> Iterator[str]:
    if node["disable-cloud-controller"] and node.host.settings.variables.cloud_controller.provider:
        yield f"disable-cloud-controller is set, so {VARIABLE} is not used."
