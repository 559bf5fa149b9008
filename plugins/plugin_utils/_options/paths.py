"""Paths and sockets on a host."""

from __future__ import annotations

import posixpath
import re
from typing import Any

from ...module_utils._base.paths import KUBELET_DIR, PROGRAMS, RUN
from . import scalars
from .report import Invalid, shown

K3S_DATA_DIR = "/var/lib/rancher/k3s"

_DELETED_BY_RESET = (PROGRAMS, RUN, KUBELET_DIR, "/etc/slipway", "/var/log/pods", "/var/log/containers")

_SHARED = re.compile(
    r"/|/(home|media|mnt|opt|root|srv|tmp|usr|var)|/home/[^/]+|/usr/(local|share|src)|/opt/cni"
    r"|/usr/local/(bin|etc|lib|sbin|share)|/var/(backups|cache|lib|local|log|mail|opt|spool|tmp)"
    r"|/var/lib/(cni|containerd|docker|dpkg|etcd|kubelet|rancher|rpm|systemd)"
    r"|/(bin|boot|dev|etc|lib|lib64|proc|run|sbin|sys|usr/bin|usr/lib|usr/sbin|var/run)(/.*)?"
)


def absolute(value: Any) -> str:
    text = scalars.text(value)
    if not text.startswith("/") or len(text) > 4095:
        raise Invalid(f"{shown(text)} is not an absolute path.", "Give the full path on the host, starting with /.")
    return posixpath.normpath("/" + text.lstrip("/"))


def lasting(value: Any) -> str:
    """For data that must outlive a reset."""
    path = absolute(value)
    for directory in _DELETED_BY_RESET:
        if f"{path}/".startswith(f"{directory}/"):
            raise Invalid(f"{shown(path)} would be deleted by a reset, with {directory}.", "Name a place outside it.")
    return path


def data_dir(value: Any) -> str:
    path = lasting(value)
    remedy = "Name a directory for Slipway alone, such as /var/lib/slipway."
    if f"{path}/".startswith(f"{K3S_DATA_DIR}/"):
        raise Invalid(f"{shown(path)} belongs to k3s, whose data is not adopted.", remedy)
    if _SHARED.fullmatch(path):
        raise Invalid(f"{shown(path)} is a system directory, and a reset would empty it.", remedy)
    return path


def socket(value: Any) -> str:
    text = scalars.text(value)
    remedy = "Give the path of a Unix socket, such as /run/containerd/containerd.sock."
    if text.lower().startswith("npipe:"):
        raise Invalid("npipe:// endpoints exist only on Windows, and hosts must run Linux.", remedy)
    path = text.removeprefix("unix://")
    if not path.startswith("/"):
        raise Invalid(f"{shown(text)} is not the absolute path of a socket.", remedy)
    return "unix://" + absolute(path)
