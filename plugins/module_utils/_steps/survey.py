"""Reads a host once. Needs only the standard library, and changes nothing."""

from __future__ import annotations

import contextlib
import grp
import os
import platform
import pwd
import socket
import sys
import time
from dataclasses import replace

from .._base import files, paths, stamps, systemd, wholeness
from .._base.errors import SlipwayError
from .._base.host_lock import host_lock
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import which
from .._components import installed
from .._host import (
    addresses,
    firewall,
    network_manager,
    other_software,
    packages,
    resolvers,
    resources,
    runtimes,
    volume_directories,
)
from .._host.selinux import host_mode
from .._model import stored
from .._model.key_state import KeyState
from .._model.own_state import Damage, Remedy
from .._model.record import NodeRecord
from .._model.serialization import dump
from .._model.survey import FileContent, Listing, Login, ReadHost, Survey
from .._pki import pem

LARGEST_FILE = 1 << 20
MOST_ENTRIES = 256
CAP_SYS_RESOURCE = 24
RIVAL_UNITS = {
    "k3s.service": "k3s",
    "k3s-agent.service": "k3s",
    "rke2-server.service": "RKE2",
    "rke2-agent.service": "RKE2",
    "k0scontroller.service": "k0s",
    "k0sworker.service": "k0s",
    "snap.microk8s.daemon-kubelite.service": "MicroK8s",
    "kubelet.service": "a kubelet of kubeadm or another installer",
}
RIVAL_FILES = {
    "/etc/kubernetes/ssl/kubecfg-kube-node.yaml": "RKE1",
    "/etc/kubernetes/kubelet.conf": "kubeadm",
    "/etc/kubernetes/manifests/kube-apiserver.yaml": "kubeadm",
}


def survey(spec: ReadHost, check_mode: bool) -> Outcome:
    if os.geteuid() != 0:
        raise SlipwayError(
            "The play did not become root. Allow sudo for the login, and do not set ansible_become: false."
        )
    if not os.path.isdir("/run/systemd/system"):
        raise SlipwayError("This host does not run systemd, which Slipway needs.")
    with host_lock(reading=True):
        found = _with_own_state(_machine(spec.data_dir), spec.data_dir)
    if not found.node_ca:
        found = replace(found, routes=other_software.routes(), input_catch_all=other_software.input_catch_all())
    record = found.record
    if record.adopted:
        # It is left in place for a pod that mounts it.
        found = replace(found, rivals=[rival for rival in found.rivals if "/kubelet.conf" not in rival])
    found = replace(
        found,
        files={path: read(path) for path in {*spec.read, *record.read}},
        listings={path: _listing(path) for path in {*spec.listed, *record.listed}},
        groups={name: _group_id(name) for name in {*spec.groups, *record.groups}},
        time=time.time(),
    )
    return Outcome(output=dump(found))


def _machine(data_dir: str) -> Survey:
    units = systemd.units([*RIVAL_UNITS, "containerd.service", "firewalld.service", "systemd-networkd.service"])
    rivals = {f"{name} ({unit})" for unit, name in RIVAL_UNITS.items() if units[unit].active or units[unit].enabled}
    rivals |= {f"{name} ({path})" for path, name in RIVAL_FILES.items() if os.path.exists(path)}
    status = dict(line.partition(":")[::2] for line in _text("/proc/self/status").splitlines())
    login = pwd.getpwuid(int(os.environ.get("SUDO_UID", "0")))
    return Survey(
        hostname=socket.gethostname(),
        machine_id=_text("/etc/machine-id"),
        boot_id=_text("/proc/sys/kernel/random/boot_id"),
        architecture=platform.machine(),
        glibc=platform.libc_ver()[1],
        python=sys.executable,
        cgroup_v2=os.path.exists("/sys/fs/cgroup/cgroup.controllers"),
        can_raise_limits=bool(int(status["CapBnd"], 16) >> CAP_SYS_RESOURCE & 1)
        and _text("/proc/self/uid_map").split() == ["0", "0", "4294967295"],
        apparmor=_text("/sys/module/apparmor/parameters/enabled") == "Y"
        and os.path.exists("/sys/kernel/security/apparmor"),
        selinux=host_mode(),
        package_manager=packages.manager(),
        lacking_packages=packages.lacking(),
        haproxy=os.path.realpath(which("haproxy") or "/usr/sbin/haproxy"),
        firewall=firewall.active(units["firewalld.service"].active),
        other_containerd=units["containerd.service"].active or units["containerd.service"].enabled,
        other_runtime_installed=runtimes.other_containerd_installed() or units["containerd.service"].loaded,
        runtimes=runtimes.found(),
        cni_configurations=other_software.cni_configurations(),
        sysctl_overrides=other_software.sysctl_overrides(),
        networkd=units["systemd-networkd.service"].active,
        dbus=os.path.exists("/run/dbus/system_bus_socket"),
        default_source=other_software.default_source(),
        rivals=sorted(rivals),
        addresses=addresses.addresses(),
        default_interface=addresses.default_interface(),
        listeners=addresses.foreign_listeners(),
        resolvers={path: resolvers.nameservers(_text(path)) for path in resolvers.FILES},
        network_manager=network_manager.installed(),
        logins=[Login(user.pw_dir, user.pw_uid, user.pw_gid) for user in dict.fromkeys((pwd.getpwuid(0), login))],
        resources=resources.look(data_dir),
    )


