"""The specs of steps that the controller carries out, or hands to a public module."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....module_utils._model.access import Access
from ....module_utils._model.backup_steps import ArchiveAccess
from ....module_utils._model.key_steps import Leaf
from ..._export.kubeconfig import Export


class ControllerSpec:
    """Each subclass is a frozen dataclass."""


@dataclass(frozen=True)
class ModuleCall(ControllerSpec):
    """For a task that calls a public module by name."""

    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class ExportKubeconfig(ControllerSpec):
    export: Export
    # Of the server that signs the certificate.
    data_dir: str
    leaf: Leaf
    # For a user's, which the server also records.
    access: Access | None = None


@dataclass(frozen=True)
class RemoveKubeconfigs(ControllerSpec):
    exports: Sequence[Export]


@dataclass(frozen=True)
class FetchSnapshot(ControllerSpec):
    directory: str
    passphrase: str


@dataclass(frozen=True)
class ChooseSnapshot(ControllerSpec):
    # The value of slipway_snapshot.
    asked: str
    servers: Sequence[str]
    # The s3:// address under which a bare name is looked for. Empty without etcd-s3.
    folder: str
    archive: ArchiveAccess


@dataclass(frozen=True)
class WriteSupportArchive(ControllerSpec):
    directory: str
    cluster: str
    hosts: Sequence[str]
