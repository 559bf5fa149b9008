"""Releases to upgrade from and to. Each set holds only what the default one lacks."""

from __future__ import annotations

from pathlib import Path

from . import images, releases
from .layout import Builds
from .system import write

OLD = "1.33.4"
BROKEN = "1.34.99"
NEW_RUNC = "1.4.1"
NEW_CNI = "1.3.0"

_FAILING_KUBELET = f"""\
#!/bin/sh
if [ "$1" = --version ]; then
    echo "Kubernetes v{BROKEN}"
    exit 0
fi
echo "This kubelet is broken on purpose." >&2
exit 1
"""


def _next_patch(version: str) -> str:
    minor, _, patch = version.rpartition(".")
    return f"{minor}.{int(patch) + 1}"


def old(builds: Builds, conda: Path, target: Path) -> None:
    releases.record(target, {**builds.versions(), "kubernetes": OLD})
    releases.kubernetes(target, OLD, conda / "bin")
    images.kubectl(conda / "bin/kubectl", OLD, Path(builds.image), target)
    images.control_plane(conda / "bin", OLD, Path(builds.image), target)


def new(builds: Builds, conda: Path, programs: Path, target: Path) -> None:
    default = builds.versions()
    renumbered = {name: _next_patch(default[name]) for name in ("etcd", "containerd")}
    releases.record(target, {**default, **renumbered, "runc": NEW_RUNC, "cni": NEW_CNI})
    releases.etcd(target, renumbered["etcd"], programs)
    images.etcd(programs, renumbered["etcd"], Path(builds.image), target)
    releases.containerd(target, renumbered["containerd"], programs)
    releases.runc(target, NEW_RUNC, conda / "bin/runc")
    releases.cni(target, NEW_CNI, list((conda / "lib/cni").iterdir()))


def broken(builds: Builds, target: Path) -> None:
    releases.record(target, {**builds.versions(), "kubernetes": BROKEN})
    binaries = releases.kubernetes_directory(Path(builds.releases))
    write(target / "kubelet", _FAILING_KUBELET, 0o755)
    releases.kubernetes(target, BROKEN, binaries, kubelet=target / "kubelet")
    images.kubectl(binaries / "kubectl", BROKEN, Path(builds.image), target)
    images.control_plane(binaries, BROKEN, Path(builds.image), target)


def debian12(builds: Builds, programs: Path, target: Path) -> None:
    """Every other runc here needs newer libraries than Debian 12 has."""
    version = (programs / "runc.version").read_text()
    releases.record(target, {**builds.versions(), "runc": version})
    releases.runc(target, version, programs / "usr/sbin/runc")
