"""The configuration files of the kubelet, kube-proxy, CoreDNS and encryption, less what kubeadm writes by itself."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._base.errors import SlipwayError
from ...module_utils._pki import key_files
from .installation import Program, document

# Slipway passes its own, or an option does.
_KUBELET_FLAGS = (
    *("bootstrap-kubeconfig", "kubeconfig", "config", "container-runtime-endpoint", "pod-infra-container-image"),
    *("hostname-override", "node-ip", "node-labels", "register-with-taints", "cert-dir"),
)
_KUBELET_OWN = (
    *("apiVersion", "kind", "authentication.x509.clientCAFile", "containerRuntimeEndpoint", "rotateCertificates"),
    *("serverTLSBootstrap", "staticPodPath", "resolvConf"),
)
_KUBELET_USUAL = {"healthzBindAddress": "127.0.0.1", "healthzPort": 10248}
_KUBELET_LOST = ("tlsCertFile", "tlsPrivateKeyFile")
# These settings are also flags, of the same name with hyphens.
_ALSO_FLAGS = (
    *("maxPods", "podPidsLimit", "cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "kubeReserved"),
    *("systemReserved", "evictionHard", "evictionSoft", "evictionSoftGracePeriod", "cpuManagerPolicy", "failSwapOn"),
    *("topologyManagerPolicy", "memoryManagerPolicy", "containerLogMaxSize", "containerLogMaxFiles", "healthzPort"),
    *("healthzBindAddress", "readOnlyPort", "protectKernelDefaults", "serializeImagePulls", "allowedUnsafeSysctls"),
    *("tlsCipherSuites", "tlsMinVersion", "nodeStatusUpdateFrequency", "volumePluginDir"),
)
_PROXY_FLAGS = {
    "mode": "proxy-mode",
    "metricsBindAddress": "metrics-bind-address",
    "healthzBindAddress": "healthz-bind-address",
    "nodePortAddresses": "nodeport-addresses",
    "featureGates": "feature-gates",
    "detectLocalMode": "detect-local-mode",
    "conntrack.maxPerCore": "conntrack-max-per-core",
    "conntrack.min": "conntrack-min",
    "conntrack.tcpEstablishedTimeout": "conntrack-tcp-timeout-established",
    "conntrack.tcpCloseWaitTimeout": "conntrack-tcp-timeout-close-wait",
    "iptables.masqueradeAll": "masquerade-all",
    "iptables.localhostNodePorts": "iptables-localhost-nodeports",
    "iptables.minSyncPeriod": "iptables-min-sync-period",
    "iptables.syncPeriod": "iptables-sync-period",
    "ipvs.scheduler": "ipvs-scheduler",
    "ipvs.strictARP": "ipvs-strict-arp",
    "ipvs.excludeCIDRs": "ipvs-exclude-cidrs",
    "ipvs.minSyncPeriod": "ipvs-min-sync-period",
    "ipvs.syncPeriod": "ipvs-sync-period",
}
_PROXY_OWN = ("apiVersion", "kind", "clientConnection.kubeconfig", "clusterCIDR")
_PROXY_USUAL = {"bindAddress": "0.0.0.0", "mode": "iptables"}
# kubeadm writes 0 or false for a setting that is unset, except for these.
_PROXY_ZERO_COUNTS = ("conntrack.maxPerCore", "conntrack.min", "iptables.localhostNodePorts")
_COREFILE = (
    *(".:53 {", "errors", "health {", "lameduck 5s", "}", "ready", "pods insecure", "ttl 30", "prometheus :9153"),
    *("kubernetes DOMAIN in-addr.arpa ip6.arpa {", "fallthrough in-addr.arpa ip6.arpa", "max_concurrent 1000"),
    *("forward . /etc/resolv.conf {", "forward . /etc/resolv.conf", "cache 30", "cache 30 {", "loop", "reload"),
    *("disable success DOMAIN", "disable denial DOMAIN", "loadbalance"),
)


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """By dotted path. A mapping whose keys are the operator's, such as feature gates, stays whole."""
    for key, value in settings.items():
        if isinstance(value, Mapping) and key not in _ALSO_FLAGS and not any("." in str(name) for name in value):
            yield from flattened(value, f"{prefix}{key}.")
        elif value not in (None, "", "0s", {}, []):
            yield f"{prefix}{key}", value


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for path, value in flat.items():
        *parents, key = path.split(".")
        place = found
        for parent in parents:
            place = place.setdefault(parent, {})
        place[key] = value
    return found