def _with_own_state(machine: Survey, configured: str) -> Survey:
    pointed = _text(paths.POINTER)
    if pointed and not wholeness.line_file(paths.POINTER):
        # It is cut short, and may name a directory above the real one.
        pointed = pointed if os.path.exists(Layout(pointed).record) else configured
    layout = Layout(pointed or configured)
    source = layout.record if wholeness.json_file(layout.record) else layout.record_copy
    # Looked at first, as a later format may have another shape.
    written = files.read_whole_json(source, {}).get("format", paths.FORMAT)
    if written > paths.FORMAT:
        raise SlipwayError(f"{layout.data} was written by a later Slipway (format {written}). Update Slipway.")
    record = stored.read_whole(NodeRecord, source)
    if not record:
        used = any(map(os.path.exists, (layout.record, layout.record_copy, layout.stamps, layout.components)))
        lost = [Damage(layout.record, not os.path.exists(layout.record), Remedy.REFUSE)] if used else []
        ca, keys = pem.file_hash(layout.key("ca.crt")), stored.read_whole(KeyState, layout.key_state) or KeyState()
        return replace(machine, lost_state=pointed, brought_ca=ca, keys=keys, damage=lost)
    # Imported late, so that a fresh host does not pay for loading HTTP and TLS.
    from .._cluster import damage, server_survey

    recorded = installed.names(layout)
    states = installed.states(layout, sorted({*recorded, *installed.started()}), probe=True)
    node = replace(
        machine,
        record=record,
        stamps=stamps.holding(layout),
        components={name: state for name, state in states.items() if name in recorded or state.active},
        node_ca=pem.file_hash(layout.node_ca),
        identity_expiry=pem.expiry(paths.KUBELET_CLIENT),
        client_issuer=pem.issuer_id(paths.KUBELET_CLIENT),
        serving_issuer=pem.issuer_id(paths.KUBELET_SERVING),
        known_servers=files.read_whole_json(layout.known_servers, []),
        pod_ranges=addresses.pod_ranges(),
        volumes=volume_directories.existing(layout),
    )
    return damage.assessed(server_survey.extended(node, layout), layout)


def read(path: str, *, deep: bool = True) -> FileContent:
    entry: FileContent = {"kind": "missing", "text": None, "error": None, "entries": {}}
    try:
        if os.path.isdir(path):
            names = sorted(os.listdir(path)) if deep else []
            entry["kind"] = "directory"
            if len(names) > MOST_ENTRIES:
                return {**entry, "error": f"has more than {MOST_ENTRIES} entries"}
            entry["entries"] = {name: read(os.path.join(path, name), deep=False) for name in names}
        elif os.path.exists(path):
            entry["kind"] = "file"
            if not os.path.isfile(path):
                return {**entry, "error": "is not a regular file"}
            if os.path.getsize(path) > LARGEST_FILE:
                return {**entry, "error": "is larger than 1 MiB"}
            data = files.read_bytes(path) or b""
            entry["text"] = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeDecodeError:
        entry["error"] = "is not UTF-8 text"
    except OSError as error:
        entry["error"] = f"cannot be read ({error.strerror})"
    return entry


def _listing(path: str) -> Listing:
    """Names and sizes, for what is too large to read."""
    if os.path.isfile(path):
        status = os.stat(path)
        return Listing(
            kind="file", entries={}, executable=os.access(path, os.X_OK), written=[status.st_size, status.st_mtime_ns]
        )
    if not os.path.isdir(path):
        return {"kind": "file" if os.path.exists(path) else "missing", "entries": {}}
    entries = {}
    for name in sorted(os.listdir(path)):
        with contextlib.suppress(OSError):
            status = os.stat(os.path.join(path, name))
            entries[name] = [status.st_size, status.st_mtime_ns]
    return {"kind": "directory", "entries": entries}


def _group_id(name: str) -> int | None:
    try:
        return int(name) if name.isdecimal() else grp.getgrnam(name).gr_gid
    except KeyError:
        return None


def _text(path: str) -> str:
    try:
        return (files.read_text(path) or "").strip()
    except OSError:
        return ""
