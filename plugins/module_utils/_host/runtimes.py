"""The container runtimes that a host already has."""

from __future__ import annotations

from .._base.process import which
from .._model.host_settings import KNOWN_RUNTIMES


def found() -> dict[str, str]:
    return {name: path for name, (program, __) in KNOWN_RUNTIMES.items() if (path := which(program))}


def other_containerd_installed() -> bool:
    """Docker starts one of its own where the host has none."""
    return bool(which("containerd") or which("dockerd"))