def _written(value: Any, sign: str = "=") -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{key}{sign}{_written(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ",".join(map(_written, value))
    return json.dumps(value) if isinstance(value, bool) else str(value)


def kubelet(
    program: Program, settings: Mapping[str, Any], ours: Mapping[str, Any]
) -> tuple[list[str], dict[str, Any], list[str]]:
    """The arguments, the patch by dotted path, and what is lost. `ours` is Slipway's configuration of that kubelet."""
    same = {**_KUBELET_USUAL, **dict(flattened(ours))}
    given = [(key, value) for key, value in program.flags if key not in _KUBELET_FLAGS]
    arguments, patch, lost = [], {}, []
    for key, value in flattened(settings):
        flag = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", key).lower()
        if key in _KUBELET_OWN or same.get(key) == value or (key.startswith("logging.") and value in (0, "0")):
            continue
        if key in _KUBELET_LOST:
            lost.append(f"the kubelet's {key}, as the cluster signs its certificate")
        elif key not in _ALSO_FLAGS:
            patch[key] = value
        # A flag wins over the file, except that feature gates add up.
        elif flag not in dict(given) or flag == "feature-gates":
            arguments.append(f"{flag}={_written(value, '<' if key in ('evictionHard', 'evictionSoft') else '=')}")
    return [*arguments, *map("=".join, given)], patch, lost


def kube_proxy(text: str, cluster_cidr: str) -> tuple[list[str], list[str]]:
    """The arguments, and what is lost."""
    settings = document(text, "The ConfigMap kube-proxy")
    own_range = settings.get("clusterCIDR") or ""
    arguments, lost = [f"cluster-cidr={own_range}"] * (own_range != cluster_cidr), []
    for key, value in flattened(settings):
        unset = value in (0, "0") and key not in _PROXY_ZERO_COUNTS
        if unset or key in _PROXY_OWN or _PROXY_USUAL.get(key) == value:
            continue
        if key in _PROXY_FLAGS:
            arguments.append(f"{_PROXY_FLAGS[key]}={_written(value)}")
        else:
            lost.append(f"kube-proxy's {key}: {_written(value)}")
    return arguments, lost


def is_usual_corefile(text: str, domain: str) -> bool:
    lines = {" ".join(line.partition("#")[0].split()) for line in text.splitlines()}
    return bool(text) and lines <= {"", *(line.replace("DOMAIN", domain) for line in _COREFILE)}


def encryption(text: str) -> tuple[str, str]:
    """The text of encryption.json, and its cipher if the playbook rotate can replace its key."""
    found = document(text, "The encryption-provider-config")
    try:
        [only] = found["resources"]
        first, *rest = only["providers"]
        [(cipher, settings)] = first.items()
    except (LookupError, TypeError, AttributeError):
        raise SlipwayError("The encryption-provider-config names no providers. Correct it.") from None
    except ValueError:
        return json.dumps(found, indent=2), ""
    fallbacks = [list(each) for each in rest]
    if (
        only.get("resources") != ["secrets"]
        or cipher not in ("aescbc", "secretbox")
        or fallbacks not in ([], [["identity"]])
        or "keys" not in (settings or ())
    ):
        return json.dumps(found, indent=2), ""
    return key_files.encryption_text(cipher, settings["keys"]), cipher
