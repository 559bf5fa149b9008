"""One host's kubelet and static pods, parsed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._base import mounts, paths
from ...module_utils._base.args import joined
from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.urls import url_for
from ...module_utils._model.access import Datastore
from ...module_utils._model.adoption import KubeadmHost, ReadKubeadmServer
from ...module_utils._pki import x509
from .._formats.yaml_reader import load_documents

API_SERVER, MANAGER, SCHEDULER, ETCD = CONTROL_PLANE = (
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "etcd",
)
NODE_PREFIX = "system:node:"
_PROXY = re.compile(r"(https?|no)_proxy", re.IGNORECASE)


@dataclass(frozen=True)
class Program:
    """A static pod's first container, or the kubelet. False if the host has none."""

    argv: Sequence[str] = ()
    manifest: str = ""
    image: str = ""
    # The host's path, by the container's.
    mounts: Mapping[str, str] = field(default_factory=dict)
    # What the pod has besides, in words.
    extras: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.argv)

    @property
    def flags(self) -> list[tuple[str, str]]:
        """In their order, with each path as the host has it."""
        pairs = (word.lstrip("-").partition("=") for word in joined(self.argv) if word.startswith("-"))
        return [(key, self._on_host(value) if sign else "true") for key, sign, value in pairs]

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.flags if name == key]

    def value(self, key: str, default: str = "") -> str:
        return (self.values(key) or [default])[-1]

    def listed(self, key: str) -> list[str]:
        return [item for item in self.value(key).split(",") if item]

    @property
    def version(self) -> str:
        """Empty if its image has no tag that says so."""
        found = re.search(r":v?(\d+\.\d+\.\d+)(-\d+)?(@sha256:\w+)?$", self.image)
        return found[1] if found else ""

    def _on_host(self, value: str) -> str:
        inside = max((path for path in self.mounts if mounts.below(f"{value}/", path)), key=len, default="")
        return self.mounts[inside] + value[len(inside) :] if inside else value


@dataclass(frozen=True)
class Installation:
    found: KubeadmHost
    kubelet: Program
    kubelet_settings: Mapping[str, Any]
    # Empty without a client certificate.
    node_name: str
    pods: Mapping[str, Program]
    # The manifests of the static pods that are not kubeadm's, and the paths that each mounts.
    other_pods: Mapping[str, Sequence[str]]

    def pod(self, name: str) -> Program:
        return self.pods.get(name) or Program()

    @property
    def is_server(self) -> bool:
        return API_SERVER in self.pods

    @property
    def runtime(self) -> str:
        written = self.kubelet.value(
            "container-runtime-endpoint", self.kubelet_settings.get("containerRuntimeEndpoint", "")
        )
        path = (written or paths.CONTAINERD_SOCKET).removeprefix("unix://")
        return "unix://" + re.sub("^/var/run/", "/run/", path)

    @property
    def api_url(self) -> str:
        api = self.pod(API_SERVER)
        return url_for(api.value("advertise-address"), api.value("secure-port", "6443"))

    @property
    def etcd_client(self) -> Datastore:
        api = self.pod(API_SERVER)
        return Datastore(api.listed("etcd-servers"), *(api.value(f"etcd-{name}file") for name in ("ca", "cert", "key")))

    @property
    def keys(self) -> dict[str, list[str]]:
        """By the name of each key that Slipway keeps, the files that hold it."""
        api, manager, etcd = map(self.pod, (API_SERVER, MANAGER, ETCD))
        authorities = {
            "ca": api.value("client-ca-file"),
            "front-proxy-ca": api.value("requestheader-client-ca-file"),
            **({"etcd-ca": etcd.value("trusted-ca-file")} if etcd else {}),
        }
        return {
            **{f"{name}.crt": [path] for name, path in authorities.items()},
            **{f"{name}.key": [f"{posixpath.splitext(path)[0]}.key"] for name, path in authorities.items()},
            "ca.key": [manager.value("cluster-signing-key-file") or f"{posixpath.splitext(authorities['ca'])[0]}.key"],
            "service-account.key": [api.value("service-account-signing-key-file")],
            "service-account.pub": api.values("service-account-key-file"),
        }

    def text(self, flag: str) -> str:
        """Of the file that a flag of the API server names."""
        return self.found.server.texts.get(self.pod(API_SERVER).value(flag), "")

    @property
    def certificate_hosts(self) -> list[str]:
        return list(x509.describe(self.text("tls-cert-file"))["hosts"])

    @property
    def signs_own_certificate(self) -> bool:
        try:
            return x509.signed_by(self.text("tls-cert-file"), self.text("client-ca-file"))
        except ValueError:
            return False

    def server_request(self, data_dir: str) -> ReadKubeadmServer:
        api = self.pod(API_SERVER)
        named = map(api.value, ("client-ca-file", "tls-cert-file", "encryption-provider-config"))
        return ReadKubeadmServer(
            data_dir=data_dir,
            api_url=self.api_url,
            ca_file=api.value("client-ca-file"),
            keys=[path for listed in self.keys.values() for path in listed],
            texts=list(filter(None, named)),
            etcd=self.etcd_client,
            etcd_directory=self.pod(ETCD).value("data-dir"),
        )


def document(text: str, source: str) -> dict[str, Any]:
    found: Any = next(iter(load_documents(text, source)), {})
    if not isinstance(found, dict):
        raise SlipwayError(f"{source} is not a YAML mapping. Correct it.")
    return found


def parse(found: KubeadmHost) -> Installation:
    """Raises SlipwayError for a file that the kubelet could not read either."""
    pods: dict[str, Program] = {}
    others = {}
    for path, text in found.manifests.items():
        try:
            pod = document(text, path)
            name, volumes = pod["metadata"]["name"], pod["spec"].get("volumes") or ()
            on_host = {each["name"]: each["hostPath"]["path"].rstrip("/") for each in volumes if "hostPath" in each}
            if name not in CONTROL_PLANE or pod["metadata"].get("namespace") != "kube-system":
                others[path] = list(on_host.values())
            elif name in pods:
                raise SlipwayError(f"{path} and {pods[name].manifest} both define {name}. Move the spare one away.")
            else:
                pods[name] = _program(path, pod["spec"], on_host)
        except (LookupError, TypeError, AttributeError):
            raise SlipwayError(f"{path} is not a pod's manifest. Correct it, or move it away.") from None
    kubelet = Program(found.kubelet)
    settings = document(found.kubelet_configuration, kubelet.value("config"))
    name = x509.describe(found.kubelet_certificate)["name"] if found.kubelet_certificate else ""
    return Installation(found, kubelet, settings, name.removeprefix(NODE_PREFIX), pods, others)


def _program(path: str, pod: Mapping[str, Any], on_host: Mapping[str, str]) -> Program:
    main, *sidecars = pod["containers"]
    mounted = {
        each["mountPath"].rstrip("/"): posixpath.join(on_host[each["name"]], each.get("subPath") or "").rstrip("/")
        for each in main.get("volumeMounts") or ()
        if each["name"] in on_host
    }
    extras = [f"the container {each['name']}" for each in (*sidecars, *(pod.get("initContainers") or ()))]
    for each in main.get("env") or ():
        extras.append(f"the variable {each['name']}{' (use slipway_env)' * bool(_PROXY.fullmatch(each['name']))}")
    extras += ["hostAliases (use /etc/hosts)"] * bool(pod.get("hostAliases"))
    extras += ["resource limits"] * bool((main.get("resources") or {}).get("limits"))
    argv = [str(word) for word in (*main["command"], *(main.get("args") or ()))]
    return Program(argv, path, main["image"], mounted, extras)
