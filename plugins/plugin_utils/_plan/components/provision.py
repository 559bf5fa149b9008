"""What a host needs before any component starts."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ....module_utils._base import paths
from ....module_utils._model.component import File
from ....module_utils._steps.images import OPENERS
from ..._formats import releases, version_table
from ..._formats.registries import hosts_files
from ..state import sources, survey_request
from ..state.node import Node, base_name
from ..state.situation import Situation
from . import cloud, host_network, node_services, runtime, selinux, units

MODULES = ("overlay", "br_netfilter", "nf_conntrack", "vxlan")


def record(node: Node, situation: Situation) -> dict[str, Any]:
    """What later runs must know of this host, whatever the inventory then says."""
    return {
        "format": paths.FORMAT,
        "role": node.host.role,
        "data_dir": node.layout.data,
        "node_name": node.name,
        "base_name": base_name(node),
        "node_ip": node.ip,
        **host_network.record(node, situation),
        "versions": dict(node.versions),
        "runtime": node.outside_runtime,
        "snapshotter": node["snapshotter"],
        "taints": list(node["node-taint"]) if situation.by_token else None,
        "cni_bin": runtime.cni_bin(node),
        selinux.FOLLOWS: selinux.follows_host(node),
        **survey_request.wanted(node.host),
        **({"cluster": situation.cluster, "access": situation.access(node)} if node.host.is_server else {}),
    }


def ports(node: Node, situation: Situation) -> list[str]:
    """Those that other hosts use."""
    network, found = situation.cluster["network"], [paths.KUBELET_PORT]
    if node.host.is_server:
        found.append(situation.cluster["https-listen-port"])
    if node.runs_etcd:
        found += [paths.ETCD_CLIENT_PORT, paths.ETCD_PEER_PORT]
        found += [paths.ETCD_METRICS_PORT] if node["etcd-expose-metrics"] else []
    tunnel = network["backend"] == "vxlan" and node_services.has_pod_network(node, situation)
    return [f"{port}/tcp" for port in found] + ([f"{network['port']}/udp"] if tunnel else [])


def spec(node: Node, situation: Situation) -> dict[str, Any]:
    host = node.host
    variables, own_runtime = host.settings.variables, not node.outside_runtime
    files = [
        File(paths.MODULES_FILE, units.HEADER + "".join(f"{name}\n" for name in MODULES), 0o644),
        *host_network.files(node, situation),
    ]
    if own_runtime:
        # containerd reads these at each pull, so they are not among the files that restart it.
        mirrors = hosts_files(
            host.settings.registries, runtime.hosts_directory(node), node["disable-default-registry-endpoint"]
        )
        files += [File(path, text) for path, text in sorted(mirrors.items())]
    return {
        "record": record(node, situation),
        "packages": _packages(node),
        "downloads": sources.routed(
            host,
            releases.downloads(
                node.versions,
                host.survey,
                variables.mirror,
                server=host.is_server,
                runtime=own_runtime,
                cni_bin=runtime.cni_bin(node),
            ),
        )
        + cloud.downloads(node),
        **sources.for_provision(host),
        "https": not variables.mirror.startswith("http://") or host.cloud_controller.url.startswith("https://"),
        "env": variables.env,
        "files": [asdict(file) for file in files],
        "links": {paths.KUBECTL_LINK: node.program("kubernetes", "kubectl")} if host.is_server else {},
        "directories": ["/etc/cni/net.d"],
        "log": node["log"],
        "modules": MODULES,
        "sysctls": host_network.sysctls(node, situation),
        "network_manager": host.survey.get("network_manager", False),
        "firewall": host_network.firewall(node, situation, ports(node, situation)),
        "selinux": {"runtime": runtime.root(node), "cni_bin": runtime.cni_bin(node)} if selinux.labelled(node) else {},
        "node_tool_digest": situation.request.node_tool_digest,
    }


def _packages(node: Node) -> list[str]:
    wanted = {
        **dict.fromkeys(("iptables", "ip", "modprobe", "mount", "certificates"), True),
        "haproxy": not node["disable-apiserver-lb"],
        "libseccomp": not node.outside_runtime,
        "apparmor_parser": node.host.survey["apparmor"],
        "semodule": selinux.labelled(node),
        "container_policy": selinux.labelled(node) and node.host.survey["package_manager"] == "dnf",
        "conntrack": version_table.kubernetes(node.versions["kubernetes"]).conntrack,
        "nft": survey_request.argument_value(node["kube-proxy-arg"], "proxy-mode") == "nftables",
        "ipset": survey_request.argument_value(node["kube-proxy-arg"], "proxy-mode") == "ipvs",
        "cryptography": node.host.is_server,
        "rclone": node["etcd-s3"],
    }
    return [need for need, needed in wanted.items() if needed]


def archives(node: Node) -> dict[str, Any]:
    entries = node.host.survey["listings"].get(node.layout.images, {}).get("entries", {})
    return {name: entry for name, entry in entries.items() if not name.startswith(".")}


def images_spec(node: Node) -> dict[str, Any] | None:
    importable = {name: entry for name, entry in archives(node).items() if name.endswith(tuple(OPENERS))}
    bundled = sources.for_images(node.host)
    if node.outside_runtime or not (importable or bundled):
        return None
    return {
        "data_dir": node.layout.data,
        "ctr": node.program("containerd", "ctr"),
        "snapshotter": node["snapshotter"],
        "archives": importable,
        **bundled,
        "extra_registries": node["airgap-extra-registry"],
    }
