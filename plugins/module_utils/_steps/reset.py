"""Takes Slipway off a host. The node's record goes last, so that an interrupted reset is found and resumed."""

from __future__ import annotations

import contextlib
import glob
import os
import time
from collections.abc import Sequence

from .._base import files, mounts, paths, stamps, systemd
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import run
from .._diagnosis import tools
from .._host import apparmor, firewall_nodes, network_manager, selinux_labels, site_ca, volume_directories
from .._model.record import NodeRecord
from .._model.removal_steps import ResetHost, StopComponents
from .._services import pod_network, policy_table
from . import reset_data, reset_pods, reset_rules

UNIT_MARK = "# Written by Slipway."
# Each stops before the components that it starts or calls. Any others stop last.
STOP_ORDER = ("sync", "kubelet", "upkeep", "kube-scheduler", "kube-controller-manager", "kube-apiserver", "etcd")
RUNTIME_STATE = "/run/containerd"
# Our part of that directory, for a host where another containerd has been installed since.
RUNTIME_STATE_OF_PODS = ("io.containerd.runtime.v2.task/k8s.io", "io.containerd.grpc.v1.cri", "runc/k8s.io")
POD_NAMESPACES = "/run/netns/cni-"
POD_LOGS = ("/var/log/pods", "/var/log/containers")
CNI_RESULTS = "/var/lib/cni/results/slipway-*"
KUBECONFIG_STAMPS = ("certificates", "certificates-personal")
ALL_KEPT = "etcd's data, the cluster's keys and the snapshots are now in {}. Delete them when you no longer need them."
KEYS_KEPT = "The external etcd was not touched. The cluster's keys, without which its data is of no use, are now in {}."
VOLUMES_KEPT = "The volumes' data is still in {}. Delete it when you no longer need it."


def units(directory: str) -> list[str]:
    """Ours, in the order of stopping."""

    def place(unit: str) -> tuple[bool, int, str]:
        name, kind = os.path.splitext(unit.removeprefix("slipway-"))
        return kind != ".timer", STOP_ORDER.index(name) if name in STOP_ORDER else len(STOP_ORDER), name

    paths = glob.glob(f"{glob.escape(directory)}/slipway-*")
    return sorted(
        (os.path.basename(path) for path in paths if (files.read_text(path) or "").startswith(UNIT_MARK)), key=place
    )


def stop(spec: StopComponents, check_mode: bool) -> Outcome:
    found = units(paths.UNITS)
    for unit in found:
        systemd.disable(unit)
    for unit in found:
        systemd.stop(unit)
    return Outcome([f"stop {unit}" for unit in found])


def reset(spec: ResetHost, check_mode: bool) -> Outcome:
    record, outcome = spec.record, stop(StopComponents(), check_mode)
    layout = Layout(record.data_dir)
    directories = [paths.KUBELET_DIR, *filter(None, [record.kubelet_dir]), *POD_LOGS, *_end_pods(record, outcome)]
    pod_network.remove(bridge=True)
    policy_table.remove()
    files.remove(f"{record.cni_bin or paths.CNI_BIN}/{paths.POLICY_PLUGIN}")
    network_manager.forget()
    reset_rules.remove(paths.program("kubernetes", record.versions["kubernetes"], "kube-proxy"))
    _remove_units()
    remove_kubeconfigs(layout, outcome)
    site_ca.trust((), outcome, check_mode)
    selinux_labels.remove(outcome)
    apparmor.unload()
    firewall_nodes.close(layout)
    for path in (paths.SYSCTL_FILE, paths.MODULES_FILE, paths.NETWORKD_FILE, *glob.glob(CNI_RESULTS)):
        files.remove(path)
    if os.path.islink(paths.KUBECTL_LINK) and mounts.below(os.readlink(paths.KUBECTL_LINK), paths.PROGRAMS):
        files.remove(paths.KUBECTL_LINK)
    tools.remove()
    kept = KEYS_KEPT if record.access.datastore else ALL_KEPT
    remove_state(layout, [*directories, paths.PROGRAMS, paths.RUN], paths.POINTER, outcome, kept)
    outcome.notices = [f"{spec.host}: {notice}" for notice in outcome.notices]
    return outcome


