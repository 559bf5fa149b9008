"""Keeps a node from giving itself servicelb's labels, with which it could withdraw every other node."""

from __future__ import annotations

from typing import Any

from .....module_utils._model.packaged import ENABLE_LB, LB_POOL
from ..permissions import NODES

NAME = "slipway-servicelb-labels"


def policy() -> list[dict[str, Any]]:
    # A hyphen alone is no label's value, so it stands for a label that is absent.
    now, before = (f"{name}.metadata.?labels[?key].orValue('-')" for name in ("object", "oldObject"))
    changes = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"]}
    rules = {
        "matchConstraints": {"resourceRules": [{**changes, "resources": ["nodes", "nodes/status"]}]},
        "matchConditions": [{"name": "by-a-node", "expression": f"'{NODES}' in request.userInfo.groups"}],
        "validations": [
            {
                "expression": f"['{ENABLE_LB}', '{LB_POOL}'].all(key, {now} == (oldObject == null ? '-' : {before}))",
                "message": f"A node may not change its labels {ENABLE_LB} and {LB_POOL}.",
            }
        ],
    }
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": NAME}}
    return [
        {**head, "kind": "ValidatingAdmissionPolicy", "spec": rules},
        {
            **head,
            "kind": "ValidatingAdmissionPolicyBinding",
            "spec": {"policyName": NAME, "validationActions": ["Deny"]},
        },
    ]
