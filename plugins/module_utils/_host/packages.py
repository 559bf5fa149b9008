"""Installs what the host lacks, from its own distribution."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Mapping, Sequence

from .._base import systemd
from .._base.errors import SlipwayError
from .._base.http import in_both_cases
from .._base.process import run, which
from .selinux import installed_module

LIMIT = 900
# What is needed, and the package that has it under apt and under dnf.
PACKAGES = {
    "haproxy": ("haproxy", "haproxy"),
    "iptables": ("iptables", "iptables-nft"),
    "nft": ("nftables", "nftables"),
    "ipset": ("ipset", "ipset"),
    "ip": ("iproute2", "iproute"),
    "conntrack": ("conntrack", "conntrack-tools"),
    "modprobe": ("kmod", "kmod"),
    "mount": ("mount", "util-linux"),
    "apparmor_parser": ("apparmor", "apparmor-parser"),
    "semodule": ("policycoreutils", "policycoreutils"),
    "container_policy": ("selinux-policy-default", "container-selinux"),
    "libseccomp": ("libseccomp2", "libseccomp"),
    "cryptography": ("python3-cryptography", "python3-cryptography"),
    "certificates": ("ca-certificates", "ca-certificates"),
    "rclone": ("rclone", "rclone"),
}
_RCLONE_REMEDY = "RHEL and its rebuilds have rclone only in EPEL. Enable that, or put rclone in /usr/local/bin."
_FILES = {
    "certificates": (
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem",
    ),
    "libseccomp": tuple(
        f"/usr/{directory}/libseccomp.so.2"
        for directory in ("lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu", "lib64", "lib")
    ),
}


def manager() -> str:
    return next((name for name in ("apt-get", "dnf") if which(name)), "")


def locate(need: str) -> str | None:
    if need == "cryptography":
        importlib.invalidate_caches()
        found = importlib.util.find_spec(need)
        return found.origin if found else None
    if need == "container_policy":
        return installed_module("container")
    return next(filter(os.path.exists, _FILES[need]), None) if need in _FILES else which(need)


def missing(needs: Sequence[str]) -> list[str]:
    return [PACKAGES[need][manager() == "dnf"] for need in needs if not locate(need)]


def lacking() -> dict[str, str]:
    """The package for each need that the host does not meet."""
    return {need: name for need in PACKAGES for name in missing([need])}


def install(needs: Sequence[str], env: Mapping[str, str], ca_file: str = "") -> None:
    """`ca_file` is for a host that has no trust store yet."""
    names = missing(needs)
    environment = {**in_both_cases(env), "DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}
    if manager() == "apt-get" and os.listdir("/var/lib/dpkg/updates"):
        # An earlier install was cut off. If one is still running, apt-get waits for it below.
        run(["dpkg", "--configure", "--pending"], env=environment, timeout=LIMIT, check=False)
    if not names:
        return
    if not manager():
        raise SlipwayError(f"This host has neither apt-get nor dnf. Install its packages for: {', '.join(names)}.")
    try:
        if manager() == "dnf":
            run(
                ["dnf", "install", "--assumeyes", "--setopt=install_weak_deps=False", *names],
                env=environment,
                timeout=LIMIT,
            )
        else:
            apt = ["apt-get", "--quiet", "--yes", "-o", "DPkg::Lock::Timeout=300", "-o", "Acquire::Retries=3"]
            apt += ["-o", f"Acquire::https::CaInfo={ca_file}"] if ca_file else []
            with contextlib.suppress(SlipwayError):  # One broken source need not stop the others from serving.
                run([*apt, "update"], env=environment, timeout=LIMIT)
            run([*apt, "install", "--no-install-recommends", *names], env=environment, timeout=LIMIT)
    except SlipwayError as error:
        remedy = _RCLONE_REMEDY if manager() == "dnf" and "rclone" in names else "Check the host's package sources."
        raise SlipwayError(f"Could not install {', '.join(names)}. {remedy} {error}") from None
    if "haproxy" in names:
        # The package starts a haproxy of its own, which nothing uses.
        systemd.dismiss("haproxy.service")
    if "container_policy" in needs and not locate("container_policy"):
        raise SlipwayError(
            "container-selinux is installed, but its policy is not. Run `dnf reinstall container-selinux`."
        )
    if missing(needs):
        raise SlipwayError(
            f"{', '.join(missing(needs))} is installed, but {sys.executable} does not find it. "
            "Set ansible_python_interpreter to the distribution's own Python."
        )
