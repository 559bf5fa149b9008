"""Installs what the machine lacks and builds what the cache lacks."""

from __future__ import annotations

import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from . import debian, images, network, release_sets, releases
from .cache import cached, slow
from .layout import CACHE, DEBIAN_12, VM, Builds
from .system import LabError, locked, python_module, run, say

# Raise one when a recipe changes in a way that its inputs do not show.
_IMAGE_REVISION = 1
_REVISION = 2

_TOOLS = {
    "runc": "runc",
    "debootstrap": "debootstrap",
    "ip": "iproute2",
    "ssh": "openssh-client",
    "curl": "curl",
    "mount": "mount",
    "openssl": "openssl",
    "setpriv": "util-linux",
}
_KIND_TOOLS = {"gpg": "gpg", "gpg-agent": "gpg-agent"}
_VM_TOOLS = {"mke2fs": "e2fsprogs"}
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def _install_tools(tools: dict[str, str]) -> None:
    missing = [package for program, package in tools.items() if not shutil.which(program)]
    if not _KEYRING.exists():
        missing.append("debian-archive-keyring")
    if not missing:
        return
    if not shutil.which("apt-get"):
        raise LabError(f"The lab needs {', '.join(missing)}. Install them and try again.")
    say(f"installing {', '.join(missing)}")
    run("apt-get", "update")
    run("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends", *missing)


@contextmanager
def _building() -> Iterator[None]:
    with locked(CACHE / "lock"), network.uplink():
        yield


def _conda(what: str, *specs: str) -> Path:
    return cached("conda", what, lambda target: slow(*python_module("conda", str(target), *specs)), specs)


def _kubernetes(version: str) -> list[str]:
    return [f"kubernetes-{part}=={version}" for part in ("server", "node", "client")]


def _clients() -> Path:
    return _conda("Helm, crane and skopeo", f"kubernetes-helm=={releases.HELM}", "crane", "skopeo")


def _base(suite: str = debian.SUITE) -> Path:
    return cached("base", f"a minimal Debian {suite}", partial(debian.bootstrap, suite), suite)


def _image(suite: str) -> Path:
    base = _base(suite)
    build = partial(debian.build_image, base)
    return cached("image", f"the hosts' image of {suite}", build, base.name, debian.INSTALLED, _IMAGE_REVISION)


def _programs() -> Path:
    base = _base()
    unpack = partial(debian.unpack_programs, base, debian.PROGRAMS)
    return cached("programs", "etcd, the runtime, the registry and the proxy", unpack, base.name, debian.PROGRAMS)


def standard() -> Builds:
    """What every lab needs."""
    if platform.machine() != "x86_64":
        raise LabError(f"The lab runs on x86_64 only, and this machine is {platform.machine()}.")
    with _building():
        _install_tools(_TOOLS)
        image = _image(debian.SUITE)
        packages = (*debian.INSTALLABLE, *debian.OTHER_SOFTWARE)
        apt = cached("apt", "the apt source", partial(debian.build_apt_source, image, packages), image.name, packages)
        programs = _programs()
        conda = _conda("Kubernetes and CoreDNS", *_kubernetes(releases.KUBERNETES), "coredns")
        clients = _clients()
        inputs = (conda.name, programs.name, clients.name, image.name, _REVISION)
        mirror = cached("releases", "the release files", partial(releases.build, conda, clients, programs), *inputs)
        ingress = _conda("Traefik", f"traefik=={releases.TRAEFIK}")
        build = partial(images.build, conda, ingress, programs, image)
        registry = cached("registry", "the container images", build, *inputs, ingress.name, images.REVISION)
    return Builds(image=str(image), apt=str(apt), releases=str(mirror), registry=str(registry))


def kind(name: str, builds: Builds) -> dict[str, Path]:
    """The image and the apt source of Debian 12, or those and the emulator of a virtual machine."""
    built = {}
    with _building():
        _install_tools({**_KIND_TOOLS, **(_VM_TOOLS if name == VM else {})})
        if name == VM:
            standard = Path(builds.image)
            build = partial(debian.build_vm_image, standard)
            image = cached("vm", "the virtual machines' image", build, standard.name, debian.IN_VM)
            base = _base()
            built["qemu"] = cached("qemu", "qemu", partial(debian.build_emulator, base), base.name, debian.EMULATOR)
        else:
            image = _image(debian.OLD_SUITE)
        build = partial(debian.build_signed_apt_source, image)
        return {
            **built,
            "image": image,
            "apt": cached("apt", f"the apt source of {name}", build, image.name, debian.INSTALLABLE),
        }


def debian_program(name: str) -> Path:
    with _building():
        return _programs() / "usr/bin" / name


def clients() -> Path:
    with _building():
        return _clients()


def seaweedfs() -> Path:
    with _building():
        return _conda("SeaweedFS", "seaweedfs==4.18") / "bin/weed"


def release_set(name: str, builds: Builds) -> Path:
    """The old, new or broken releases, or those for Debian 12."""
    with _building():
        sources = []
        if name == "old":
            sources = [_conda(f"Kubernetes {release_sets.OLD}", *_kubernetes(release_sets.OLD))]
        elif name == "new":
            specs = (f"runc=={release_sets.NEW_RUNC}", f"cni-plugins=={release_sets.NEW_CNI}")
            sources = [_conda("newer runc and CNI plugins", *specs), _programs()]
        elif name == DEBIAN_12:
            base = _base(debian.OLD_SUITE)
            sources = [cached("runc", "Debian 12's runc", partial(debian.unpack_programs, base, ("runc",)), base.name)]
        build = partial(getattr(release_sets, name), builds, *sources)
        inputs = (Path(builds.releases).name, *(path.name for path in sources), images.REVISION)
        return cached(name, f"the {name} releases", build, *inputs)
