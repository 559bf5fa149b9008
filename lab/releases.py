"""Repacks programs under the paths, layouts and checksum files of their official releases."""

from __future__ import annotations

import hashlib
import json
import os
import tarfile
from pathlib import Path

from .system import write

KUBERNETES = "1.34.3"
_BINARIES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl")
_PACKAGES = {"etcd": "etcd-server", "containerd": "containerd", "runc": "runc", "cni": "containernetworking-plugins"}


def kubernetes_directory(releases: Path) -> Path:
    return releases / f"dl.k8s.io/release/v{KUBERNETES}/bin/linux/amd64"


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _checksum_line(path: Path) -> str:
    return f"{_digest(path)}  {path.name}\n"


def _pack(archive: Path, directory: str, files: list[Path]) -> Path:
    with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
        tar.add(files[0].parent, directory, recursive=False)
        for file in files:
            tar.add(file, f"{directory}/{file.name}")
    return archive


def build(conda: Path, programs: Path, target: Path) -> None:
    versions = {name: (programs / f"{package}.version").read_text() for name, package in _PACKAGES.items()}
    write(target / "versions.json", json.dumps({"kubernetes": KUBERNETES, **versions}))

    def release(repository: str, name: str) -> Path:
        directory = target / f"github.com/{repository}/releases/download/v{versions[name]}"
        directory.mkdir(parents=True)
        return directory

    def binaries(*names: str) -> list[Path]:
        return [programs / "usr/bin" / name for name in names]

    directory = kubernetes_directory(target)
    for name in _BINARIES:
        write(directory / f"{name}.sha256", _digest(conda / "bin" / name))
        os.link(conda / "bin" / name, directory / name)

    top = f"etcd-v{versions['etcd']}-linux-amd64"
    archive = _pack(release("etcd-io/etcd", "etcd") / f"{top}.tar.gz", top, binaries("etcd", "etcdctl", "etcdutl"))
    write(archive.with_name("SHA256SUMS"), _checksum_line(archive))

    archive = release("containerd/containerd", "containerd") / f"containerd-{versions['containerd']}-linux-amd64.tar.gz"
    _pack(archive, "bin", binaries("containerd", "containerd-shim-runc-v2", "ctr"))
    write(Path(f"{archive}.sha256sum"), _checksum_line(archive))

    runc = release("opencontainers/runc", "runc") / "runc.amd64"
    os.link(programs / "usr/sbin/runc", runc)
    write(
        runc.with_name("runc.sha256sum"),
        f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{_checksum_line(runc)}"
        "-----BEGIN PGP SIGNATURE-----\n\nunsigned\n-----END PGP SIGNATURE-----\n",
    )

    archive = release("containernetworking/plugins", "cni") / f"cni-plugins-linux-amd64-v{versions['cni']}.tgz"
    _pack(archive, ".", sorted((programs / "usr/lib/cni").iterdir()))
    write(Path(f"{archive}.sha256"), _checksum_line(archive))
