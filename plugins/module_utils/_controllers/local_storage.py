"""local-storage: makes a PersistentVolume for each claim, and has its node make and remove the directory.

Orders follow from the volumes alone. So a directory that no volume names, as after a restore, is never touched.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from .._kube import json_annotations, volumes
from .._kube.rivals import LOCAL_PATH_PROVISIONER
from .._model.access import Access
from .._model.packaged import LOCAL_STORAGE, MADE, REMOVED, TO_MAKE, TO_REMOVE, LocalVolume, VolumeRecord
from .._model.serialization import dump
from . import local_claims
from .controller import Controller, Subject
from .local_claims import Claim

# A Node's annotations may have 256 KiB together.
MOST_ORDERS = 100
Annotations = Mapping[str, Mapping[str, Any]]
Warnings = dict[Subject, tuple[str, str]]


def _annotations(node: Mapping[str, Any]) -> Annotations:
    return {name: json_annotations.read(node, name) for name in (TO_MAKE, MADE, TO_REMOVE, REMOVED)}


def orders_for(own: Sequence[LocalVolume], node: Annotations) -> dict[str, dict[str, Any]]:
    """By the volumes' UIDs. Those that have failed come last, so that they cannot crowd out the others."""

    def listed(chosen: list[LocalVolume], answers: Mapping[str, Any]) -> dict[str, Any]:
        first = sorted(chosen, key=lambda volume: (bool(answers.get(volume.uid)), volume.name))[:MOST_ORDERS]
        return {volume.uid: dump(VolumeRecord(volume.name, volume.claim, volume.path)) for volume in first}

    # A directory is removed only after the order to make it has gone, or it could be made again.
    doomed = [volume for volume in own if volume.to_delete and volume.uid not in {*node[TO_MAKE], *node[MADE]}]
    return {
        TO_MAKE: listed([volume for volume in own if not (volume.made or volume.to_delete)], node[MADE]),
        TO_REMOVE: listed(doomed, node[REMOVED]),
    }


class LocalStorage(Controller):
    name = LOCAL_STORAGE

    def __init__(self, access: Access, leading: Callable[[], bool], stop: threading.Event, root: str) -> None:
        super().__init__(access, leading, stop)
        self._root = root
        self._claims = self.follow("/api/v1/persistentvolumeclaims", local_claims.claim_summary)
        self._classes = self.follow("/apis/storage.k8s.io/v1/storageclasses", local_claims.class_summary)
        self._volumes = self.follow(volumes.OWN_VOLUMES, volumes.summary)
        self._nodes = self.follow("/api/v1/nodes", _annotations)
        self._rival = self.follow(LOCAL_PATH_PROVISIONER, bool)

    def reconcile(self) -> None:
        nodes: dict[str, Annotations] = self._nodes.objects or {}
        known: dict[str, LocalVolume] = self._volumes.objects or {}
        warnings: Warnings = {}
        for claim in () if self._rival.objects else (self._claims.objects or {}).values():
            if claim.volume not in known:
                self._provision(claim, nodes, warnings)
        by_node: dict[str, list[LocalVolume]] = {}
        for volume in known.values():
            by_node.setdefault(volume.node, []).append(volume)
            self._follow_up(volume, nodes.get(volume.node), warnings)
        for name, node in nodes.items():
            orders = orders_for(by_node.get(name, ()), node)
            if any(node[kind] != listed for kind, listed in orders.items()):
                with self.writing():
                    json_annotations.write_on_node(self.api, name, orders)
        self.warn(warnings)

    def _provision(self, claim: Claim, nodes: Mapping[str, Annotations], warnings: Warnings) -> None:
        storage_class = (self._classes.objects or {}).get(claim.storage_class)
        if storage_class is None:
            return
        if refusal := storage_class.refusal or claim.refusal:
            subject = Subject("PersistentVolumeClaim", claim.namespace, claim.name, claim.uid)
            warnings[subject] = ("ProvisioningFailed", refusal)
        elif claim.node in nodes:
            volume = local_claims.volume_for(claim, storage_class, self._root)
            self.write_once(claim.uid, "provisioned", partial(self.api.create, volumes.VOLUMES, volume))
        elif claim.node:
            # Without the annotation, the scheduler chooses again.
            metadata = {"resourceVersion": claim.version, "annotations": {local_claims.SELECTED_NODE: None}}
            path = f"/api/v1/namespaces/{claim.namespace}/persistentvolumeclaims/{claim.name}"
            self.write_once(claim.uid, claim.version, partial(self.api.patch, path, {"metadata": metadata}))

    def _follow_up(self, volume: LocalVolume, node: Annotations | None, warnings: Warnings) -> None:
        """Acts on the answer of the volume's own node."""
        path, subject = f"{volumes.VOLUMES}/{volume.name}", Subject("PersistentVolume", "", volume.name, volume.uid)
        if volume.to_delete:
            answer = node[REMOVED].get(volume.uid) if node else "It is not a node now. Delete the volume by hand."
            if answer == "":
                options = {"preconditions": {"uid": volume.uid, "resourceVersion": volume.version}}
                self.write_once(volume.uid, volume.version, partial(self.api.delete, path, options))
            elif answer:
                warnings[subject] = ("VolumeFailedDelete", f"{volume.node}: {answer}")
        elif node and not volume.made:
            answer = node[MADE].get(volume.uid)
            if answer == "":
                metadata = {"uid": volume.uid, "annotations": {volumes.UNMADE: None}}
                self.write_once(volume.uid, volume.version, partial(self.api.patch, path, {"metadata": metadata}))
            elif answer:
                warnings[subject] = ("ProvisioningFailed", f"{volume.node}: {answer}")
