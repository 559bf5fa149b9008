"""A fresh host's disk: what it has on top of its image."""

from __future__ import annotations

import uuid
from pathlib import Path

from . import kinds, ssh, vm
from .layout import DEBIAN_12, GATEWAY, VM, Host
from .system import run, write

# An overlay cannot hold another overlay's layers.
REAL_DIRECTORIES = ("var/lib", "srv")
INIT = "usr/local/sbin/lab-init"
_UNITS = "etc/systemd/system"

_MASKED = ("apt-daily.timer", "apt-daily-upgrade.timer", "dpkg-db-backup.timer", "fstrim.timer", "getty.target")
_MASKED_IN_CONTAINERS = (
    "console-getty.service",
    "proc-sys-fs-binfmt_misc.automount",
    "sys-kernel-config.mount",
    "sys-kernel-debug.mount",
    "sys-kernel-tracing.mount",
    "systemd-binfmt.service",
    "systemd-modules-load.service",
    "systemd-pstore.service",
    "systemd-sysctl.service",
    "systemd-udevd.service",
)

_SSHD = """\
HostKey /etc/ssh/ssh_host_ed25519_key
AuthorizedKeysFile /etc/ssh/lab_authorized_keys .ssh/authorized_keys
PasswordAuthentication no
UsePAM no
MaxStartups 100
MaxSessions 100
"""
# Unknown to Debian 12's sshd, which has no penalties.
_NO_PENALTIES = "PerSourcePenalties no\n"

_VM_NETWORK = """\
[Match]
Name=eth0

[Network]
Address={host.address}/24
Gateway={gateway}
Address=2001:db8::{host.number}/64
Gateway=2001:db8::1
"""

_NETWORK_SYSCTL = """\
[Unit]
Description=Apply the kernel variables that belong to this host
DefaultDependencies=no
Before=sysinit.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/lib/systemd/systemd-sysctl --prefix=/net \\
    --prefix=/vm/overcommit_memory --prefix=/kernel/panic --prefix=/kernel/panic_on_oops
"""

# In a container systemd just exits, whatever was asked. This tells the supervisor what it was.
_SHUTDOWN_HOOK = '#!/bin/sh\necho "$1" >/dev/lab-power\n'


def create(host: Host) -> None:
    root = host.disk / "upper"
    files = {
        "etc/hostname": f"{host.name}\n",
        "etc/hosts": f"127.0.0.1 localhost\n127.0.1.1 {host.name}\n::1 localhost ip6-localhost ip6-loopback\n",
        "etc/resolv.conf": f"nameserver {GATEWAY}\n",
        "etc/machine-id": f"{uuid.uuid4().hex}\n",
        "etc/ssh/lab_authorized_keys": ssh.public_key(),
        "etc/ssh/sshd_config.d/lab.conf": _SSHD + ("" if host.kind == DEBIAN_12 else _NO_PENALTIES),
        **kinds.apt_files(host),
    }
    for name, content in files.items():
        write(root / name, content)
    write(root / "etc/sudoers.d/deploy", "deploy ALL=(ALL:ALL) NOPASSWD: ALL\n", 0o440)
    _mask(root, _MASKED)
    (_finish_vm if host.kind == VM else _finish_container)(host, root)


def _mask(root: Path, units: tuple[str, ...]) -> None:
    (root / _UNITS).mkdir(parents=True, exist_ok=True)
    for unit in units:
        (root / _UNITS / unit).symlink_to("/dev/null")


def _finish_vm(host: Host, root: Path) -> None:
    write(root / "etc/systemd/network/lab.network", _VM_NETWORK.format(host=host, gateway=GATEWAY))
    vm.pack_disk(host, root)


def _finish_container(host: Host, root: Path) -> None:
    for name in REAL_DIRECTORIES:
        (host.disk / name).parent.mkdir(parents=True, exist_ok=True)
        run("cp", "-a", kinds.image(host) / name, host.disk / name)
    write(root / "etc/systemd/journald.conf.d/lab.conf", "[Journal]\nReadKMsg=no\nAudit=\nSystemMaxUse=200M\n")
    write(root / "usr/lib/systemd/system-shutdown/lab", _SHUTDOWN_HOOK, 0o755)
    write(root / INIT, Path(__file__).with_name("host-init").read_text(), 0o755)
    _mask(root, _MASKED_IN_CONTAINERS)
    write(root / _UNITS / "lab-sysctl.service", _NETWORK_SYSCTL)
    (root / _UNITS / "sysinit.target.wants").mkdir()
    (root / _UNITS / "sysinit.target.wants/lab-sysctl.service").symlink_to("../lab-sysctl.service")
