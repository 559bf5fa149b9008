"""Loads Slipway's stand-in for containerd's AppArmor profile, on the hosts that have one."""

from __future__ import annotations

import os

from .._base import files, paths
from .._base.process import run


def load() -> None:
    if os.path.exists(paths.APPARMOR_FILE):
        run(["apparmor_parser", "--replace", "--skip-cache", paths.APPARMOR_FILE])


def unload() -> None:
    if os.path.exists(paths.APPARMOR_FILE):
        run(["apparmor_parser", "--remove", paths.APPARMOR_FILE], check=False)
        files.remove(paths.APPARMOR_FILE)
