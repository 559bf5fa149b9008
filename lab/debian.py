"""What comes from Debian: the hosts' image, their apt source, and programs to repack."""

from __future__ import annotations

import hashlib
import re
import shutil
from email.utils import formatdate
from pathlib import Path

from .cache import slow
from .system import LabError, remove_tree, run, write

SUITE = "trixie"
OLD_SUITE = "bookworm"
INSTALLED = ("systemd", "systemd-sysv", "openssh-server", "sudo", "python3")
IN_VM = (
    *("linux-image-cloud-amd64", "initramfs-tools", "udev", "dbus"),
    *("selinux-policy-default", "policycoreutils"),
    # A server has these, and they take minutes to install under emulation.
    *("ca-certificates", "iproute2", "iptables", "procps", "python3-cryptography"),
)
EMULATOR = ("qemu-system-x86",)
INSTALLABLE = (
    "haproxy",
    "iptables",
    "nftables",
    "iproute2",
    "conntrack",
    "kmod",
    "procps",
    "mount",
    "ca-certificates",
    "python3-cryptography",
    "libseccomp2",
    "apparmor",
    "containerd",
    "runc",
    "ufw",
    "firewalld",
    "rclone",
    "age",
    "network-manager",
    "systemd-resolved",
    "curl",
    "wireguard-tools",
    "wireguard-go",
    "tcpdump",
    "ipset",
    "keepalived",
)
# Only in the usual containers: Debian 12 lacks some of them.
OTHER_SOFTWARE = ("docker.io", "docker-cli", "crun", "dnf", "zypper", "rpm", "createrepo-c", "prometheus")
PROGRAMS = (
    "busybox-static",
    "docker-registry",
    "etcd-server",
    "etcd-client",
    "containerd",
    "runc",
    "containernetworking-plugins",
    "tinyproxy-bin",
)

_CHEAP_DPKG = """\
force-unsafe-io
path-exclude=/usr/share/doc/*
path-exclude=/usr/share/info/*
path-exclude=/usr/share/locale/*
path-exclude=/usr/share/man/*
"""

# The key is made for this one signature, and only its public half is kept.
_SIGN = """\
cd "$1"
export GNUPGHOME="$(mktemp -d)"
gpg --batch --passphrase '' --quick-generate-key 'Slipway lab' ed25519 sign never
gpg --batch --clearsign --output InRelease Release
gpg --batch --armor --export --output key.asc
rm -rf "$GNUPGHOME"
"""


def bootstrap(suite: str, target: Path) -> None:
    slow("debootstrap", "--variant=minbase", "--force-check-gpg", suite, target)
    for package in target.glob("var/cache/apt/archives/*.deb"):
        package.unlink()


def _inside(root: Path, *argv: str) -> None:
    environment = ["DEBIAN_FRONTEND=noninteractive", "LC_ALL=C.UTF-8", "PATH=/usr/sbin:/usr/bin", "TMPDIR=/tmp"]
    slow("chroot", root, "/usr/bin/env", *environment, *argv)


def _apt(root: Path, *arguments: str) -> None:
    options = ["-o", "Acquire::Retries=3", "-o", "Acquire::Languages=none", "-o", "APT::Sandbox::User=root"]
    _inside(root, "env", "--chdir=/var/cache/apt/archives", "apt-get", "-y", *options, *arguments)


def _working_copy(tree: Path, root: Path) -> None:
    """Copies a tree and readies its apt, on the mirror that debootstrap chose."""
    run("cp", "-a", f"{tree}/.", root)
    for name in ("etc/resolv.conf", "etc/hosts"):
        (root / name).unlink(missing_ok=True)
        shutil.copyfile(f"/{name}", root / name)
    _apt(root, "update", "--error-on=any")


def _install(root: Path, packages: tuple[str, ...]) -> None:
    no_services = root / "usr/sbin/policy-rc.d"
    write(no_services, "#!/bin/sh\nexit 101\n", 0o755)
    _apt(root, "install", "--no-install-recommends", *packages)
    no_services.unlink()
    _inside(root, "sh", "-c", "apt-get clean && find /var/lib/apt/lists -type f -delete")


def build_image(base: Path, target: Path) -> None:
    _working_copy(base, target)
    write(target / "etc/dpkg/dpkg.cfg.d/lab", _CHEAP_DPKG)
    _install(target, INSTALLED)
    # sshd without PAM refuses a locked account; `*` matches no password but is no lock.
    _inside(target, "useradd", "-m", "--home-dir", "/srv/deploy", "--shell", "/bin/bash", "--password", "*", "deploy")
    _inside(target, "sh", "-c", "python3 -m compileall -q /usr/lib/python3.*")
    for name in ("doc", "info", "locale", "man"):
        for path in (target / "usr/share" / name).glob("*"):
            remove_tree(path)
    (target / "var/lib/systemd/random-seed").unlink(missing_ok=True)


def build_vm_image(image: Path, target: Path) -> None:
    """The hosts' image with a kernel, and with SELinux's policy for when that kernel is told to use it."""
    _working_copy(image, target)
    write(target / "etc/initramfs-tools/conf.d/lab", "MODULES=list\nRESUME=none\nCOMPRESS=gzip\n")
    write(target / "usr/share/initramfs-tools/modules.d/lab", "virtio_pci\nvirtio_blk\next4\n")
    _install(target, IN_VM)
    _inside(target, "systemctl", "enable", "systemd-networkd.service")


def build_emulator(base: Path, target: Path) -> None:
    """Not the machine's own qemu: with 7.2, a guest can panic when one processor patches code that the other runs."""
    _working_copy(base, target)
    write(target / "etc/dpkg/dpkg.cfg.d/lab", _CHEAP_DPKG)
    _install(target, EMULATOR)


def build_signed_apt_source(image: Path, target: Path) -> None:
    build_apt_source(image, INSTALLABLE, target)
    slow("sh", "-ec", _SIGN, "sh", target)


def build_apt_source(image: Path, packages: tuple[str, ...], target: Path) -> None:
    """A flat repository of the packages and of all they need that the image lacks."""
    root = target / "root"
    _working_copy(image, root)
    _apt(root, "install", "--download-only", "--reinstall", "--no-install-recommends", *packages)
    stanzas = []
    for downloaded in sorted(root.glob("var/cache/apt/archives/*.deb")):
        package = downloaded.rename(target / re.sub(r"_\d+%3a", "_", downloaded.name))
        content = package.read_bytes()
        stanzas.append(
            f"{run('dpkg-deb', '--field', package).rstrip()}\n"
            f"Filename: ./{package.name}\nSize: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}\n"
        )
    remove_tree(root)
    index = "\n".join(stanzas).encode()
    (target / "Packages").write_bytes(index)
    digest = hashlib.sha256(index).hexdigest()
    write(target / "Release", f"Date: {formatdate(usegmt=True)}\nSHA256:\n {digest} {len(index)} Packages\n")


def unpack_programs(base: Path, packages: tuple[str, ...], target: Path) -> None:
    """Unpacks packages into one tree, with each package's upstream version in `<package>.version`."""
    root = target / "root"
    _working_copy(base, root)
    _apt(root, "download", *packages)
    for package in root.glob("var/cache/apt/archives/*.deb"):
        run("dpkg-deb", "--extract", package, target)
        version = re.search(r"\d+\.\d+\.\d+", run("dpkg-deb", "--field", package, "Version"))
        if version is None:
            raise LabError(f"{package.name} has no version of the form 1.2.3.")
        write(target / f"{package.name.partition('_')[0]}.version", version[0])
    remove_tree(root)
