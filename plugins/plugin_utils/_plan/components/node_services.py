"""What every node runs: balancer, kubelet, sync service and kube-proxy."""

from __future__ import annotations

from typing import Any

from ....module_utils._base import paths
from ....module_utils._base.args import build_args
from ....module_utils._base.stamps import digest
from ....module_utils._base.urls import url_for
from ....module_utils._base.version_numbers import series
from ....module_utils._host import credential_providers
from ....module_utils._model.checks import SocketAccepts, SyncReports, UnitRuns, UrlAnswers
from ....module_utils._model.component import File
from ....module_utils._model.host_settings import TUNNEL_OVERHEAD, WIREGUARD
from ....module_utils._model.key_state import CERTIFICATES, TOKEN_SIGNER, TRUSTED_CAS
from ..._formats import version_table
from ..._options.network import of_family
from ..state import cluster as cluster_settings
from ..state.cluster import OPEN_FIREWALL, PUBLIC_PROXY_HEALTH
from ..state.node import Node
from ..state.situation import Situation
from ..state.survey_request import argument_key, argument_value, provider_option
from . import common, hardening, node_labels, resolver, runtime, units
from .units import Program

NODE_IDENTITY = {"client-certificate": paths.KUBELET_CLIENT, "client-key": paths.KUBELET_CLIENT}
EVICTION_HARD = {"memory.available": "100Mi", "imagefs.available": "5%", "nodefs.available": "5%"}


def api_url(node: Node, situation: Situation) -> str:
    if not node["disable-apiserver-lb"]:
        return url_for("127.0.0.1", node["lb-server-port"])
    return node["server"] or f"https://{min(situation.known_servers.values())}"


def balancer(node: Node, situation: Situation) -> Program:
    own = f"{node.ip}:{situation.cluster['https-listen-port']}" if node.host.is_server else None
    config = f"{paths.RUN}/haproxy.cfg"
    settings = common.json_file(
        node.layout.config("balancer.json"),
        {
            "port": node["lb-server-port"],
            "ca_file": node.layout.node_ca,
            "own": own,
            "servers_file": node.layout.known_servers,
            "config_file": config,
            "socket": f"{paths.RUN}/haproxy.sock",
        },
    )
    # Started by systemd itself, haproxy would get an SELinux domain that may use neither our ports nor our files.
    launcher = [] if node.host.survey.selinux == "disabled" else ["/usr/bin/env"]
    return Program(
        "balancer",
        "balancer in front of the API servers",
        [*launcher, node.host.survey.haproxy, "-db", "-f", config],
        files=[settings],
        prepare=units.node_tool(node, "balancer", settings.path),
        health=_api_check(node, situation),
        directives=["SuccessExitStatus=143"],
        reads=situation.node_keys.reads(TRUSTED_CAS),
    )


def _api_check(node: Node, situation: Situation) -> UrlAnswers:
    return UrlAnswers(f"{api_url(node, situation)}/readyz", node.layout.node_ca)


def provider_places(node: Node) -> tuple[str, str]:
    """The bin directory and the configuration of the image credential providers."""
    return provider_option(node.host.settings, "bin-dir"), provider_option(node.host.settings, "config")


def providers_available(node: Node) -> bool:
    bin_dir, config_path = provider_places(node)
    config = node.host.survey.files.get(config_path)
    has_directory = node.host.survey.kind_of(bin_dir) == "directory"
    return has_directory and config is not None and config["kind"] == "file"


