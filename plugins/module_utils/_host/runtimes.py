"""The container runtimes that a host already has."""

from __future__ import annotations

import os
import shutil

from .._base.process import which
from .._model.host_settings import KNOWN_RUNTIMES

# Where NVIDIA's GPU operator and KWasm's operator install their runtimes.
OPERATOR_DIRECTORIES = ("/usr/local/nvidia/toolkit", "/opt/kwasm/bin")


def found() -> dict[str, str]:
    return {name: path for name, (program, __) in KNOWN_RUNTIMES.items() if (path := _locate(program))}


def _locate(program: str) -> str | None:
    return which(program) or shutil.which(program, path=os.pathsep.join(OPERATOR_DIRECTORIES))


def other_containerd_installed() -> bool:
    """Docker starts one of its own where the host has none."""
    return bool(which("containerd") or which("dockerd"))
