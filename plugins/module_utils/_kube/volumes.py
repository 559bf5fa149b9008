"""The PersistentVolumes of local-storage."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._model.packaged import LABEL, LOCAL_STORAGE, LocalVolume
from .api import Api

VOLUMES = "/api/v1/persistentvolumes"
OWN_VOLUMES = f"{VOLUMES}?labelSelector={LABEL}%3D{LOCAL_STORAGE}"
NODE = "slipway.k8s/node"
# Only until the node has made the directory. Without it, nothing asks for that directory again.
UNMADE = "slipway.k8s/directory-to-make"


def summary(volume: Mapping[str, Any]) -> LocalVolume:
    metadata, wanted = volume["metadata"], volume["spec"]
    annotations, claim = metadata.get("annotations") or {}, wanted.get("claimRef") or {}
    released = (volume.get("status") or {}).get("phase") == "Released"
    return LocalVolume(
        name=metadata["name"],
        uid=metadata["uid"],
        version=metadata["resourceVersion"],
        claim=f"{claim.get('namespace', '')}/{claim.get('name', '')}" if claim else "",
        node=annotations.get(NODE, ""),
        path=(wanted.get("local") or {}).get("path", ""),
        made=UNMADE not in annotations,
        # The phase lags behind an operator who frees a volume by taking the UID out of its claimRef.
        to_delete=released and "uid" in claim and wanted.get("persistentVolumeReclaimPolicy") == "Delete",
    )


def listed(api: Api) -> list[LocalVolume]:
    return list(map(summary, api.items(OWN_VOLUMES)))
