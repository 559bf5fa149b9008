"""A host as runc sees it."""

from __future__ import annotations

import json
import os
import signal
from contextlib import suppress
from pathlib import Path

from . import disk
from .layout import STATE, Host
from .system import LabError, remove_tree, succeeds, wait_until

RUNC = ("runc", "--root", str(STATE / "runc"))
_CGROUP_PREFIX = "slipway-lab-"

# In the kernel's order.
_CAPABILITIES = """
    CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE NET_BIND_SERVICE
    NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE SYS_PACCT SYS_ADMIN
    SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL SETFCAP MAC_OVERRIDE
    MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE
"""
# These act on the whole machine.
_DROPPED = "SYS_MODULE SYS_BOOT SYS_TIME SYS_RESOURCE SYS_RAWIO MAC_OVERRIDE MAC_ADMIN SYSLOG AUDIT_CONTROL AUDIT_READ"


def power_file(host: Host) -> Path:
    """After a shutdown, holds what was asked for: `reboot`, `poweroff` or `halt`."""
    return host.directory / "power"


def init_pid_file(host: Host) -> Path:
    return host.directory / "init.pid"


def _capabilities() -> list[str]:
    held = int(Path("/proc/self/status").read_text().partition("CapBnd:")[2].split()[0], 16)
    names = (name for bit, name in enumerate(_CAPABILITIES.split()) if held >> bit & 1)
    return [f"CAP_{name}" for name in names if name not in _DROPPED.split()]


def _mount(destination: str, kind: str, options: str, source: Path | None = None) -> dict[str, object]:
    return {"destination": destination, "type": kind, "source": str(source or kind), "options": options.split(",")}


def write_bundle(host: Host) -> None:
    config = {
        "ociVersion": "1.0.2",
        "hostname": host.name,
        "root": {"path": "root"},
        "process": {
            "args": [f"/{disk.INIT}"],
            "env": ["PATH=/usr/sbin:/usr/bin"],
            "cwd": "/",
            "user": {"uid": 0, "gid": 0},
            "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), _capabilities()),
        },
        "mounts": [
            _mount("/proc", "proc", "nosuid,noexec,nodev"),
            _mount("/dev", "tmpfs", "nosuid,mode=755"),
            _mount("/dev/pts", "devpts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620,gid=5"),
            _mount("/dev/shm", "tmpfs", "nosuid,nodev,mode=1777"),
            _mount("/run", "tmpfs", "nosuid,nodev,mode=755"),
            _mount("/tmp", "tmpfs", "nosuid,nodev,mode=1777"),
            _mount("/sys", "sysfs", "nosuid,noexec,nodev,ro"),
            _mount("/sys/fs/cgroup", "cgroup", "nosuid,noexec,nodev,rw"),
            # Under /dev, where systemd unmounts nothing on its way down.
            _mount("/dev/lab-power", "bind", "bind", power_file(host)),
            *(_mount(f"/{name}", "bind", "bind", host.disk / name) for name in disk.REAL_DIRECTORIES),
        ],
        "linux": {
            "namespaces": [{"type": kind} for kind in ("pid", "ipc", "uts", "mount", "cgroup", "network")],
            # Relative, so that the host stays under the limits of whoever started it.
            "cgroupsPath": f"{_CGROUP_PREFIX}{host.name}",
            # A privileged pod asks for every device, and gets no more than its host has.
            "resources": {"devices": [{"allow": True, "access": "rwm"}]},
            "readonlyPaths": ["/proc/sysrq-trigger", "/proc/irq", "/proc/bus"],
        },
    }
    (host.directory / "config.json").write_text(json.dumps(config))


def delete(host: Host) -> None:
    """Ends the host's processes and removes its cgroups."""
    if not succeeds(*RUNC, "delete", "--force", host.name):
        remove_cgroups(host.name)
        remove_tree(STATE / "runc" / host.name)


def remove_cgroups(name: str = "") -> None:
    """Clears what runc has no record of after a crash: one host's cgroups, or every host's."""

    def cleared() -> bool:
        tops = list(Path("/sys/fs/cgroup").rglob(f"{_CGROUP_PREFIX}{name or '*'}"))
        for top in tops:
            for directory, _, _ in os.walk(top, topdown=False):
                with suppress(OSError):
                    for pid in filter(None, map(int, Path(directory, "cgroup.procs").read_text().split())):
                        os.kill(pid, signal.SIGKILL)
                    # A frozen process does not die until it is thawed.
                    if Path(directory, "freezer.state").exists():
                        Path(directory, "freezer.state").write_text("THAWED")
                    os.rmdir(directory)
        return not tops

    if not wait_until(cleared, 30):
        raise LabError(f"Some cgroups named {_CGROUP_PREFIX}{name}* are still busy. Run `lab/lab down` again.")
