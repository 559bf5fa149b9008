"""From a claim and its StorageClass to a PersistentVolume of local-storage, or to the reason against one. No I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._kube.volumes import NODE, UNMADE
from .._model.packaged import LABEL, LOCAL_STORAGE, PROVISIONER

SELECTED_NODE = "volume.kubernetes.io/selected-node"
OLD_CLASS = "volume.beta.kubernetes.io/storage-class"
LONGEST_FILE_NAME = 255
_UNSUPPORTED = {
    "selector": "A new volume has no labels to select. Remove the claim's selector.",
    "dataSource": "local-storage cannot fill a volume from another source. Remove the claim's dataSource.",
    "dataSourceRef": "local-storage cannot fill a volume from another source. Remove the claim's dataSourceRef.",
    "volumeAttributesClassName": "A directory has no attributes to set. Remove the claim's volumeAttributesClassName.",
}


@dataclass(frozen=True)
class Claim:
    """One that waits for a volume."""

    namespace: str
    name: str
    uid: str
    version: str
    storage_class: str
    node: str
    size: str
    access_modes: Sequence[str]
    refusal: str

    @property
    def volume(self) -> str:
        return f"pvc-{self.uid}"


@dataclass(frozen=True)
class StorageClass:
    reclaim_policy: str
    refusal: str


def claim_summary(claim: Mapping[str, Any]) -> Claim | None:
    metadata, wanted = claim["metadata"], claim["spec"]
    if wanted.get("volumeName") or metadata.get("deletionTimestamp"):
        return None
    annotations = metadata.get("annotations") or {}
    refusals = [text for key, text in _UNSUPPORTED.items() if wanted.get(key)]
    if wanted.get("volumeMode") == "Block":
        refusals.append("A volume is a directory, not a block device. Set volumeMode to Filesystem.")
    if set(wanted["accessModes"]) - {"ReadWriteOnce", "ReadWriteOncePod"}:
        refusals.append("A volume is on one node. Use the access mode ReadWriteOnce or ReadWriteOncePod.")
    return Claim(
        namespace=metadata["namespace"],
        name=metadata["name"],
        uid=metadata["uid"],
        version=metadata["resourceVersion"],
        storage_class=annotations.get(OLD_CLASS) or wanted.get("storageClassName") or "",
        node=annotations.get(SELECTED_NODE, ""),
        size=wanted["resources"]["requests"]["storage"],
        access_modes=wanted["accessModes"],
        refusal=next(iter(refusals), ""),
    )


def class_summary(storage_class: Mapping[str, Any]) -> StorageClass | None:
    if storage_class["provisioner"] != PROVISIONER:
        return None
    name, refusal = storage_class["metadata"]["name"], ""
    if storage_class.get("volumeBindingMode") != "WaitForFirstConsumer":
        refusal = f"The StorageClass {name} must have volumeBindingMode: WaitForFirstConsumer, which chooses the node."
    elif storage_class.get("parameters") or storage_class.get("mountOptions"):
        refusal = (
            f"local-storage takes no parameters or mountOptions, and the StorageClass {name} has some. "
            "Remove them. The option default-local-storage-path sets the directory."
        )
    return StorageClass(storage_class.get("reclaimPolicy", "Delete"), refusal)


def volume_for(claim: Claim, storage_class: StorageClass, root: str) -> dict[str, Any]:
    """The kind `local` honours fsGroup, and unlike `hostPath` it never makes a directory that is missing."""
    directory = f"{claim.volume}_{claim.namespace}_{claim.name}"[:LONGEST_FILE_NAME]
    on_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [claim.node]}
    return {
        "metadata": {
            "name": claim.volume,
            "labels": {LABEL: LOCAL_STORAGE},
            "annotations": {"pv.kubernetes.io/provisioned-by": PROVISIONER, NODE: claim.node, UNMADE: "true"},
        },
        "spec": {
            "accessModes": list(claim.access_modes),
            "capacity": {"storage": claim.size},
            "claimRef": {
                "apiVersion": "v1",
                "kind": "PersistentVolumeClaim",
                "namespace": claim.namespace,
                "name": claim.name,
                "uid": claim.uid,
            },
            "local": {"path": f"{root}/{directory}"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
            "persistentVolumeReclaimPolicy": storage_class.reclaim_policy,
            "storageClassName": claim.storage_class,
        },
    }
