"""An addon's objects as data: their identity, their order, and how a change to one is shown."""

from __future__ import annotations

import base64
import copy
import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._base.errors import SlipwayError

Object = dict[str, Any]

NAMESPACE = ("", "Namespace")
SECRET = ("", "Secret")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
JOB = ("batch", "Job")
WORKLOADS = {("apps", "Deployment"), ("apps", "DaemonSet"), ("apps", "StatefulSet"), JOB}
# Deleting one of these destroys data that the addon did not bring.
PRECIOUS = {NAMESPACE, CRD, ("", "PersistentVolumeClaim"), ("", "PersistentVolume")}
_RUN_PODS = {*WORKLOADS, ("", "Pod"), ("", "ReplicationController"), ("apps", "ReplicaSet"), ("batch", "CronJob")}
ADMISSION = "admissionregistration.k8s.io"
_INTERCEPTING = (ADMISSION, "apiregistration.k8s.io")
_OTHER_BUILT_IN = {
    f"{name}.k8s.io"
    for name in ("rbac.authorization", "networking", "storage", "scheduling", "node", "discovery", "coordination")
}
_BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "creationTimestamp", "uid", "selfLink")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"

# Objects are applied in these waves, and deleted in the reverse order. A webhook follows the pods that serve it.
DEFINITIONS, SETTINGS, PODS, INTERCEPTORS, CUSTOM = range(5)


class Key(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str

    @property
    def sort(self) -> tuple[str, str]:
        return self.group, self.kind

    @property
    def wave(self) -> int:
        if self.sort in (NAMESPACE, CRD):
            return DEFINITIONS
        if self.sort in _RUN_PODS:
            return PODS
        if self.group in _INTERCEPTING:
            return INTERCEPTORS
        return CUSTOM if "." in self.group and self.group not in _OTHER_BUILT_IN else SETTINGS

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


@dataclass
class Item:
    """An object as it is wanted."""

    key: Key
    body: Object
    origin: str = ""
    # False where no API serves its kind yet, so that the namespace in its key is a guess.
    placed: bool = True

    @property
    def version(self) -> str:
        return str(self.body["apiVersion"])

    def __str__(self) -> str:
        return f"{self.key} ({self.origin})" if self.origin else str(self.key)


def group_of(version: str) -> str:
    return version.rpartition("/")[0]


def item_of(body: Mapping[str, Any], namespace: str, namespaced: bool | None, origin: str = "") -> Item:
    metadata = {name: value for name, value in body["metadata"].items() if name not in _BOOKKEEPING}
    home = metadata.pop("namespace", None) or namespace or "default"
    if namespaced is not False:
        metadata["namespace"] = home
    key = Key(group_of(body["apiVersion"]), body["kind"], metadata.get("namespace", ""), metadata["name"])
    item = Item(key, {**body, "metadata": metadata}, origin, namespaced is not None)
    if key.sort == SECRET:
        _fold_string_data(item)
    _leave_to_controllers(item)
    return item


def is_object(body: Any) -> bool:
    if not isinstance(body, dict) or not isinstance(body.get("metadata"), dict):
        return False
    return all(
        isinstance(word, str) and word
        for word in (body.get("apiVersion"), body.get("kind"), body["metadata"].get("name"))
    )


def _fold_string_data(item: Item) -> None:
    """An apply never removes a key that came as stringData. And the API would quote a value of the wrong type."""
    data, texts = item.body.get("data") or {}, item.body.pop("stringData", None) or {}
    if not (isinstance(data, dict) and isinstance(texts, dict)):
        raise SlipwayError(f"{item}: data and stringData must be mappings.")
    for name, value in (*data.items(), *texts.items()):
        if not isinstance(value, (str, type(None))):
            raise SlipwayError(f"{item}: the value of {name} is not text. Quote it.")
    if texts:
        encoded = {name: base64.b64encode((text or "").encode()).decode() for name, text in texts.items()}
        item.body["data"] = {**data, **encoded}


def _leave_to_controllers(item: Item) -> None:
    """Drops empty fields that a controller fills in, which each run would otherwise empty again."""
    if item.key.kind == "ClusterRole" and item.body.get("aggregationRule"):
        item.body.pop("rules", None)
    if item.key.sort != CRD and item.key.wave != INTERCEPTORS:
        return
    item.body = copy.deepcopy(item.body)
    hooks = item.body.get("webhooks")
    holders = [dig(hook, "clientConfig") for hook in (hooks if isinstance(hooks, list) else ())]
    for holder in (*holders, item.body.get("spec"), dig(item.body, "spec", "conversion", "webhook", "clientConfig")):
        if isinstance(holder, dict) and holder.get("caBundle") in (None, "", "Cg=="):
            holder.pop("caBundle", None)


def dig(value: Any, *names: str) -> Any:
    for name in names:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def waves(items: Iterable[Item]) -> list[list[Item]]:
    found: dict[int, list[Item]] = {}
    for item in items:
        found.setdefault(item.key.wave, []).append(item)
    return [found[wave] for wave in sorted(found)]


def stable_content(body: Mapping[str, Any] | None) -> Object | None:
    """Without what the server keeps for itself. The members of a list come without apiVersion and kind."""
    if body is None:
        return None
    metadata = {name: value for name, value in body["metadata"].items() if name not in _BOOKKEEPING}
    rest = {name: value for name, value in body.items() if name not in ("apiVersion", "kind", "status")}
    return {**rest, "metadata": metadata}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def managed_by(body: Mapping[str, Any], manager: str) -> bool:
    return any(entry.get("manager") == manager for entry in body["metadata"].get("managedFields") or ())


def without_data(item: Item) -> Object:
    """Of a Secret only the name is kept, as its annotations can hold a copy of its data."""
    if item.key.sort != SECRET:
        return item.body
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": item.key.name, "namespace": item.key.namespace}}


def shown(key: Key, before: Mapping[str, Any] | None, after: Mapping[str, Any] | None) -> tuple[str, str]:
    old, new = stable_content(before), stable_content(after)
    if key.sort == SECRET:
        old, new = _masked(old, old), _masked(new, old or new)
    return _text(old), _text(new)


def _masked(secret: Object | None, earlier: Object | None) -> Object | None:
    if secret is None:
        return None
    known = dig(earlier, "data") or {}
    data = {
        name: "(hidden)" if known.get(name, value) == value else "(hidden, changed)"
        for name, value in (secret.get("data") or {}).items()
    }
    notes = {
        name: text for name, text in (secret["metadata"].get("annotations") or {}).items() if name != _LAST_APPLIED
    }
    return {"metadata": {**secret["metadata"], "annotations": notes}, "type": secret.get("type"), "data": data}


def _text(body: Object | None) -> str:
    return "" if body is None else json.dumps(body, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
