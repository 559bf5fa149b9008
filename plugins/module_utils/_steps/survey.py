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
from dataclasses import asdict
from typing import Any

from .._base import files, paths, stamps, systemd
from .._base.errors import SlipwayError
from .._base.host_lock import host_lock
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._base.process import which
from .._components import installed
from .._host import addresses, firewall, kernel, network_manager, packages, resolvers, resources
from .._host.selinux import host_mode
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
    "/etc/kubernetes/kubelet.conf": "kubeadm",
    "/etc/kubernetes/manifests/kube-apiserver.yaml": "kubeadm",
}


def survey(spec: dict[str, Any], check_mode: bool) -> Outcome:
    if os.geteuid() != 0:
        raise SlipwayError(
            "The play did not become root. Allow sudo for the login, and do not set ansible_become: false."
        )
    if sys.version_info < (3, 9):  # noqa: UP036
        raise SlipwayError("Python 3.9 or later is needed. Install it and set ansible_python_interpreter.")
    if not os.path.isdir("/run/systemd/system"):
        raise SlipwayError("This host does not run systemd, which Slipway needs.")
    with host_lock(reading=True):
        found = {**_machine(), **_slipway(spec["data_dir"]), "fitness": resources.look(spec["data_dir"])}
    paths = {*spec["read"], *found["record"].get("read", ())}
    found["files"] = {path: read(path) for path in paths}
    found["listings"] = {path: _listing(path) for path in {*spec["list"], *found["record"].get("list", ())}}
    found["groups"] = {name: _group_id(name) for name in {*spec["groups"], *found["record"].get("groups", ())}}
    return Outcome(output={**found, "time": time.time()})


def _machine() -> dict[str, Any]:
    units = systemd.units([*RIVAL_UNITS, "containerd.service", "ufw.service", "firewalld.service"])
    rivals = {f"{name} ({unit})" for unit, name in RIVAL_UNITS.items() if units[unit].active or units[unit].enabled}
    rivals |= {f"{name} ({path})" for path, name in RIVAL_FILES.items() if os.path.exists(path)}
    status = dict(line.partition(":")[::2] for line in _text("/proc/self/status").splitlines())
    login = pwd.getpwuid(int(os.environ.get("SUDO_UID", "0")))
    return {
        "hostname": socket.gethostname(),
        "machine_id": _text("/etc/machine-id"),
        "boot_id": _text("/proc/sys/kernel/random/boot_id"),
        "architecture": platform.machine(),
        "glibc": platform.libc_ver()[1],
        "python": sys.executable,
        "cgroup_v2": os.path.exists("/sys/fs/cgroup/cgroup.controllers"),
        "can_raise_limits": bool(int(status["CapBnd"], 16) >> CAP_SYS_RESOURCE & 1)
        and _text("/proc/self/uid_map").split() == ["0", "0", "4294967295"],
        "apparmor": _text("/sys/module/apparmor/parameters/enabled") == "Y"
        and os.path.exists("/sys/kernel/security/apparmor"),
        "selinux": host_mode(),
        "package_manager": packages.manager(),
        "lacking_packages": packages.lacking(),
        "haproxy": os.path.realpath(which("haproxy") or "/usr/sbin/haproxy"),
        "kernel": {name: _text(kernel.setting_path(name)) for name in kernel.KUBELET_EXPECTS},
        "firewall": firewall.active(units["firewalld.service"].active),
        "other_containerd": units["containerd.service"].active or units["containerd.service"].enabled,
        "rivals": sorted(rivals),
        "addresses": addresses.addresses(),
        "default_interface": addresses.default_interface(),
        "listeners": addresses.foreign_listeners(),
        "resolvers": {path: resolvers.nameservers(_text(path)) for path in resolvers.FILES},
        "network_manager": network_manager.installed(),
        "logins": [
            {"home": user.pw_dir, "uid": user.pw_uid, "gid": user.pw_gid}
            for user in dict.fromkeys((pwd.getpwuid(0), login))
        ],
    }


def _slipway(configured: str) -> dict[str, Any]:
    pointed = _text(paths.POINTER)
    data_dir = pointed or configured
    layout = Layout(data_dir)
    record = files.read_json(layout.record, {})
    if record.get("format", paths.FORMAT) > paths.FORMAT:
        raise SlipwayError(f"{data_dir} was written by a later Slipway (format {record['format']}). Update Slipway.")
    if not record:
        return {"record": {}, "lost_state": pointed, "brought_ca": pem.file_hash(layout.key("ca.crt"))}
    # Only here, as a blank host needs neither HTTP nor TLS.
    from .._cluster import server_survey

    states = installed.states(layout, installed.names(layout), probe=True)
    return {
        "record": record,
        "stamps": stamps.holding(layout),
        "components": {name: asdict(state) for name, state in states.items()},
        "node_ca": pem.file_hash(layout.node_ca),
        "identity_expiry": pem.expiry(paths.KUBELET_CLIENT),
        "known_servers": files.read_json(layout.known_servers, []),
        **server_survey.server(layout, record, states),
    }


def read(path: str, *, deep: bool = True) -> dict[str, Any]:
    entry: dict[str, Any] = {"kind": "missing", "text": None, "error": None, "entries": {}}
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


def _listing(path: str) -> dict[str, Any]:
    """Names and sizes, for what is too large to read."""
    if os.path.isfile(path):
        status = os.stat(path)
        own = {"executable": os.access(path, os.X_OK), "written": [status.st_size, status.st_mtime_ns]}
        return {"kind": "file", "entries": {}, **own}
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
