"""The two ConfigMaps of each node. It can read its rules and write its report, and neither for another node."""

from __future__ import annotations

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._base.errors import SlipwayError
from .._model.network_policy import Admission, NodeRules, Report
from .._model.serialization import dump, load

NAMESPACE = "slipway-network-policy"
PATH = f"/api/v1/namespaces/{NAMESPACE}/configmaps"
POLICIES = "/apis/networking.k8s.io/v1/networkpolicies"
RULES, REPORT = "rules", "report"
LONGEST_NAME = 240
UNREADABLE = Report(problem="its report cannot be read")


class Published(NamedTuple):
    """A node's rules, as their ConfigMap has them."""

    # Empty while the cluster has no policy.
    version: str = ""
    packed_rules: str = ""
    admission_text: str = ""

    @property
    def rules(self) -> NodeRules:
        if not self.packed_rules:
            return NodeRules()
        return load(NodeRules, json.loads(gzip.decompress(base64.b64decode(self.packed_rules))))

    @property
    def admission(self) -> Admission:
        return load(Admission, json.loads(self.admission_text or "{}"))


def policies_of(namespace: str) -> str:
    return POLICIES.replace("/v1/", f"/v1/namespaces/{namespace}/")


def name(kind: str, node: str) -> str:
    return f"{kind}.{node if len(node) <= LONGEST_NAME else hashlib.sha256(node.encode()).hexdigest()}"


def key(kind: str, node: str) -> str:
    """As a Follower has it."""
    return f"{NAMESPACE}/{name(kind, node)}"


def pack(rules: NodeRules) -> str:
    """Compressed, as a ConfigMap holds 1 MiB and the addresses of a large cluster's pods would fill that."""
    text = json.dumps(rules, default=vars, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=1, mtime=0)).decode()


def content_of(rules: Published) -> dict[str, Any]:
    texts = {"version": rules.version, "admission": rules.admission_text}
    return {"data": texts, "binaryData": {"rules.json.gz": rules.packed_rules}} if rules.version else {}


def published(config_map: Mapping[str, Any]) -> Published:
    texts, packed = config_map.get("data") or {}, config_map.get("binaryData") or {}
    return Published(texts.get("version", ""), packed.get("rules.json.gz", ""), texts.get("admission", ""))


def report_patch(answer: Report) -> dict[str, Any]:
    return {"data": {REPORT: json.dumps(dump(answer))}}


def report(config_map: Mapping[str, Any]) -> Report:
    """A node can write anything here."""
    try:
        found = load(Report, json.loads((config_map.get("data") or {}).get(REPORT, "{}")))
    except (SlipwayError, ValueError, RecursionError):
        return UNREADABLE
    texts = (
        text for each in found.sandboxes for text in (each.id, each.namespace, each.name, each.uid, *each.addresses)
    )
    return found if all(isinstance(text, str) for text in (found.applied, found.problem, *texts)) else UNREADABLE


def either(config_map: Mapping[str, Any]) -> Published | Report:
    is_rules = config_map["metadata"]["name"].startswith(f"{RULES}.")
    return published(config_map) if is_rules else report(config_map)
