"""An AppArmor profile for kernels on which containerd's own keeps a pod's processes from signalling each other.

From Linux 6.17 a container's label can be stacked with `unconfined`, and containerd's rules name only the plain label.
containerd keeps a profile of its name that is already loaded. This one denies the same paths as its own.
"""

from __future__ import annotations

NAME = "cri-containerd.apparmor.d"
FIRST_KERNEL = (6, 17)
_OWN_LABELS = (NAME, f"{NAME}//&unconfined")
_RUNTIMES = ("unconfined", "runc", "crun")
_HIDDEN = (
    "/proc/kcore",
    "/proc/sysrq-trigger",
    "/sys/devices/virtual/powercap/**",
    "/sys/firmware/**",
    "/sys/kernel/security/**",
)


def _all_but(name: str) -> str:
    """A pattern for the names that differ from `name` within its length. AppArmor has no negation."""
    return "{" + ",".join(f"{name[:place]}[^{letter}/]" for place, letter in enumerate(name)) + "}*"


# Pods write only to their processes' files, to the settings of shared memory and to their cgroups.
_READ_ONLY = (
    "/proc/*",
    "/proc/{[^1-9s/],s[^y/],sy[^s/],sys[^/]}*/**",
    f"/proc/sys/{_all_but('kernel')}{{,/**}}",
    f"/proc/sys/kernel/{_all_but('shm')}{{,/**}}",
)
_NOT_WRITTEN_OR_RUN = (f"/sys/{_all_but('fs')}/**", f"/sys/fs/{_all_but('cgroup')}/**")


def profile() -> str:
    rules = [
        *("capability", "file", "network", "umount", "deny mount"),
        *(f"signal receive peer={label}" for label in _RUNTIMES),
        *(f'{kind} peer="{label}"' for kind in ("signal", "ptrace") for label in _OWN_LABELS),
        *(f"deny {path} w" for path in _READ_ONLY),
        *(f"deny {path} klwx" for path in _NOT_WRITTEN_OR_RUN),
        *(f"deny {path} klrwx" for path in _HIDDEN),
    ]
    head = f"abi <abi/3.0>,\ninclude <tunables/global>\n\nprofile {NAME} flags=(attach_disconnected,mediate_deleted)"
    return f"{head} {{\n  include <abstractions/base>\n" + "".join(f"  {rule},\n" for rule in rules) + "}\n"
