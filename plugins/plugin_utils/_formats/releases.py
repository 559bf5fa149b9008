"""Versions, and where their files are."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._base.paths import program
from ...module_utils._base.version_numbers import numbers
from ...module_utils._model.downloads import Download
from ...module_utils._model.survey import Survey
from . import version_table

# For a new cluster.
DEFAULTS = {"kubernetes": "1.36.4", "etcd": "3.5.33", "containerd": "2.3.4", "runc": "1.4.3", "cni": "1.9.1"}
# Those of 0.2.0, which mirrors, checksums and bundles made for it hold.
EARLIER_DEFAULTS = {"kubernetes": "1.34.3", "etcd": "3.5.16", "containerd": "1.7.24", "runc": "1.1.15", "cni": "1.1.1"}
HELM = "4.2.0"
OLDEST = {"kubernetes": min(version_table.KUBERNETES), "etcd": min(version_table.ETCD), "containerd": (1, 7)}
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
DEFAULT_REGISTRY = "registry.k8s.io"

NODE_BINARIES = ("kubelet", "kube-proxy")
SERVER_BINARIES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
CNI_PLUGINS = ("bridge", "host-local", "loopback", "portmap", "bandwidth")
# The glibc that containerd's ordinary build needs, from each release on.
CONTAINERD_GLIBC = {(2, 1): (2, 35), (0, 0): (2, 34)}


def minor(version: str) -> int:
    return (*numbers(version), 0, 0)[1]


def pause_image(version: str, registry: str) -> str:
    return f"{registry or DEFAULT_REGISTRY}/pause:{version_table.kubernetes(version).pause}"


def dns_image(version: str, registry: str) -> str:
    return f"{registry or DEFAULT_REGISTRY}/coredns/coredns:{version_table.kubernetes(version).coredns}"


def _base(mirror: str) -> str:
    return f"{mirror.rstrip('/')}/" if mirror else "https://"


def helm_download(version: str, arch: str, mirror: str) -> Download:
    url = f"{_base(mirror)}get.helm.sh/helm-v{version}-linux-{arch}.tar.gz"
    return Download({"helm": program("helm", version, "helm")}, url, f"{url}.sha256sum")


def crictl_download(kubernetes: str, arch: str, mirror: str) -> Download:
    """The first release for that minor version of Kubernetes."""
    version = f"1.{minor(kubernetes)}.0"
    release = f"{_base(mirror)}github.com/kubernetes-sigs/cri-tools/releases/download/v{version}"
    url = f"{release}/crictl-v{version}-linux-{arch}.tar.gz"
    return Download({"crictl": program("crictl", version, "crictl")}, url, f"{url}.sha256")


def downloads(
    versions: Mapping[str, str],
    survey: Survey,
    mirror: str,
    *,
    server: bool,
    runtime: bool,
    cni_bin: str | None,
    helm: bool = False,
) -> list[Download]:
    arch, base = ARCHITECTURES[survey.architecture], _base(mirror)
    found = [helm_download(versions.get("helm", HELM), arch, mirror)] if helm else []

    def add(url: str, checksum_url: str, files: Mapping[str, str]) -> None:
        found.append(Download(files, url, checksum_url))

    def release(repository: str, package: str) -> str:
        return f"{base}github.com/{repository}/releases/download/v{versions[package]}"

    def programs(package: str, *names: str) -> dict[str, str]:
        return {name: program(package, versions[package], name) for name in names}

    for name in NODE_BINARIES + (SERVER_BINARIES if server else ()):
        url = f"{base}dl.k8s.io/release/v{versions['kubernetes']}/bin/linux/{arch}/{name}"
        add(url, f"{url}.sha256", {"": programs("kubernetes", name)[name]})
    if server:
        directory = release("etcd-io/etcd", "etcd")
        url = f"{directory}/etcd-v{versions['etcd']}-linux-{arch}.tar.gz"
        add(url, f"{directory}/SHA256SUMS", programs("etcd", "etcd", "etcdctl", "etcdutl"))
    if runtime:
        glibc = next(needed for first, needed in CONTAINERD_GLIBC.items() if numbers(versions["containerd"]) >= first)
        build = "containerd" if numbers(survey.glibc) >= glibc else "containerd-static"
        url = f"{release('containerd/containerd', 'containerd')}/{build}-{versions['containerd']}-linux-{arch}.tar.gz"
        add(url, f"{url}.sha256sum", programs("containerd", "containerd", "containerd-shim-runc-v2", "ctr"))
        directory = release("opencontainers/runc", "runc")
        add(f"{directory}/runc.{arch}", f"{directory}/runc.sha256sum", {"": programs("runc", "runc")["runc"]})
    url = f"{release('containernetworking/plugins', 'cni')}/cni-plugins-linux-{arch}-v{versions['cni']}.tgz"
    if cni_bin is not None:
        add(url, f"{url}.sha256", {name: f"{cni_bin}/{name}" for name in CNI_PLUGINS})
    return found
