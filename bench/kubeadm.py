"""What kubeadm needs of the lab beyond what Slipway does: itself on the mirror, and kube-proxy as an image."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

from lab.layout import CACHE, FILES, KUBECONFIG, MIRROR, REGISTRY, Builds, Host
from lab.releases import kubernetes_directory
from lab.system import LabError, run, write

from .hosts import on

# iptables, and the libraries that it needs beyond libc.
_PACKAGES = ("iptables", "libxtables12", "libmnl0", "libnftnl11", "libnetfilter-conntrack3", "libnfnetlink0")
_LIBRARIES = "usr/lib/x86_64-linux-gnu"


def supply(version: str = "") -> str:
    """Returns the argument that tells the baseline's playbooks of the lab."""
    variables = {
        "kubeadm_url": publish(version or Builds.required().versions()["kubernetes"]),
        "registry_url": f"http://{REGISTRY}",
        "cgroup_v2": os.path.exists("/sys/fs/cgroup/cgroup.controllers"),
    }
    return f"--extra-vars={json.dumps(variables)}"


def publish(version: str) -> str:
    """Returns kubeadm's URL."""
    [kubelet, *_] = CACHE.glob(f"*/{kubernetes_directory(Path(), version)}/kubelet")
    _publish_kubeadm(kubelet)
    _push_kube_proxy(Builds.required(), kubelet.with_name("kube-proxy"), version)
    return f"{MIRROR}/files/kubeadm"


def export_kubeconfig(server: str) -> None:
    text = on(server, "cat /etc/kubernetes/admin.conf")
    write(KUBECONFIG, text.replace("127.0.0.1:6444", f"{Host(server).address}:6443"), 0o600)


def _publish_kubeadm(kubelet: Path) -> None:
    """The mirror's kubelet is a hard link into the package that has kubeadm too."""
    built = [path.with_name("kubeadm") for path in CACHE.glob("conda-*/bin/kubelet") if path.samefile(kubelet)]
    if not built:
        raise LabError(f"{CACHE} has no kubeadm of the mirror's version. Delete it while the lab is down.")
    write(FILES / "kubeadm.sha256", hashlib.sha256(built[0].read_bytes()).hexdigest())
    shutil.copyfile(built[0], FILES / "kubeadm")


def _push_kube_proxy(builds: Builds, binary: Path, version: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        for name in _PACKAGES:
            run("dpkg-deb", "--extract", next(Path(builds.apt).glob(f"{name}_*.deb")), root)
        shutil.rmtree(root / "usr/share")
        for directory in ("lib64", "usr/local/bin"):
            (root / directory).mkdir(parents=True)
        shutil.copy(Path(builds.image, _LIBRARIES, "ld-linux-x86-64.so.2"), root / "lib64")
        for name in ("libc.so.6", "libm.so.6"):
            shutil.copy(Path(builds.image, _LIBRARIES, name), root / _LIBRARIES)
        shutil.copy(binary, root / "usr/local/bin")
        for program in ("iptables", "ip6tables"):
            for suffix in ("", "-save", "-restore"):
                (root / f"usr/local/bin/{program}{suffix}").symlink_to("/usr/sbin/xtables-nft-multi")
        layer, tag = Path(scratch, "layer.tar"), f"{REGISTRY}/kube-proxy:v{version}"
        run("tar", "--create", "--file", layer, "--directory", root, "lib64", "usr")
        base = f"{REGISTRY}/library/busybox:latest"
        run("crane", "append", "--insecure", f"--base={base}", f"--new_layer={layer}", f"--new_tag={tag}")