def _end_pods(record: NodeRecord, outcome: Outcome) -> list[str]:
    """Returns the runtime's directories that are ours to delete."""
    if not record.runtime:
        reset_pods.kill(outcome)
    elif not reset_pods.remove_from(record.runtime, outcome):
        return []
    mounts.unmount(lambda point: point.startswith(POD_NAMESPACES))
    for path in glob.glob(f"{POD_NAMESPACES}*"):
        with contextlib.suppress(OSError):
            os.unlink(path)
    if record.runtime:
        return []
    if record.containerd_socket:
        # runc keeps its state in the usual place, whatever containerd's is.
        return [os.path.dirname(record.containerd_socket), f"{RUNTIME_STATE}/runc/k8s.io"]
    shared = systemd.unit("containerd.service").active
    return [f"{RUNTIME_STATE}/{part}" for part in RUNTIME_STATE_OF_PODS] if shared else [RUNTIME_STATE]


def _remove_units() -> None:
    for unit in units(paths.UNITS):
        files.remove(f"{paths.UNITS}/{unit}")
    systemd.reload()
    run(["systemctl", "reset-failed", "slipway-*"], check=False)


def remove_kubeconfigs(layout: Layout, outcome: Outcome) -> None:
    """Those that are still as Slipway wrote them."""
    for step in KUBECONFIG_STAMPS:
        for path, fingerprint in stamps.recorded(layout, step).items():
            if not mounts.below(path, layout.data) and stamps.fingerprint(path) == fingerprint and files.remove(path):
                outcome.change(f"remove {path}")


def remove_state(
    layout: Layout, directories: Sequence[str], pointer: str, outcome: Outcome, kept: str = ALL_KEPT
) -> None:
    data = os.path.realpath(layout.data)
    tops = [data, *map(os.path.realpath, directories)]

    def servers_own(point: str) -> bool:
        """A disk that the operator gave to etcd stays mounted."""
        return mounts.below(f"{point}/", f"{data}/server")

    volumes = volume_directories.existing(layout)
    spared = volume_directories.entries_to_keep(layout, volumes)

    def holds_volumes(point: str) -> bool:
        return any(mounts.below(f"{point}/", f"{data}/{name}") for name in spared)

    disks = [point for point in mounts.points() if point in (f"{data}/agent", f"{data}/agent/containerd")]
    outcome.notices += [f"{point} was unmounted, and not emptied. Empty it before you use it again." for point in disks]
    mounts.unmount(
        lambda point: any(mounts.below(point, top) for top in tops) and not (servers_own(point) or holds_volumes(point))
    )
    places = reset_data.set_aside(layout, time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()))
    if places:
        outcome.notices.append(kept.format(" and ".join(places)))
    left = [point for directory in directories for point in mounts.delete(directory)]
    record = os.path.basename(layout.record)
    left += mounts.delete(layout.data, lambda name: name in (record, *spared) or reset_data.is_kept(name))
    mounts.delete(os.path.dirname(pointer), lambda name: name == os.path.basename(pointer))
    for path in (layout.record, pointer):
        files.remove(path)
        with contextlib.suppress(OSError):
            os.rmdir(os.path.dirname(path))
    outcome.change(f"remove {', '.join([*directories, layout.data])}")
    left = [point for point in left if not (servers_own(point) or holds_volumes(point))]
    outcome.notices += [f"{point} is still mounted, and was left as it is." for point in left]
    if places := sorted({os.path.dirname(volume.path) for volume in volumes}):
        outcome.notices.append(VOLUMES_KEPT.format(" and ".join(places)))