def kubelet(node: Node, situation: Situation) -> Program:
    layout, url = node.layout, api_url(node, situation)
    endpoint = runtime_endpoint(node)
    files = [
        common.json_file(layout.config("kubelet.json"), kubelet_config(node, situation)),
        common.kubeconfig_file(layout.config("kubelet.kubeconfig"), url, layout.node_ca, NODE_IDENTITY),
        common.kubeconfig_file(
            layout.config("bootstrap.kubeconfig"), url, layout.node_ca, {"tokenFile": layout.join_token}
        ),
    ]
    working_copy = f"{paths.RUN}/kubelet.kubeconfig"
    defaults: dict[str, Any] = {
        "config": files[0].path,
        "kubeconfig": working_copy,
        "bootstrap-kubeconfig": files[2].path,
        "hostname-override": node.name,
        "node-ip": ",".join(node.ips),
        # The one way to make the kubelet leave its Node's addresses to someone else.
        "cloud-provider": "external" if node.extra_addresses or "cloud-provider" in situation.cluster else None,
        **common.logging(node),
    }
    copies = {working_copy: files[1].path}
    names = resolver.choose(node, situation.cluster)
    if not names.path:
        files.append(File(layout.config("resolv.conf"), names.text, 0o644))
    theirs = argument_value(node["kubelet-arg"], "config")
    if theirs:
        # As in k3s, the operator's file is laid over ours instead of replacing it.
        defaults["config-dir"] = layout.config("kubelet.d")
        files.append(File(f"{defaults['config-dir']}/10-own.conf", node.host.survey.text_of(theirs)))
    argv = build_args(defaults, [item for item in node["kubelet-arg"] if argument_key(item) != "config"])
    # A kubelet that starts gives its pods new tokens.
    reads = situation.node_keys.reads(CERTIFICATES, TOKEN_SIGNER)
    if providers_available(node):
        places = provider_places(node)
        argv += [word for word in credential_providers.kubelet_args(*places) if word not in argv]
        reads["Credential providers"] = digest(node.host.survey.files[places[1]])
    health = url_for(
        common.reachable(common.last(argv, "healthz-bind-address", "127.0.0.1")),
        common.last(argv, "healthz-port", "10248"),
    )
    return Program(
        "kubelet",
        "kubelet",
        [node.program("kubernetes", "kubelet"), *argv],
        files=files,
        start_conditions=[SocketAccepts(endpoint.removeprefix("unix://"))] if endpoint.startswith("unix://") else [],
        health=UnitRuns() if health.endswith(":0") else UrlAnswers(f"{health.replace('https', 'http', 1)}/healthz"),
        copies=copies,
        after=["containerd", "balancer"],
        reads=reads,
        uses_proxy=True,
    )


def runtime_endpoint(node: Node) -> str:
    return node.external_runtime or f"unix://{runtime.socket(node)}"


def kubelet_config(node: Node, situation: Situation) -> dict[str, Any]:
    endpoint = runtime_endpoint(node)
    config = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": node["bind-address"],
        "authentication": {
            "anonymous": {"enabled": False},
            "webhook": {"enabled": True},
            "x509": {"clientCAFile": node.layout.node_ca},
        },
        "authorization": {"mode": "Webhook"},
        "readOnlyPort": 0,
        "rotateCertificates": True,
        "serverTLSBootstrap": True,
        "enableProfilingHandler": node["enable-pprof"],
        "cgroupDriver": "systemd" if runtime.systemd_cgroups(node) else "cgroupfs",
        "containerRuntimeEndpoint": endpoint,
        "imageServiceEndpoint": node["image-service-endpoint"] or endpoint,
        "clusterDNS": situation.cluster["cluster-dns"],
        "clusterDomain": situation.cluster["cluster-domain"],
        "resolvConf": resolver.choose(node, situation.cluster).path or node.layout.config("resolv.conf"),
        "failSwapOn": False,
        "serializeImagePulls": False,
        "protectKernelDefaults": hardening.protects_kernel(node, situation),
        "evictionHard": EVICTION_HARD,
    }
    if series(node.versions["kubernetes"]) >= version_table.WITHOUT_CGROUP_DRIVER:
        del config["cgroupDriver"]
    if situation.by_token and node["node-taint"]:
        config["registerWithTaints"] = node_labels.taints(node)
    if not node.host.survey.cgroup_v2:
        config.update(version_table.kubernetes(node.versions["kubernetes"]).on_cgroup_v1)
    return config


def has_pod_network(node: Node, situation: Situation) -> bool:
    return situation.cluster["network"]["backend"] != "none" and not node["no-flannel"]


def has_tunnel(node: Node, situation: Situation) -> bool:
    return situation.cluster["network"]["backend"] in TUNNEL_OVERHEAD and has_pod_network(node, situation)


def has_wireguard(node: Node, situation: Situation) -> bool:
    return situation.cluster["network"]["backend"] == WIREGUARD and has_pod_network(node, situation)


