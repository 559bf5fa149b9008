"""What `slipway_hardened` adds. The servers decide it for the cluster, and every node follows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ....module_utils._model import packaged
from ....module_utils._model.component import File
from ....module_utils._model.host_settings import KUBELET_EXPECTS
from ..state.model import Findings
from ..state.node import Node
from ..state.situation import Situation
from ..state.survey_request import argument_key
from . import common

ARGUMENTS = "kube-apiserver-arg"
ADMISSION_FILE = "admission-control-config-file"
RBAC = "rbac.authorization.k8s.io"
READS = ["get", "list", "watch"]
_CONTROL_PLANE = {"users": ["system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"]}
_NODES = {"userGroups": ["system:nodes"]}
_LEASES = [{"group": "coordination.k8s.io", "resources": ["leases"]}]

# The first rule that matches decides. Only the one for RBAC keeps a body: any other object may hold a secret.
AUDIT_POLICY: dict[str, Any] = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "omitManagedFields": True,
    "rules": [
        {"level": "Metadata", "resources": [{"group": "", "resources": ["secrets"]}]},
        {"level": "None", "nonResourceURLs": ["/healthz*", "/livez*", "/readyz*"]},
        *({"level": "None", "verbs": READS, **who} for who in (_CONTROL_PLANE, _NODES)),
        *({"level": "None", "resources": _LEASES, **who} for who in (_CONTROL_PLANE, _NODES)),
        {"level": "Request", "verbs": ["create", "update", "patch"], "resources": [{"group": RBAC}]},
        {"level": "Metadata"},
    ],
}
ADMISSION = {
    "apiVersion": "apiserver.config.k8s.io/v1",
    "kind": "AdmissionConfiguration",
    "plugins": [
        {
            "name": "PodSecurity",
            "configuration": {
                "apiVersion": "pod-security.admission.config.k8s.io/v1",
                "kind": "PodSecurityConfiguration",
                "defaults": dict.fromkeys(("enforce", "audit", "warn"), "restricted"),
                # DNS, the addons' Job, pod networks and the control plane's own pods.
                "exemptions": {"namespaces": ["kube-system"]},
            },
        }
    ],
}


def is_on(situation: Situation) -> bool:
    return bool(situation.cluster.get("hardened"))


def _audit_policy(situation: Situation) -> dict[str, Any]:
    """The controllers' Lease is left out only where it exists, since a new policy restarts the API servers."""
    own = (
        [{"level": "None", "resources": _LEASES, "users": [common.SERVER_USER]}]
        if packaged.KEY in situation.cluster
        else []
    )
    return {**AUDIT_POLICY, "rules": [*own, *AUDIT_POLICY["rules"]]}


def api_server(node: Node, situation: Situation) -> tuple[dict[str, Any], list[File]]:
    """Default arguments, and the files that they name. A file of the operator's takes the place of ours."""
    if not is_on(situation):
        return {}, []
    given = set(map(argument_key, node[ARGUMENTS]))
    documents = {
        "audit-policy-file": ("audit-policy.json", _audit_policy(situation)),
        ADMISSION_FILE: ("admission.json", ADMISSION),
    }
    files = {
        key: common.json_file(node.layout.config(name), document)
        for key, (name, document) in documents.items()
        if key not in given
    }
    defaults = {
        **{key: file.path for key, file in files.items()},
        "audit-log-path": f"{node.layout.data}/server/logs/audit.log",
        "audit-log-maxage": 30,
        "audit-log-maxbackup": 10,
        "audit-log-maxsize": 100,
        "service-account-extend-token-expiration": False,
    }
    return defaults, list(files.values())


def _covers(node: Node, situation: Situation) -> bool:
    return is_on(situation) or node.host.settings.variables.hardened


def protects_kernel(node: Node, situation: Situation) -> bool:
    option = "protect-kernel-defaults"
    return node[option] if node.host.settings.is_set(option) else _covers(node, situation)


def sysctls(node: Node, situation: Situation) -> Mapping[str, str]:
    """A kubelet that protects the kernel's settings needs them in place at every boot."""
    return KUBELET_EXPECTS if protects_kernel(node, situation) else {}


def _mentions(node: Node, key: str) -> list[str]:
    return [item for item in node[ARGUMENTS] if argument_key(item) == key] if node.host.is_server else []


def _lists(items: list[str], plugin: str) -> bool:
    return any(plugin in map(str.strip, item.partition("=")[2].split(",")) for item in items)


def faults(node: Node, situation: Situation) -> Findings:
    if is_on(situation) and _lists(_mentions(node, "disable-admission-plugins"), "PodSecurity"):
        yield (
            ARGUMENTS,
            "disable-admission-plugins turns off PodSecurity, which slipway_hardened needs.",
            "Take it out, and label the namespaces that need more than `restricted`: see docs/concepts/security.md.",
        )


def warnings(node: Node, situation: Situation) -> Iterator[str]:
    enabled = _mentions(node, "enable-admission-plugins")
    if enabled and not enabled[0].partition("=")[0].endswith(("+", "-")) and not _lists(enabled, "NodeRestriction"):
        yield (
            "enable-admission-plugins= replaces NodeRestriction, so one node can change the others and their pods. "
            "Write enable-admission-plugins+= to add to it."
        )
    was_on = node.host.record.cluster.get("hardened")
    if not is_on(situation):
        if node.host.settings.variables.hardened and not node.host.is_server:
            yield "The servers are not hardened, so slipway_hardened only protects this host's kernel settings."
        elif node.host.is_server and was_on:
            yield "slipway_hardened is no longer true, so this run turns off its audit log and Pod Security."
    elif _mentions(node, ADMISSION_FILE):
        yield f"Your {ADMISSION_FILE} replaces that of slipway_hardened, so it decides on Pod Security."
    elif node.host.is_server and node.host.settled and not was_on:
        yield (
            "slipway_hardened refuses new pods that are not `restricted`, also those that replace running ones. "
            "docs/concepts/security.md shows how to find them, and how to exempt a namespace."
        )
