"""Turns k3s's HelmChart and HelmChartConfig objects into chart addons. No controller here would act on them."""

from __future__ import annotations

import base64
import binascii
import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._base.errors import SlipwayError
from .._formats.unknown_keys import describe_unknown
from .._options import scalars
from .._options.report import Invalid
from . import declared
from .declared import Declared
from .manifests import Item, merged

GROUP = "helm.cattle.io"
AS_KEYS = {
    "chart": "chart",
    "repo": "repo",
    "version": "version",
    "timeout": "timeout",
    "repoCA": "ca",
    "insecureSkipTLSVerify": "insecure",
    "plainHTTP": "plain_http",
}
VALUES = ("valuesContent", "values")
# Ignored fields: they configure k3s's Job, or ask for what Slipway always does.
NO_MATTER = (
    *("bootstrap", "jobImage", "backOffLimit", "helmVersion", "failurePolicy", "createNamespace"),
    *("podSecurityContext", "securityContext"),
)
LOGIN = "List the chart in slipway_addons, with username and password."
REFUSED = {
    "authSecret": LOGIN,
    "dockerRegistrySecret": LOGIN,
    "authPassCredentials": "Remove it.",
    "repoCAConfigMap": "Put the certificate in repoCA.",
    "valuesSecrets": "List the chart in slipway_addons, with its secret values in Ansible Vault.",
    "takeOwnership": "Remove it, and delete the objects that are in the way.",
    "driver": "Remove it. Releases are kept in Secrets.",
}
KNOWN = {
    "HelmChart": (*AS_KEYS, *VALUES, "set", "targetNamespace", "chartContent", *NO_MATTER, *REFUSED),
    "HelmChartConfig": (*VALUES, "failurePolicy", "valuesSecrets"),
}
# Kinds that a chart's pods may need, so they are applied before it. Other objects may need the chart.
BEFORE_CHARTS = {
    *("Namespace", "CustomResourceDefinition", "ConfigMap", "Secret", "ServiceAccount", "PriorityClass"),
    *("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
    *("StorageClass", "PersistentVolume", "PersistentVolumeClaim"),
}


def derived_name(first: str, second: str) -> str:
    name = f"{first}-{second}".replace(".", "-")
    if len(name) <= declared.LONGEST_NAME:
        return name
    return f"{name[: declared.LONGEST_NAME - 9]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def spec_of(item: Item) -> dict[str, Any]:
    spec = item.body.get("spec") or {}
    if item.kind not in KNOWN or not isinstance(spec, dict):
        raise Invalid("This is not a HelmChart or HelmChartConfig with a spec.", "Correct it.")
    for key, value in spec.items():
        if key not in KNOWN[item.kind]:
            raise SlipwayError(describe_unknown(key, KNOWN[item.kind]))
        if key in REFUSED and value and (key, value) != ("driver", "secret"):
            raise Invalid(f"{key} is not supported.", REFUSED[key])
    return spec


def values_of(spec: Mapping[str, Any]) -> dict[str, Any]:
    return merged(*(declared.mapping(spec.get(key) or {}) for key in VALUES))


def chart_of(item: Item, parent: Declared) -> tuple[Declared, bytes]:
    """The addon, and its archive if the object holds one. `set` comes last of all values, so it is left out."""
    spec = spec_of(item)
    try:
        archive = base64.b64decode("".join(scalars.string(spec.get("chartContent") or "").split()), validate=True)
    except (binascii.Error, ValueError):
        raise Invalid("chartContent is not base64.", "Encode the chart's .tgz file.") from None
    chart = str(spec.get("chart") or "")
    if not archive and ("%{" in chart or not (chart and (spec.get("repo") or "://" in chart))):
        raise Invalid("It names no chart that can be fetched.", "Give repo and chart, a chart's URL, or chartContent.")
    written = {
        "name": derived_name("helmchart", item.name),
        "release": item.name,
        "namespace": spec.get("targetNamespace") or item.namespace or parent.namespace,
        "values": values_of(spec),
        "prune": parent.prune,
        "wait": parent.wait,
        "timeout": parent.timeout or None,
        **{ours: spec[theirs] for theirs, ours in AS_KEYS.items() if spec.get(theirs)},
    }
    if archive or "://" in chart:
        written.update(repo=None, chart=item.name if archive else chart)
    elif "oci://" not in str(spec.get("repo")):
        # k3s lets the repository's name stand before the chart's.
        written["chart"] = chart.rpartition("/")[2]
    return declared.one(written), archive


def namespaces_for(earlier: Sequence[Item], charts: Sequence[Item]) -> list[Item]:
    """Those that a chart would create, and that objects ahead of it already need."""
    needed = {item.namespace for item in earlier} - {item.name for item in earlier if item.kind == "Namespace"}
    created = {
        item.body["spec"].get("targetNamespace"): item for item in charts if spec_of(item).get("createNamespace")
    }
    return [
        Item(item.origin, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        for name, item in created.items()
        if name and name in needed
    ]


def with_set(values: Mapping[str, Any], pairs: Any) -> dict[str, Any]:
    """As in k3s, the words true, false and null are those values, and other text stays text."""
    result: Any = values
    for key, value in sorted(declared.mapping(pairs or {}).items()):
        typed = (
            {"true": True, "false": False, "null": None}.get(value.lower(), value) if isinstance(value, str) else value
        )
        if isinstance(typed, str):
            listed = re.fullmatch(r"\{(.*)\}", typed)
            typed = [part for part in listed[1].split(",") if part] if listed else typed.replace("\\,", ",")
        result = _placed(result, _steps(key), typed)
    return dict(result)


def _steps(key: str) -> list[str | int]:
    steps: list[str | int] = []
    for part in re.split(r"(?<!\\)\.", key):
        match = re.fullmatch(r"([^\[\]]+)((?:\[\d{1,3}\])*)", part)
        if not match or len(key) > 500:
            raise Invalid("A key of set is not a path.", "Write it as a.b[0].c, or move it to valuesContent.")
        steps += [match[1].replace("\\.", "."), *map(int, re.findall(r"\d+", match[2]))]
    return steps


def _placed(holder: Any, steps: Sequence[str | int], value: Any) -> Any:
    if not steps:
        return value
    step = steps[0]
    if isinstance(step, str):
        holder = holder if isinstance(holder, dict) else {}
        return {**holder, step: _placed(holder.get(step), steps[1:], value)}
    entries = list(holder) if isinstance(holder, list) else []
    entries += [None] * (step + 1 - len(entries))
    entries[step] = _placed(entries[step], steps[1:], value)
    return entries
