"""The objects of each packaged component that is on, and the images that they name."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from .....module_utils._model import packaged
from .....module_utils._model.packaged import LABEL, LOCAL_STORAGE, METRICS_SERVER, TRAEFIK, Packaged
from ...._options.packaged import Traefik
from ...._options.settings import Settings
from . import metrics_server, traefik

STORAGE_CLASS = {
    "apiVersion": "storage.k8s.io/v1",
    "kind": "StorageClass",
    "metadata": {"name": packaged.STORAGE_CLASS, "annotations": {packaged.DEFAULT_CLASS: "true"}},
    "provisioner": packaged.PROVISIONER,
    "volumeBindingMode": "WaitForFirstConsumer",
    "reclaimPolicy": "Delete",
}


def objects(cluster: Mapping[str, Any], settings: Traefik) -> dict[str, list[dict[str, Any]]]:
    registry, parts = cluster["system-default-registry"], Packaged.of(cluster)
    every: dict[str, Sequence[dict[str, Any]]] = {
        LOCAL_STORAGE: [STORAGE_CLASS],
        TRAEFIK: traefik.objects(settings, registry),
        METRICS_SERVER: metrics_server.objects(registry, cluster["flannel-external-ip"]),
    }
    return {name: [_labelled(item, name) for item in items] for name, items in every.items() if parts.is_on(name)}


def _labelled(item: Mapping[str, Any], name: str) -> dict[str, Any]:
    copy: dict[str, Any] = json.loads(json.dumps(item))
    copy["metadata"].setdefault("labels", {})[LABEL] = name
    return copy


def images(server: Settings) -> dict[str, str]:
    """By component, for a cluster of which only the inventory is known."""
    registry, variables = server["system-default-registry"], server.variables
    every = {TRAEFIK: traefik.image(variables.traefik, registry), METRICS_SERVER: metrics_server.image(registry)}
    listed = packaged.NAMES if variables.packaged is None else variables.packaged
    return {name: image for name, image in every.items() if name in listed and name not in server["disable"]}
