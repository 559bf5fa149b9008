"""A blank host's disk: an overlay's upper layer, and real directories for what containerd may use."""

from __future__ import annotations

import uuid
from pathlib import Path

from . import ssh
from .layout import GATEWAY, MIRROR, Builds, Host
from .system import run, write

# An overlay cannot hold another overlay's layers.
REAL_DIRECTORIES = ("var/lib", "srv")
INIT = "usr/local/sbin/lab-init"

_MASKED = (
    "apt-daily.timer",
    "apt-daily-upgrade.timer",
    "console-getty.service",
    "dpkg-db-backup.timer",
    "fstrim.timer",
    "getty.target",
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
PerSourcePenalties no
MaxStartups 100
MaxSessions 100
"""

_NETWORK_SYSCTL = """\
[Unit]
Description=Apply the kernel variables that belong to this host
DefaultDependencies=no
Before=sysinit.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/lib/systemd/systemd-sysctl --prefix=/net
"""

# In a container systemd just exits, whatever was asked. This tells the supervisor what it was.
_SHUTDOWN_HOOK = '#!/bin/sh\necho "$1" >/dev/lab-power\n'


def create(host: Host, builds: Builds) -> None:
    for name in REAL_DIRECTORIES:
        (host.disk / name).parent.mkdir(parents=True, exist_ok=True)
        run("cp", "-a", Path(builds.image, name), host.disk / name)

    root = host.disk / "upper"
    files = {
        "etc/hostname": f"{host.name}\n",
        "etc/hosts": f"127.0.0.1 localhost\n127.0.1.1 {host.name}\n::1 localhost ip6-localhost ip6-loopback\n",
        "etc/resolv.conf": f"nameserver {GATEWAY}\n",
        "etc/machine-id": f"{uuid.uuid4().hex}\n",
        "etc/apt/sources.list": f"deb [trusted=yes] {MIRROR}/apt ./\n",
        "etc/ssh/lab_authorized_keys": ssh.public_key(),
        "etc/ssh/sshd_config.d/lab.conf": _SSHD,
        "etc/systemd/journald.conf.d/lab.conf": "[Journal]\nReadKMsg=no\nAudit=\nSystemMaxUse=200M\n",
        "etc/systemd/system/lab-sysctl.service": _NETWORK_SYSCTL,
    }
    for name, content in files.items():
        write(root / name, content)
    write(root / "etc/sudoers.d/deploy", "deploy ALL=(ALL:ALL) NOPASSWD: ALL\n", 0o440)
    write(root / "usr/lib/systemd/system-shutdown/lab", _SHUTDOWN_HOOK, 0o755)
    write(root / INIT, Path(__file__).with_name("host-init").read_text(), 0o755)

    units = root / "etc/systemd/system"
    for unit in _MASKED:
        (units / unit).symlink_to("/dev/null")
    (units / "sysinit.target.wants").mkdir()
    (units / "sysinit.target.wants/lab-sysctl.service").symlink_to("../lab-sysctl.service")
