"""Builds one-layer images straight into the registry's storage."""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import struct
import tarfile
from pathlib import Path

from .releases import KUBERNETES, TRAEFIK
from .system import run, write

# Raise it when an image changes or is added, so that caches build them again.
REVISION = 2

_Entry = tuple[tarfile.TarInfo, bytes]
_MANIFEST = "application/vnd.oci.image.manifest.v1+json"

# cap_net_bind_service=+ep, as on the official CoreDNS binary: it opens port 53 without being root.
_BIND_LOW_PORTS = {"SCHILY.xattr.security.capability": struct.pack("<5I", 0x02000001, 1 << 10, 0, 0, 0).decode()}


def _entry(name: str, kind: bytes = tarfile.REGTYPE, content: bytes = b"", mode: int = 0o755, link: str = "") -> _Entry:
    info = tarfile.TarInfo(name)
    info.type, info.size, info.mode, info.linkname = kind, len(content), mode, link
    return info, content


def _publish(storage: Path, repository: str, tags: list[str], entries: list[_Entry], config: dict[str, object]) -> None:
    links = storage / "docker/registry/v2/repositories" / repository

    def blob(media_type: str, content: bytes, link_in: str = "_layers") -> dict[str, object]:
        digest = hashlib.sha256(content).hexdigest()
        path = storage / "docker/registry/v2/blobs/sha256" / digest[:2] / digest / "data"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        write(links / link_in / "sha256" / digest / "link", f"sha256:{digest}")
        return {"mediaType": media_type, "digest": f"sha256:{digest}", "size": len(content)}

    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", format=tarfile.PAX_FORMAT) as tar:
        for info, content in entries:
            tar.addfile(info, io.BytesIO(content))
    image = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": ["PATH=/usr/local/bin:/usr/bin:/bin"], "WorkingDir": "/", **config},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer.getvalue()).hexdigest()}"]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": _MANIFEST,
        "config": blob("application/vnd.oci.image.config.v1+json", json.dumps(image).encode()),
        "layers": [blob("application/vnd.oci.image.layer.v1.tar+gzip", gzip.compress(layer.getvalue(), 1, mtime=0))],
    }
    digest = blob(_MANIFEST, json.dumps(manifest).encode(), "_manifests/revisions")["digest"]
    for tag in tags:
        write(links / "_manifests/tags" / tag / "current/link", str(digest))


def _program(binary: Path, host_image: Path, *libraries: str) -> list[_Entry]:
    """The program where the official images have it. conda-forge's builds name a loader, though they load nothing."""
    system = host_image / "usr/lib/x86_64-linux-gnu"
    return [
        *(_entry(name, tarfile.DIRTYPE) for name in ("lib", "lib64", "usr", "usr/local", "usr/local/bin")),
        _entry("tmp", tarfile.DIRTYPE, mode=0o1777),
        _entry("lib64/ld-linux-x86-64.so.2", content=(system / "ld-linux-x86-64.so.2").read_bytes()),
        *(_entry(f"lib/{name}", content=(system / name).read_bytes()) for name in libraries),
        _entry(f"usr/local/bin/{binary.name}", content=binary.read_bytes()),
    ]


def kubectl(binary: Path, version: str, host_image: Path, target: Path) -> None:
    _publish(target / "storage", "kubectl", [f"v{version}"], _program(binary, host_image), {"Entrypoint": ["kubectl"]})


def control_plane(binaries: Path, version: str, host_image: Path, target: Path) -> None:
    for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler"):
        _publish(target / "storage", name, [f"v{version}"], _program(binaries / name, host_image), {})


def etcd(programs: Path, version: str, host_image: Path, target: Path) -> None:
    entries = _program(programs / "usr/bin/etcd", host_image, "libc.so.6")
    _publish(target / "storage", "etcd", [f"{version}-0"], entries, {})


def traefik(binary: Path, version: str, host_image: Path, target: Path) -> None:
    entries = _program(binary, host_image)
    _publish(target / "storage", "library/traefik", [f"v{version}"], entries, {"Entrypoint": ["traefik"]})


def build(conda: Path, ingress: Path, programs: Path, host_image: Path, target: Path) -> None:
    """Fills `target` with the storage of the open registry and of the private one."""
    storage = target / "storage"
    busybox = programs / "usr/bin/busybox"
    binary = [_entry("bin", tarfile.DIRTYPE), _entry("bin/busybox", content=busybox.read_bytes())]

    pause: dict[str, object] = {"Entrypoint": ["/bin/busybox", "sleep", str(2**31 - 1)], "User": "65535:65535"}
    _publish(storage, "pause", ["3.10", "3.10.1"], binary, pause)

    applets = sorted(set(run(busybox, "--list").split()) - {"busybox"})
    system = [
        *(_entry(f"bin/{applet}", tarfile.SYMTYPE, link="busybox") for applet in applets),
        *(_entry(name, tarfile.DIRTYPE) for name in ("etc", "home", "root", "var", "var/www")),
        _entry("tmp", tarfile.DIRTYPE, mode=0o1777),
        _entry("etc/passwd", content=b"root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/home:/bin/sh\n", mode=0o644),
        _entry("etc/group", content=b"root:x:0:\nnobody:x:65534:\n", mode=0o644),
    ]
    _publish(storage, "library/busybox", ["latest"], binary + system, {"Cmd": ["sh"]})
    # A layer of its own, so that a host which has the open image must still log in to fetch this one.
    marked = [*binary, *system, _entry("etc/private", content=b"private\n", mode=0o644)]
    _publish(target / "private-storage", "private/busybox", ["latest"], marked, {"Cmd": ["sh"]})

    coredns = _entry("coredns", content=(conda / "bin/coredns").read_bytes())
    coredns[0].pax_headers = _BIND_LOW_PORTS
    _publish(
        storage,
        "coredns/coredns",
        ["v1.12.0", "v1.12.1"],
        [coredns],
        {"Entrypoint": ["/coredns"], "User": "65532:65532"},
    )

    traefik(ingress / "bin/traefik", TRAEFIK, host_image, target)
    kubectl(conda / "bin/kubectl", KUBERNETES, host_image, target)
    control_plane(conda / "bin", KUBERNETES, host_image, target)
    etcd(programs, (programs / "etcd-server.version").read_text(), host_image, target)
