"""How the minor versions of Kubernetes and etcd differ. Each row is the one before it, with what changed.

docs/reference/versions.md says what each was checked against. A version past the last row is treated like that row.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ...module_utils._base.version_numbers import series

Series = tuple[int, ...]


@dataclass(frozen=True)
class Kubernetes:
    # The tags that upstream ships with it.
    pause: str
    coredns: str
    api_gates: Mapping[str, bool] = field(default_factory=dict)
    # Whether kube-proxy runs the program of that name.
    conntrack: bool = False
    # What the kubelet's configuration needs on a host with cgroup v1.
    on_cgroup_v1: Mapping[str, Any] = field(default_factory=dict)
    # By option, patterns of the arguments that a component no longer starts with, and the remedy.
    refused: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Etcd:
    # The keys that make a member compare its data with the others' as it starts.
    corruption_check: Mapping[str, Any]
    # The lowest version to upgrade from. From an earlier patch, removed members can reappear.
    follows: str = ""
    # Whether the rescue of a survivor, which writes to the write-ahead log, has been run with it.
    known_log: bool = False
    refused: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


Row = TypeVar("Row", Kubernetes, Etcd)


def _rows(kind: type[Row], changes: Mapping[Series, Mapping[str, Any]]) -> dict[Series, Row]:
    rows: dict[Series, Row] = {}
    for minor, changed in changes.items():
        rows[minor] = replace(rows[max(rows)], **changed) if rows else kind(**changed)
    return rows


# From this version on the kubelet is announced to reject `cgroupDriver`, and only asks the runtime.
WITHOUT_CGROUP_DRIVER = (1, 38)
_SANDBOX = {"pod-infra-container-image": "Use pause-image."}
_CADVISOR = dict.fromkeys(
    (
        "application-metrics-count-limit",
        "boot-id-file",
        "container-hints",
        "containerd",
        "containerd-namespace",
        "enable-load-reader",
        "event-storage-*-limit",
        "global-housekeeping-interval",
        "log-cadvisor-usage",
        "machine-id-file",
        "storage-driver-*",
    ),
    "Remove it.",
)

KUBERNETES = _rows(
    Kubernetes,
    {
        (1, 31): {
            "pause": "3.10",
            "coredns": "v1.11.3",
            "api_gates": {"AnonymousAuthConfigurableEndpoints": True},
            "conntrack": True,
        },
        (1, 32): {"api_gates": {}, "conntrack": False},
        (1, 33): {"coredns": "v1.12.0"},
        (1, 34): {"pause": "3.10.1", "coredns": "v1.12.1"},
        (1, 35): {"coredns": "v1.13.1", "on_cgroup_v1": {"failCgroupV1": False}, "refused": {"kubelet-arg": _SANDBOX}},
        (1, 36): {"pause": "3.10.2", "coredns": "v1.14.2"},
        (1, 37): {
            "coredns": "v1.14.6",
            "refused": {
                "kubelet-arg": {**_SANDBOX, **_CADVISOR},
                "kube-controller-manager-arg": {"concurrent-service-syncs": "Remove it."},
            },
        },
    },
)
# Announced, not yet seen: from this Kubernetes on, the kubelet needs that containerd.
NEXT_RUNTIME = ((1, 38), (2, 0))

ETCD = _rows(
    Etcd,
    {
        (3, 5): {"corruption_check": {"experimental-initial-corrupt-check": True}, "known_log": True},
        (3, 6): {
            "corruption_check": {"feature-gates": "InitialCorruptCheck=true"},
            "follows": "3.5.26",
            "known_log": False,
            # etcd does not start with both the key and its feature gate.
            "refused": {
                "etcd-arg": {
                    "experimental-initial-corrupt-check": "Remove it. The check is on, by the gate InitialCorruptCheck."
                }
            },
        },
        (3, 7): {
            "follows": "3.6.11",
            # etcd would silently ignore these in its file.
            "refused": {"etcd-arg": {"experimental-*": "Use the key or the feature gate that replaced it in 3.6."}},
        },
    },
)


def _row(rows: Mapping[Series, Row], version: str) -> Row:
    return rows[max((minor for minor in rows if minor <= series(version)), default=min(rows))]


def kubernetes(version: str) -> Kubernetes:
    return _row(KUBERNETES, version)


def etcd(version: str) -> Etcd:
    return _row(ETCD, version)
