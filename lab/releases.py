"""Repacks programs under the paths, layouts and checksum files of their official releases."""

from __future__ import annotations

import hashlib
import json
import os
import tarfile
from pathlib import Path

from .system import write

KUBERNETES = "1.34.3"
HELM = "4.2.0"
TRAEFIK = "3.7.1"
_BINARIES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl")
_PACKAGES = {"etcd": "etcd-server", "containerd": "containerd", "runc": "runc", "cni": "containernetworking-plugins"}


def kubernetes_directory(releases: Path, version: str = KUBERNETES) -> Path:
    return releases / f"dl.k8s.io/release/v{version}/bin/linux/amd64"


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _checksum_line(path: Path) -> str:
    return f"{_digest(path)}  {path.name}\n"


def _pack(archive: Path, directory: str, files: list[Path]) -> None:
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
        tar.add(files[0].parent, directory, recursive=False)
        for file in files:
            tar.add(file, f"{directory}/{file.name}")


def _github(target: Path, repository: str, version: str) -> Path:
    return target / f"github.com/{repository}/releases/download/v{version}"


def kubernetes(target: Path, version: str, binaries: Path, kubelet: Path | None = None) -> None:
    directory = kubernetes_directory(target, version)
    for name in _BINARIES:
        source = kubelet if kubelet and name == "kubelet" else binaries / name
        write(directory / f"{name}.sha256", _digest(source))
        os.link(source, directory / name)


def etcd(target: Path, version: str, programs: Path) -> None:
    top = f"etcd-v{version}-linux-amd64"
    archive = _github(target, "etcd-io/etcd", version) / f"{top}.tar.gz"
    _pack(archive, top, [programs / "usr/bin" / name for name in ("etcd", "etcdctl", "etcdutl")])
    write(archive.with_name("SHA256SUMS"), _checksum_line(archive))


def containerd(target: Path, version: str, programs: Path) -> None:
    archive = _github(target, "containerd/containerd", version) / f"containerd-{version}-linux-amd64.tar.gz"
    _pack(archive, "bin", [programs / "usr/bin" / name for name in ("containerd", "containerd-shim-runc-v2", "ctr")])
    write(Path(f"{archive}.sha256sum"), _checksum_line(archive))


def runc(target: Path, version: str, binary: Path) -> None:
    served = _github(target, "opencontainers/runc", version) / "runc.amd64"
    served.parent.mkdir(parents=True)
    os.link(binary, served)
    write(
        served.with_name("runc.sha256sum"),
        f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{_checksum_line(served)}"
        "-----BEGIN PGP SIGNATURE-----\n\nunsigned\n-----END PGP SIGNATURE-----\n",
    )


def cni(target: Path, version: str, plugins: list[Path]) -> None:
    archive = _github(target, "containernetworking/plugins", version) / f"cni-plugins-linux-amd64-v{version}.tgz"
    _pack(archive, ".", sorted(plugins))
    write(Path(f"{archive}.sha256"), _checksum_line(archive))


def _helm(target: Path, binary: Path) -> None:
    archive = target / f"get.helm.sh/helm-v{HELM}-linux-amd64.tar.gz"
    _pack(archive, "linux-amd64", [binary])
    write(Path(f"{archive}.sha256sum"), _checksum_line(archive))


def record(target: Path, versions: dict[str, str]) -> None:
    write(target / "versions.json", json.dumps(versions))


def build(conda: Path, clients: Path, programs: Path, target: Path) -> None:
    versions = {name: (programs / f"{package}.version").read_text() for name, package in _PACKAGES.items()}
    record(target, {"kubernetes": KUBERNETES, **versions})
    kubernetes(target, KUBERNETES, conda / "bin")
    etcd(target, versions["etcd"], programs)
    containerd(target, versions["containerd"], programs)
    runc(target, versions["runc"], programs / "usr/sbin/runc")
    cni(target, versions["cni"], list((programs / "usr/lib/cni").iterdir()))
    _helm(target, clients / "bin/helm")
