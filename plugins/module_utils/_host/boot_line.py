"""The memory cgroup, which a Raspberry Pi's kernel turns on only if its boot line says so."""

from __future__ import annotations

import os

from .._base import files, systemd
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.paths import BOOT_ID
from .._model.host_settings import MEMORY_CGROUP_WORDS
from .._model.host_steps import ConfirmMemoryCgroup, EnableMemoryCgroup

# Newest layout first: where an older file is still there, it only says that it has moved.
PLACES = ("/boot/firmware/current/cmdline.txt", "/boot/firmware/cmdline.txt", "/boot/cmdline.txt")
MODEL = "/proc/device-tree/model"
BOOTED_WITH = "/proc/cmdline"


def file_on_a_pi() -> str:
    is_pi = (files.read_bytes(MODEL) or b"").startswith(b"Raspberry Pi")
    return next(filter(os.path.isfile, PLACES), "") if is_pi else ""


def booted_with_fix() -> bool:
    return set(MEMORY_CGROUP_WORDS) <= set((files.read_text(BOOTED_WITH) or "").split())


def has_memory_cgroup() -> bool:
    unified = files.read_text("/sys/fs/cgroup/cgroup.controllers")
    return os.path.isdir("/sys/fs/cgroup/memory") if unified is None else "memory" in unified.split()


def fixed(text: bytes) -> bytes:
    """The firmware reads the first line alone, so the words must go there."""
    first, *rest = text.strip().splitlines() or [b""]
    line = first.rstrip().replace(b" cgroup_disable=memory ", b" ").removesuffix(b" cgroup_disable=memory")
    added = [word for word in map(str.encode, MEMORY_CGROUP_WORDS) if word not in line.split()]
    return b"\n".join([b" ".join([line, *added]), *rest, b""])


def fix(spec: EnableMemoryCgroup, check_mode: bool) -> Outcome:
    path, outcome = spec.path, Outcome()
    before = files.read_bytes(path) or b""
    if not before.strip():
        raise SlipwayError(f"{path} is empty. Restore it, and add {' '.join(MEMORY_CGROUP_WORDS)} to its line.")
    if fixed(before) != before:
        _write(f"{path}.before-slipway", before)
        _write(path, fixed(before))
        outcome.change(f"add {' '.join(MEMORY_CGROUP_WORDS)} to {path}")
    outcome.output["boot_id"] = (files.read_text(BOOT_ID) or "").strip()
    systemd.reboot_soon()
    outcome.change("reboot")
    return outcome


def confirm(spec: ConfirmMemoryCgroup, check_mode: bool) -> Outcome:
    if not has_memory_cgroup():
        raise SlipwayError(
            f"The memory cgroup is still off after the reboot. Check that the firmware reads {spec.path}."
        )
    return Outcome()


def _write(path: str, content: bytes) -> None:
    """The boot partition is FAT, which refuses modes and owners."""
    with open(f"{path}.new", "wb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    files.replace(f"{path}.new", path)
