"""The files that a host needs of its own state: how to tell that each is whole, and what a run does if it is not.

The survey, a snapshot and the repair all go by this list. The scenario restore fails on a file that is not in it.
"""

import enum
import fnmatch
import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Callable, Optional

from .._base import paths, wholeness
from .._base.paths import Layout
from .spec import Spec

# The keys that all servers share, and that every snapshot must therefore have.
AUTHORITIES = ("ca", "kubelet-ca", "front-proxy-ca", "etcd-ca")
SHARED = (
    *(f"{name}.{part}" for name in AUTHORITIES for part in ("crt", "key")),
    "service-account.key",
    "service-account.pub",
    "encryption.json",
)


class Remedy(str, enum.Enum):
    # Every run compares the file with what it wants, by a stamp or as part of a component.
    COMPARE = "compare"
    # The step that wrote it runs again.
    REWRITE = "rewrite"
    # What else is on the host, or runs there, says what it held.
    REBUILD = "rebuild"
    COPY_FROM_SERVER = "copy from another server"
    NEW_IDENTITY = "give the kubelet a new identity"
    RESTART_KUBELET = "restart the kubelet"
    RESTART_SYNC = "restart slipway-sync"
    REJOIN = "join etcd anew"
    # The host works without it, so it is removed if it is damaged.
    DISCARD = "discard"
    REFUSE = "refuse the run"


@dataclass(frozen=True)
class OwnFile:
    # As for glob.
    pattern: str
    remedy: Remedy
    # None if its form shows nothing.
    is_whole: Optional[Callable[[str], bool]] = None
    # Others have files that match too, so only those count that a stamp names.
    shared: bool = False


@dataclass(frozen=True)
class Damage:
    path: str
    missing: bool
    remedy: Remedy

    def __str__(self) -> str:
        return f"{self.path} is {'missing' if self.missing else 'cut short or damaged'}"


@dataclass(frozen=True)
class MendFiles(Spec):
    """Rebuilds what the host can by itself, and clears damaged files out of the way of the steps that write them."""

    function = "_cluster.mending.mend"

    data_dir: str
    cni_bin: str
    damage: Sequence[Damage]


def declared(layout: Layout, cni_bin: str = "") -> list[OwnFile]:
    """Of several entries that match a path, the first counts."""
    own, json, pem = Layout(glob.escape(layout.data)), wholeness.json_file, wholeness.pem_file
    return [
        OwnFile(paths.POINTER, Remedy.COMPARE, wholeness.line_file),
        OwnFile(own.record, Remedy.REWRITE, json),
        OwnFile(own.record_copy, Remedy.REWRITE, json),
        OwnFile(f"{own.stamps}/*.json", Remedy.REWRITE, json),
        OwnFile(f"{own.data}/firewall.json", Remedy.DISCARD, json),
        OwnFile(paths.NODE_TOOL, Remedy.COMPARE),
        OwnFile(paths.program("*", "*", "*"), Remedy.REWRITE, wholeness.program, shared=True),
        OwnFile(f"{glob.escape(cni_bin or paths.CNI_BIN)}/*", Remedy.REWRITE, wholeness.program, shared=True),
        OwnFile(paths.KUBECTL_LINK, Remedy.COMPARE),
        OwnFile(f"{paths.TOOLS}/*", Remedy.COMPARE),
        *(OwnFile(f"{paths.TOOL_LINKS}/{name}", Remedy.COMPARE) for name in ("ctr", "etcdctl", "crictl")),
        OwnFile(paths.SYSCTL_FILE, Remedy.COMPARE),
        OwnFile(paths.MODULES_FILE, Remedy.COMPARE),
        OwnFile(paths.NETWORK_MANAGER_FILE, Remedy.COMPARE),
        OwnFile(paths.NETWORKD_FILE, Remedy.COMPARE),
        OwnFile(paths.APPARMOR_FILE, Remedy.COMPARE),
        OwnFile(f"{os.path.dirname(paths.POINTER)}/*", Remedy.COMPARE),
        # Components.
        OwnFile(f"{own.components}/*/manifest.json", Remedy.COMPARE, json),
        OwnFile(f"{own.components}/*/good.json", Remedy.REBUILD, json),
        OwnFile(f"{paths.RUNNING}/*", Remedy.COMPARE, json),
        OwnFile(own.config("*"), Remedy.COMPARE),
        OwnFile(f"{paths.UNITS}/slipway-*", Remedy.COMPARE),
        OwnFile(f"{paths.UNITS}/*.wants/slipway-*", Remedy.REBUILD),
        # A node.
        OwnFile(own.node_ca, Remedy.NEW_IDENTITY, pem),
        OwnFile(own.known_servers, Remedy.REWRITE, json),
        OwnFile(own.join_token, Remedy.DISCARD),
        OwnFile(own.policy_rules, Remedy.DISCARD, json),
        OwnFile(own.wireguard_key, Remedy.DISCARD),
        OwnFile(paths.KUBELET_CLIENT, Remedy.NEW_IDENTITY, wholeness.certificate_with_key),
        OwnFile(paths.KUBELET_SERVING, Remedy.RESTART_KUBELET, wholeness.certificate_with_key),
        OwnFile(paths.CNI_CONFIG, Remedy.RESTART_SYNC, json),
        OwnFile(f"{own.volume_records}/*.json", Remedy.DISCARD, json),
        OwnFile(f"{own.data}/adoption/*", Remedy.DISCARD, json),
        # A server.
        *(OwnFile(own.key(name), Remedy.COPY_FROM_SERVER, wholeness.key_file) for name in SHARED),
        *(
            OwnFile(own.key(name), Remedy.COPY_FROM_SERVER, wholeness.key_file)
            for name in ("keys.json", "ca-chain.crt", "old-*", "new-*")
        ),
        OwnFile(own.bootstrap, Remedy.DISCARD, json),
        OwnFile(own.bootstrapped, Remedy.REBUILD, wholeness.line_file),
        OwnFile(own.restore, Remedy.REFUSE, json),
        OwnFile(own.leaf("*.json"), Remedy.REWRITE, json),
        OwnFile(own.leaf("*.crt"), Remedy.REWRITE, pem),
        OwnFile(own.leaf("*.key"), Remedy.REWRITE, pem),
        OwnFile("*/.kube/config", Remedy.REWRITE, wholeness.kubeconfig, shared=True),
        OwnFile(f"{own.etcd}/config", Remedy.COMPARE),
        OwnFile(own.member, Remedy.REBUILD, json),
        OwnFile(own.database, Remedy.REJOIN, wholeness.etcd_database),
        OwnFile(f"{own.wal}/*.wal", Remedy.REJOIN, wholeness.etcd_log),
        OwnFile(f"{own.snaps}/*.snap", Remedy.REJOIN, wholeness.etcd_snap),
    ]


def entry_for(path: str, listed: Sequence[OwnFile]) -> Optional[OwnFile]:
    return next((entry for entry in listed if fnmatch.fnmatchcase(path, entry.pattern)), None)
