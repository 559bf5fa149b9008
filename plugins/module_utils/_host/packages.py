"""Installs what the host lacks, from its own distribution."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Mapping, Sequence

from .._base import systemd
from .._base.errors import SlipwayError
from .._base.http import in_both_cases
from .._base.process import run, which
from .._base.waiting import wait_for
from .._model.host_settings import PACKET_FILTER_MODULES
from . import distributions, resources
from .selinux import installed_module

LIMIT = 900
# How long to wait for another program that is installing packages.
LOCK_SECONDS = 300
# It has installed the packages, and wants a reboot, or has skipped a source.
_ZYPPER_NOTICES = (102, 106)
_RCLONE_REMEDY = "RHEL and its rebuilds have rclone only in EPEL. Enable that, or put rclone in /usr/local/bin."
_FILES = {
    "certificates": distributions.TRUST_STORES,
    "libseccomp": tuple(
        f"/usr/{directory}/libseccomp.so.2"
        for directory in ("lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu", "lib64", "lib")
    ),
}


def manager() -> str:
    family = distributions.family()
    return family.manager if family else ""


def locate(need: str) -> str | None:
    if need == "cryptography":
        importlib.invalidate_caches()
        found = importlib.util.find_spec(need)
        return found.origin if found else None
    if need == "kernel_modules":
        return None if set(resources.lacking_modules()) & set(PACKET_FILTER_MODULES) else "/sys/module"
    if need == "container_policy":
        return installed_module("container")
    return next(filter(os.path.exists, _FILES[need]), None) if need in _FILES else which(need)


def missing(needs: Sequence[str]) -> list[str]:
    return list(lacking(needs).values())


def lacking(needs: Sequence[str] | None = None) -> dict[str, str]:
    """The package for each need that the host does not meet."""
    names = (distributions.family() or distributions.DEBIAN).packages
    return {
        need: distributions.package_name(names[need])
        for need in (names if needs is None else needs)
        if not locate(need)
    }


def install(needs: Sequence[str], env: Mapping[str, str], ca_file: str = "") -> None:
    """`ca_file` is for a host that has no trust store yet."""
    names = missing(needs)
    environment = {**in_both_cases(env), "DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}
    if manager() == "apt-get" and os.listdir("/var/lib/dpkg/updates"):
        # An earlier install was cut off. If one is still running, apt-get waits for it below.
        run(["dpkg", "--configure", "--pending"], env=environment, timeout=LIMIT, check=False)
    if not names:
        return
    family = distributions.family()
    if not family:
        raise SlipwayError(f"This host has no apt-get, dnf or zypper. Install its packages for: {', '.join(names)}.")
    try:
        if family is distributions.DEBIAN:
            _apt([*family.install, *names], environment, ca_file)
        else:
            argv = [family.manager, *family.install, *names]
            done = run(argv, env={**environment, "ZYPP_LOCK_TIMEOUT": str(LOCK_SECONDS)}, timeout=LIMIT, check=False)
            if done.returncode and (family is not distributions.SUSE or done.returncode not in _ZYPPER_NOTICES):
                raise SlipwayError(" ".join((done.stderr or done.stdout).split())[-600:])
    except SlipwayError as error:
        remedy = _RCLONE_REMEDY if manager() == "dnf" and "rclone" in names else "Check the host's package sources."
        raise SlipwayError(f"Could not install {', '.join(names)}. {remedy} {error}") from None
    if "haproxy" in names:
        # The package starts a haproxy of its own, which nothing uses.
        systemd.dismiss("haproxy.service")
    if "container_policy" in needs and not locate("container_policy"):
        raise SlipwayError("container-selinux is installed, but its policy is not. Reinstall that package.")
    if "cryptography" in lacking(needs):
        raise SlipwayError(
            f"{', '.join(missing(['cryptography']))} is installed, but {sys.executable} does not find it. "
            "Set ansible_python_interpreter to the distribution's own Python."
        )
    if missing(needs):
        raise SlipwayError(f"{', '.join(missing(needs))} is installed, but its files are not there. Reinstall it.")


def _apt(words: Sequence[str], environment: Mapping[str, str], ca_file: str) -> None:
    apt = ["apt-get", "--quiet", "--yes", "-o", f"DPkg::Lock::Timeout={LOCK_SECONDS}", "-o", "Acquire::Retries=3"]
    apt += ["-o", f"Acquire::https::CaInfo={ca_file}"] if ca_file else []
    complaints: list[str] = []

    def locked() -> str:
        """`update` does not wait for a lock, and a new host's apt-daily often holds it."""
        said = run([*apt, "update"], env={**environment, "LC_ALL": "C"}, timeout=LIMIT, check=False).stderr
        complaints[:] = [line for line in said.splitlines() if line.startswith(("E: ", "W: Failed"))]
        return next((line[3:] for line in complaints if "Could not get lock" in line), "")

    wait_for("apt's lock", locked, LOCK_SECONDS)
    # One broken source need not stop the others from serving.
    try:
        run([*apt, *words], env=environment, timeout=LIMIT)
    except SlipwayError as error:
        earlier = f" Before that, apt-get update said: {complaints[0]}" if complaints else ""
        raise SlipwayError(f"{error}{earlier}") from None
