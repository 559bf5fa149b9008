"""Takes Slipway off a host. The node's record goes last, so that an interrupted reset is found and resumed."""

from __future__ import annotations

import contextlib
import glob
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

from . import (
    _files,
    _layout,
    _mounts,
    _network_manager,
    _pod_network,
    _reset_data,
    _reset_pods,
    _reset_rules,
    _selinux_labels,
    _site_ca,
    _stamps,
    _systemd,
)
from ._layout import Layout
from ._outcome import Outcome
from ._process import run

UNIT_MARK = "# Written by Slipway."
# What starts or calls another comes before it. The rest follows.
STOP_ORDER = ("sync", "kubelet", "upkeep", "kube-scheduler", "kube-controller-manager", "kube-apiserver", "etcd")
RUNTIME_STATE = "/run/containerd"
# Our share of it, where another containerd has been installed since.
RUNTIME_STATE_OF_PODS = ("io.containerd.runtime.v2.task/k8s.io", "io.containerd.grpc.v1.cri", "runc/k8s.io")
POD_NAMESPACES = "/run/netns/cni-"
POD_LOGS = ("/var/log/pods", "/var/log/containers")
CNI_RESULTS = "/var/lib/cni/results/slipway-*"
KUBECONFIG_STAMPS = ("certificates", "certificates-personal")
ALL_KEPT = "etcd's data, the cluster's keys and the snapshots are now in {}. Delete them when you no longer need them."
KEYS_KEPT = "The outside etcd was not touched. The cluster's keys, without which its data is of no use, are now in {}."


def units(directory: str) -> list[str]:
    """Ours, in the order of stopping."""

    def place(unit: str) -> tuple[bool, int, str]:
        name, kind = os.path.splitext(unit.removeprefix("slipway-"))
        return kind != ".timer", STOP_ORDER.index(name) if name in STOP_ORDER else len(STOP_ORDER), name

    paths = glob.glob(f"{glob.escape(directory)}/slipway-*")
    return sorted(
        (os.path.basename(path) for path in paths if (_files.read_text(path) or "").startswith(UNIT_MARK)), key=place
    )


def stop(spec: dict[str, Any], check_mode: bool) -> Outcome:
    found = units(_layout.UNITS)
    for unit in found:
        _systemd.disable(unit)
    for unit in found:
        _systemd.stop(unit)
    return Outcome([f"stop {unit}" for unit in found])


def reset(spec: dict[str, Any], check_mode: bool) -> Outcome:
    record, outcome = spec["record"], stop(spec, check_mode)
    layout = Layout(record["data_dir"])
    directories = [_layout.KUBELET_DIR, *POD_LOGS, *_end_pods(record, outcome)]
    _pod_network.remove(bridge=True)
    _network_manager.forget()
    _reset_rules.remove(_layout.program("kubernetes", record["versions"]["kubernetes"], "kube-proxy"))
    _remove_units()
    remove_kubeconfigs(layout, outcome)
    _site_ca.trust((), outcome, check_mode)
    _selinux_labels.remove(outcome)
    for path in (_layout.SYSCTL_FILE, _layout.MODULES_FILE, *glob.glob(CNI_RESULTS)):
        _files.remove(path)
    if os.path.islink(_layout.KUBECTL_LINK) and _mounts.below(os.readlink(_layout.KUBECTL_LINK), _layout.PROGRAMS):
        _files.remove(_layout.KUBECTL_LINK)
    kept = KEYS_KEPT if "datastore" in record.get("access", {}) else ALL_KEPT
    remove_state(layout, [*directories, _layout.PROGRAMS, _layout.RUN], _layout.POINTER, outcome, kept)
    outcome.notices = [f"{spec['host']}: {notice}" for notice in outcome.notices]
    return outcome


def _end_pods(record: Mapping[str, Any], outcome: Outcome) -> list[str]:
    """Returns the runtime's directories that are ours to delete."""
    if not record["runtime"]:
        _reset_pods.kill(outcome)
    elif not _reset_pods.remove_from(record["runtime"], outcome):
        return []
    _mounts.unmount(lambda point: point.startswith(POD_NAMESPACES))
    for path in glob.glob(f"{POD_NAMESPACES}*"):
        with contextlib.suppress(OSError):
            os.unlink(path)
    if record["runtime"]:
        return []
    shared = _systemd.unit("containerd.service").active
    return [f"{RUNTIME_STATE}/{part}" for part in RUNTIME_STATE_OF_PODS] if shared else [RUNTIME_STATE]


def _remove_units() -> None:
    for unit in units(_layout.UNITS):
        _files.remove(f"{_layout.UNITS}/{unit}")
    _systemd.reload()
    run(["systemctl", "reset-failed", "slipway-*"], check=False)


def remove_kubeconfigs(layout: Layout, outcome: Outcome) -> None:
    """Those that are still as Slipway wrote them."""
    for step in KUBECONFIG_STAMPS:
        for path, fingerprint in _stamps.recorded(layout, step).items():
            if (
                not _mounts.below(path, layout.data)
                and _stamps.fingerprint(path) == fingerprint
                and _files.remove(path)
            ):
                outcome.change(f"remove {path}")


def remove_state(
    layout: Layout, directories: Sequence[str], pointer: str, outcome: Outcome, kept: str = ALL_KEPT
) -> None:
    data = os.path.realpath(layout.data)
    tops = [data, *map(os.path.realpath, directories)]

    def servers_own(point: str) -> bool:
        """A disk that the operator gave to etcd stays mounted."""
        return _mounts.below(f"{point}/", f"{data}/server")

    disks = [point for point in _mounts.points() if point in (f"{data}/agent", f"{data}/agent/containerd")]
    outcome.notices += [f"{point} was unmounted, and not emptied. Empty it before you use it again." for point in disks]
    _mounts.unmount(lambda point: any(_mounts.below(point, top) for top in tops) and not servers_own(point))
    places = _reset_data.set_aside(layout, time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()))
    if places:
        outcome.notices.append(kept.format(" and ".join(places)))
    left = [point for directory in directories for point in _mounts.delete(directory)]
    record = os.path.basename(layout.record)
    left += _mounts.delete(layout.data, lambda name: name == record or _reset_data.is_kept(name))
    _mounts.delete(os.path.dirname(pointer), lambda name: name == os.path.basename(pointer))
    for path in (layout.record, pointer):
        _files.remove(path)
        with contextlib.suppress(OSError):
            os.rmdir(os.path.dirname(path))
    outcome.change(f"remove {', '.join([*directories, layout.data])}")
    outcome.notices += [f"{point} is still mounted, and was left as it is." for point in left if not servers_own(point)]
