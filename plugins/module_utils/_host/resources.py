"""What decides whether a machine can carry a node: its memory, disks, kernel and word size."""

from __future__ import annotations

import glob
import os
import platform
import struct
import time

from .._base import files, paths
from .._base.process import which
from .._model.host_settings import PACKET_FILTER_MODULES
from .._model.survey import Disk, Resources
from . import boot_line

MODULES = ("overlay", *PACKET_FILTER_MODULES, "vxlan")
MIB = 1 << 20
REBOOT_MARKS = ("/run/reboot-required", "/run/reboot-needed")


def look(data_dir: str) -> Resources:
    return Resources(
        # A 32-bit Raspberry Pi OS runs on a 64-bit kernel, which reports aarch64.
        bits=struct.calcsize("P") * 8,
        memory=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MIB,
        disks={"programs": _disk(paths.PROGRAMS), "data": _disk(data_dir)},
        kernel=platform.release(),
        missing_modules=lacking_modules(),
        wireguard="wireguard" in (_known_modules(f"/lib/modules/{platform.release()}") or ())
        or os.path.isdir("/sys/module/wireguard"),
        wireguard_go=bool(which("wireguard-go")),
        wants_reboot=wants_reboot(),
        memory_cgroup=boot_line.has_memory_cgroup(),
        boot_line=boot_line.file_on_a_pi(),
        booted_with_fix=boot_line.booted_with_fix(),
    )


def _disk(path: str) -> Disk:
    existing = path
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    usage = os.statvfs(existing)
    free, size = (blocks * usage.f_frsize // MIB for blocks in (usage.f_bavail, usage.f_blocks))
    return Disk(path, os.stat(existing).st_dev, free, size)


def lacking_modules() -> list[str]:
    return missing_modules(f"/lib/modules/{platform.release()}", "/sys/module")


def _known_modules(directory: str) -> set[str] | None:
    lists = [files.read_text(f"{directory}/modules.{kind}") for kind in ("dep", "builtin")]
    if None in lists:
        return None
    return {os.path.basename(line.partition(".ko")[0]) for text in lists for line in (text or "").splitlines()}


def missing_modules(directory: str, loaded: str) -> list[str]:
    """A container has no list of its kernel's modules. Then none is known to be missing."""
    known = _known_modules(directory)
    if known is None:
        return []
    return [name for name in MODULES if name not in known and not os.path.isdir(f"{loaded}/{name}")]


def wants_reboot() -> bool:
    """By the files that Debian and SUSE leave, or because a kernel is newer than the boot.

    Red Hat's systems leave no file, so there its C library and systemd count too, as for `needs-restarting`.
    """
    if any(map(os.path.exists, REBOOT_MARKS)):
        return True
    patterns = ("/boot/vmlinuz-*", *(("/usr/lib64/libc.so.6", "/usr/lib/systemd/systemd") if which("dnf") else ()))
    booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    return any(os.lstat(path).st_ctime > booted for pattern in patterns for path in glob.glob(pattern))