def kube_proxy_off_file(node: Node) -> str:
    return f"{node.layout.data}/agent/no-kube-proxy"


def sync(node: Node, situation: Situation) -> Program:
    cluster = situation.cluster
    network = {
        **cluster_settings.network_of(node.host, cluster["network"], cluster["cluster-cidr"], []),
        "interface": node.interface,
        "external": cluster["flannel-external-ip"],
        "cni_conf": node.host.settings.file_text("flannel-cni-conf") or None,
    }
    ipv6 = {
        "node_ip": node.ipv6,
        "cluster_cidr": of_family(cluster["cluster-cidr"], 6),
        "masquerade": cluster.get("flannel-ipv6-masq", False),
    }
    identity = dict.fromkeys(("cert_file", "key_file"), paths.KUBELET_CLIENT)
    settings = common.json_file(
        node.layout.config("sync.json"),
        {
            "node_name": node.name,
            "node_ip": node.ip,
            "api": {"url": api_url(node, situation), "ca_file": node.layout.node_ca, **identity},
            "balancer": None if node["disable-apiserver-lb"] else node.layout.config("balancer.json"),
            "cluster_cidr": of_family(cluster["cluster-cidr"], 4),
            **({"ipv6": ipv6} if ipv6["cluster_cidr"] else {}),
            "network": network if has_pod_network(node, situation) else None,
            **({"firewall": True} if situation.cluster.get(OPEN_FIREWALL) and node.host.survey.firewall else {}),
            **({"expose_metrics": True} if node.host.settings.variables.expose_metrics else {}),
            "status_file": paths.SYNC_STATUS,
            "kube_proxy_off_file": kube_proxy_off_file(node),
        },
    )
    return Program(
        "sync",
        "pod routes and the list of servers",
        units.node_tool(node, "sync", settings.path),
        files=[settings],
        health=SyncReports(paths.SYNC_STATUS, "ready", "it has not read the cluster's nodes yet"),
        after=["balancer"],
        reads={"Node tool": situation.request.node_tool_digest},
    )


def _health_address(node: Node, situation: Situation) -> str:
    """Cloud load balancers ask kube-proxy at the node's address."""
    if not situation.cluster.get(PUBLIC_PROXY_HEALTH):
        return "127.0.0.1"
    return "0.0.0.0" if node["bind-address"] in common.WILDCARDS else node.ip


def kube_proxy(node: Node, situation: Situation) -> Program:
    layout = node.layout
    kubeconfig = common.kubeconfig_file(
        layout.config("kube-proxy.kubeconfig"), api_url(node, situation), layout.node_ca, NODE_IDENTITY
    )
    defaults = {
        "kubeconfig": kubeconfig.path,
        "hostname-override": node.name,
        "cluster-cidr": ",".join(situation.cluster["cluster-cidr"]),
        "proxy-mode": "iptables",
        "healthz-bind-address": f"{_health_address(node, situation)}:10256",
        "profiling": node["enable-pprof"],
        # The table's size belongs to the machine, and a container may not set it.
        "conntrack-max-per-core": None if node.host.survey.can_raise_limits else 0,
        **common.logging(node),
    }
    argv = build_args(defaults, node["kube-proxy-arg"])
    address, __, port = common.last(argv, "healthz-bind-address").partition(":")
    checkable = address and not address.startswith("[") and not common.last(argv, "config")
    wanted = SyncReports(paths.SYNC_STATUS, "kube_proxy", "the servers have not asked for kube-proxy")
    return Program(
        "kube-proxy",
        "kube-proxy",
        [node.program("kubernetes", "kube-proxy"), *argv],
        files=[kubeconfig],
        start_conditions=[wanted],
        health=UrlAnswers(f"http://{common.reachable(address)}:{port or 10256}/livez") if checkable else UnitRuns(),
        after=["balancer"],
        reads=situation.node_keys.reads(CERTIFICATES),
        disabled=situation.cluster["disable-kube-proxy"],
    )


def programs(node: Node, situation: Situation) -> list[Program]:
    first = [] if node["disable-apiserver-lb"] else [balancer(node, situation)]
    return [*first, kubelet(node, situation), sync(node, situation), kube_proxy(node, situation)]
