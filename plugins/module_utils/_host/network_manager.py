"""Keeps NetworkManager from configuring the pod network's devices."""

from __future__ import annotations

from .._base import files, systemd
from .._base.paths import NETWORK_MANAGER_FILE
from .._base.process import run, which

UNIT = "NetworkManager.service"


def installed() -> bool:
    return bool(which("NetworkManager"))


def reload() -> None:
    """It reads its files again, and leaves connections up."""
    if installed() and systemd.unit(UNIT).active:
        run(["systemctl", "reload", UNIT])


def forget() -> None:
    files.remove(NETWORK_MANAGER_FILE)
    reload()
