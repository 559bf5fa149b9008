"""Installs what the machine lacks and builds what the cache lacks."""

from __future__ import annotations

import platform
import shutil
from functools import partial
from pathlib import Path

from . import debian, images, releases
from .cache import cached, slow
from .layout import CACHE, Builds
from .system import LabError, locked, python_module, run, say

# Raise it when a recipe changes in a way that its inputs do not show.
_REVISION = 1

_TOOLS = {
    "runc": "runc",
    "debootstrap": "debootstrap",
    "ip": "iproute2",
    "ssh": "openssh-client",
    "mount": "mount",
    "setpriv": "util-linux",
}
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_CONDA = (*(f"kubernetes-{part}=={releases.KUBERNETES}" for part in ("server", "node", "client")), "coredns")


def _install_tools() -> None:
    missing = [package for program, package in _TOOLS.items() if not shutil.which(program)]
    if not _KEYRING.exists():
        missing.append("debian-archive-keyring")
    if not missing:
        return
    if not shutil.which("apt-get"):
        raise LabError(f"The lab needs {', '.join(missing)}. Install them and try again.")
    say(f"installing {', '.join(missing)}")
    run("apt-get", "update")
    run("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends", *missing)


def _install_conda(target: Path) -> None:
    slow(*python_module("conda", str(target), *_CONDA))


def prepare() -> Builds:
    if platform.machine() != "x86_64":
        raise LabError(f"The lab runs on x86_64 only, and this machine is {platform.machine()}.")
    with locked(CACHE / "lock"):
        _install_tools()
        base = cached("base", "a minimal Debian", debian.bootstrap, debian.SUITE)
        image = cached(
            "image", "the hosts' image", partial(debian.build_image, base), base.name, debian.INSTALLED, _REVISION
        )
        apt = cached("apt", "the apt source", partial(debian.build_apt_source, image), image.name, debian.INSTALLABLE)
        programs = cached(
            "programs",
            "etcd, the runtime and the registry",
            partial(debian.unpack_programs, base),
            base.name,
            debian.PROGRAMS,
        )
        conda = cached("conda", "Kubernetes and CoreDNS", _install_conda, _CONDA)
        inputs = (conda.name, programs.name, _REVISION)
        mirror = cached("releases", "the release files", partial(releases.build, conda, programs), *inputs)
        registry = cached("registry", "the container images", partial(images.build, conda, programs), *inputs)
    return Builds(image=str(image), apt=str(apt), releases=str(mirror), registry=str(registry))
