"""Reads a host that kubeadm has set up. Needs only the standard library, and changes nothing."""

from __future__ import annotations

import base64
import contextlib
import glob
import os
import re
from collections.abc import Iterator
from dataclasses import replace

from .._base import files, paths, systemd
from .._base.args import flag_values, joined
from .._base.errors import SlipwayError
from .._base.host_lock import host_lock
from .._base.outcome import Outcome
from .._base.paths import Layout
from .._cluster import server_survey
from .._etcd.client import parse_members
from .._kube.api import Api, probe
from .._model import stored
from .._model.access import Datastore
from .._model.adoption import (
    ADMIN_CONF,
    COPIED,
    KUBE_PROXY,
    KUBELET_UNIT,
    MANIFESTS,
    KubeadmHost,
    KubeadmServer,
    Progress,
    ReadKubeadm,
    ReadKubeadmServer,
)
from .._model.cluster import Member
from .._model.serialization import dump
from .._pki import pem

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----\n", re.DOTALL)


def host(spec: ReadKubeadm, check_mode: bool) -> Outcome:
    # The takeover of a run that was killed may still be under way.
    with host_lock(reading=True):
        progress = stored.read(Progress, Layout(spec.data_dir).adoption)
        found = progress.found if progress and progress.stage != COPIED else _running()
    return Outcome(output=dump(replace(found, stage=progress.stage if progress else "")))


def command_line(pid: int | str) -> list[str]:
    with contextlib.suppress(OSError):
        return (files.read_text(f"/proc/{pid}/cmdline") or "").split("\0")[:-1]
    return []


def _running() -> KubeadmHost:
    argv = joined(command_line(systemd.unit(KUBELET_UNIT).pid))
    certificate = _CERTIFICATE.search(files.read_text(paths.KUBELET_CLIENT) or "")
    return KubeadmHost(
        kubelet=argv,
        kubelet_configuration="".join(files.read_text(path) or "" for path in flag_values(argv, "config")[-1:]),
        kubelet_certificate=certificate[0] if certificate else "",
        manifests={path: text for path in sorted(glob.glob(f"{MANIFESTS}/*")) if (text := files.read_text(path))},
    )


def server(spec: ReadKubeadmServer, check_mode: bool) -> Outcome:
    found = KubeadmServer(
        digests={path: digest for path in spec.keys if (digest := pem.file_hash(path))},
        texts={path: files.read_text(path) or "" for path in spec.texts},
        leaves_its_disk=os.path.ismount(spec.etcd_directory or "/nowhere")
        and os.stat(spec.etcd_directory).st_dev != _device(Layout(spec.data_dir).etcd),
    )
    try:
        if reason := probe(f"{spec.api_url}/readyz", spec.ca_file, timeout=10):
            raise SlipwayError(f"Its API server at {spec.api_url} is not ready ({reason}).")
        with _administrator(spec) as api:
            found = _with_objects(found, api)
        found = replace(found, members=_members(spec.etcd) if spec.etcd_directory else [])
    except SlipwayError as error:
        found = replace(found, problem=str(error))
    return Outcome(output=dump(found))


def _device(path: str) -> int:
    return os.stat(path).st_dev if os.path.exists(path) else _device(os.path.dirname(path))


@contextlib.contextmanager
def _administrator(spec: ReadKubeadmServer) -> Iterator[Api]:
    """The key goes through memory alone, so that check mode writes no file."""
    parts = re.findall(r"client-(?:certificate|key)-data\W+([\w+/=]+)", files.read_text(ADMIN_CONF) or "")
    identity = b"\n".join(map(base64.b64decode, parts))
    if len(parts) != 2 or not pem.expiry_of(identity):
        raise SlipwayError(f"{ADMIN_CONF} does not hold one certificate and its key.")
    with open(os.memfd_create("admin"), "wb", buffering=0) as memory:
        memory.write(identity)
        with contextlib.closing(Api(spec.api_url, spec.ca_file, f"/proc/self/fd/{memory.fileno()}")) as api:
            yield api


def _with_objects(found: KubeadmServer, api: Api) -> KubeadmServer:
    def text(name: str, key: str) -> str:
        return str((api.get(f"{paths.CONFIG_MAPS}/{name}") or {}).get("data", {}).get(key, ""))

    service = api.get("/api/v1/namespaces/kube-system/services/kube-dns")
    dns = service and api.get("/apis/apps/v1/namespaces/kube-system/deployments/coredns")
    servers = api.items(f"/api/v1/nodes?labelSelector={paths.CONTROL_PLANE_LABEL}")
    taints = [[taint["key"] for taint in node["spec"].get("taints", ())] for node in servers]
    return replace(
        found,
        view=server_survey.view(api),
        configuration=text("kubeadm-config", "ClusterConfiguration"),
        proxy_configuration=text("kube-proxy", "config.conf") if api.get(KUBE_PROXY) else "",
        corefile=text("coredns", "Corefile") if dns else "",
        dns_image=dns["spec"]["template"]["spec"]["containers"][0]["image"] if dns else "",
        dns_addresses=service["spec"]["clusterIPs"] if service else [],
        tainted=all(paths.CONTROL_PLANE_LABEL in keys for keys in taints),
    )


def _members(etcd: Datastore) -> list[Member]:
    """Through etcd's HTTP gateway, as the host has no etcdctl yet."""
    url, tls = etcd.endpoints[0], (etcd.cafile, etcd.certfile, etcd.keyfile)
    if reason := probe(f"{url}/health", *tls, timeout=10):
        raise SlipwayError(f"Its etcd at {url} is not healthy ({reason}).")
    with contextlib.closing(Api(url, *tls)) as gateway:
        return parse_members(gateway.create("/v3/cluster/member/list", {})["members"])
