"""What differs between the families of distributions."""

from __future__ import annotations

import platform
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._base import files
from .._base.process import which

OS_RELEASE = "/etc/os-release"


@dataclass(frozen=True)
class Family:
    # Words in ID or ID_LIKE of os-release.
    ids: Sequence[str]
    manager: str
    install: Sequence[str]
    # Where a site's CAs go, and the command that builds the trust store from them.
    anchors: str
    update_trust: Sequence[str]
    # The package for each need. A need that it has no package for is left out.
    packages: Mapping[str, str]


# `{python}` is the version of the host's Python without its dot, and `{kernel}` that of its running kernel.
# The packages are those of apt-get, dnf and zypper.
_PACKAGES = {
    "haproxy": ("haproxy", "haproxy", "haproxy"),
    "iptables": ("iptables", "iptables-nft", "iptables"),
    "nft": ("nftables", "nftables", "nftables"),
    "wg": ("wireguard-tools", "wireguard-tools", "wireguard-tools"),
    "wireguard-go": ("wireguard-go", "", ""),
    "ipset": ("ipset", "ipset", "ipset"),
    "ip": ("iproute2", "iproute", "iproute2"),
    "conntrack": ("conntrack", "conntrack-tools", "conntrack-tools"),
    "modprobe": ("kmod", "kmod", "kmod"),
    "mount": ("mount", "util-linux", "util-linux"),
    "apparmor_parser": ("apparmor", "apparmor-parser", "apparmor-parser"),
    "semodule": ("policycoreutils", "policycoreutils", "policycoreutils"),
    "container_policy": ("selinux-policy-default", "container-selinux", "container-selinux"),
    "libseccomp": ("libseccomp2", "libseccomp", "libseccomp2"),
    "cryptography": ("python3-cryptography", "python3-cryptography", "python{python}-cryptography"),
    "certificates": ("ca-certificates", "ca-certificates", "ca-certificates-mozilla"),
    "openssl": ("openssl", "openssl", "openssl"),
    "keepalived": ("keepalived", "keepalived", "keepalived"),
    "rclone": ("rclone", "rclone", "rclone"),
    "kernel_modules": ("", "kernel{flavour}-modules-extra-{kernel}", ""),
}


def _column(index: int) -> dict[str, str]:
    return {need: names[index] for need, names in _PACKAGES.items() if names[index]}


DEBIAN = Family(
    ids=("debian", "ubuntu", "raspbian"),
    manager="apt-get",
    install=("install", "--no-install-recommends"),
    anchors="/usr/local/share/ca-certificates",
    update_trust=("update-ca-certificates", "--fresh"),
    packages=_column(0),
)
RED_HAT = Family(
    ids=("fedora", "rhel", "centos"),
    manager="dnf",
    install=("install", "--assumeyes", "--setopt=install_weak_deps=False"),
    anchors="/etc/pki/ca-trust/source/anchors",
    update_trust=("update-ca-trust", "extract"),
    packages=_column(1),
)
SUSE = Family(
    ids=("suse", "opensuse", "sles"),
    manager="zypper",
    install=("--non-interactive", "install", "--no-recommends"),
    anchors="/etc/pki/trust/anchors",
    update_trust=("update-ca-certificates",),
    packages=_column(2),
)
FAMILIES = (DEBIAN, RED_HAT, SUSE)
TRUST_STORES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    # Fedora 44 has only this one.
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
)


def family() -> Family | None:
    """By its package manager. A host may have another family's too, as Fedora can have apt."""
    lines = re.findall(r"^ID(?:_LIKE)?=(.*)", files.read_text(OS_RELEASE) or "", re.MULTILINE)
    ids = set(re.findall("[a-z]+", " ".join(lines)))
    usable = [each for each in FAMILIES if which(each.manager)]
    return max(usable, key=lambda each: bool(ids.intersection(each.ids)), default=None)


def package_name(pattern: str) -> str:
    """Without the kernel's version, dnf would fetch the modules of another kernel."""
    kernel, __, variant = platform.release().partition("+")
    flavour = "-uek" if "uek" in kernel else f"-{variant}" if variant else ""
    return pattern.format(python="".join(map(str, sys.version_info[:2])), kernel=kernel, flavour=flavour)
