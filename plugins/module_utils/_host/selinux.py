"""Whether containerd is to use SELinux, and whether the host does."""

from __future__ import annotations

import glob

from .._base import files
from .._base.errors import SlipwayError

ENFORCE_FILE = "/sys/fs/selinux/enforce"
POLICY_STORES = ("/var/lib/selinux", "/etc/selinux")


def enabled(selinux: bool | None, disable_selinux: bool | None) -> bool:
    """None stands for an option that is not set. Setting both is an error even when they agree."""
    if disable_selinux is None:
        return host_mode() != "disabled" if selinux is None else selinux
    if selinux is not None:
        raise SlipwayError("Both selinux and the deprecated disable-selinux are set. Remove disable-selinux.")
    return not disable_selinux


def host_mode() -> str:
    """The running kernel's mode, which may differ from the one in /etc/selinux/config."""
    state = files.read_text(ENFORCE_FILE)
    if state is None:
        return "disabled"
    return "enforcing" if state.strip() == "1" else "permissive"


def installed_module(name: str) -> str | None:
    """The file that holds a policy module. Asking semodule would slow every survey down."""
    found = (path for store in POLICY_STORES for path in glob.glob(f"{store}/*/active/modules/[0-9]*/{name}/cil"))
    return min(found, default=None)
