"""What a host needs before any component starts."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._base import paths
from ....module_utils._base.image_names import OPENERS
from ....module_utils._base.version_numbers import numbers
from ....module_utils._model.access import Access
from ....module_utils._model.component import File
from ....module_utils._model.downloads import Download
from ....module_utils._model.host_steps import ImportImages, Provision, SelinuxLabels
from ....module_utils._model.packaged import NETWORK_POLICY
from ....module_utils._model.record import NodeRecord
from ..._formats import apparmor, releases, tool_scripts, version_table
from ..._formats.registries import hosts_files
from ..state import identity, inputs, sources, survey_request, vip
from ..state.node import Node, base_name
from ..state.situation import Situation
from . import cloud, host_network, node_services, runtime, selinux, units

MODULES = ("overlay", "br_netfilter", "nf_conntrack", "vxlan")


def record(node: Node, situation: Situation) -> NodeRecord:
    looked_at, variables, is_server = (
        survey_request.wanted(node.host),
        node.host.settings.variables,
        node.host.is_server,
    )
    return NodeRecord(
        role=node.host.role,
        data_dir=node.layout.data,
        cluster_id=situation.cluster[identity.KEY],
        node_name=node.name,
        base_name=base_name(node),
        node_ip=node.ip,
        node_ipv6=node.ipv6,
        versions=dict(node.versions),
        runtime=node.external_runtime,
        adopted=node.host.adopted,
        snapshotter=node["snapshotter"],
        cni_bin=runtime.cni_bin(node),
        kubelet_dir=survey_request.kubelet_dir(node.host.settings),
        containerd_socket=runtime.own_socket(node),
        taints=list(node["node-taint"]) if situation.by_token else None,
        follows_selinux=selinux.follows_host(node),
        firewall_ports=bool(variables.firewall_ports and variables.manage_firewall),
        accept_ra=host_network.accepting_routers(node, situation),
        read=looked_at.read,
        listed=looked_at.listed,
        groups=looked_at.groups,
        cluster=situation.cluster if is_server else {},
        access=situation.access(node) if is_server else Access(),
    )


def ports(node: Node, situation: Situation) -> list[str]:
    """Those that other hosts use."""
    network, found = situation.cluster["network"], [paths.KUBELET_PORT]
    if node.host.is_server:
        found.append(situation.cluster["https-listen-port"])
    if node.runs_etcd:
        found += [paths.ETCD_CLIENT_PORT, paths.ETCD_PEER_PORT]
        found += [paths.ETCD_METRICS_PORT] if node["etcd-expose-metrics"] else []
    tunnel = node_services.has_tunnel(node, situation)
    return [f"{port}/tcp" for port in found] + ([f"{network['port']}/udp"] if tunnel else [])


def spec(node: Node, situation: Situation) -> Provision:
    host = node.host
    variables, own_runtime = host.settings.variables, not node.external_runtime
    has_network = node_services.has_pod_network(node, situation)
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
        if host.survey.apparmor and numbers(host.survey.resources.kernel) >= apparmor.FIRST_KERNEL:
            files.append(File(paths.APPARMOR_FILE, units.HEADER + apparmor.profile(), 0o644))
    files += host_network.inner_ports(node, situation, ports(node, situation))
    labels = SelinuxLabels(runtime.root(node), runtime.cni_bin(node), survey_request.kubelet_dir(host.settings))
    return Provision(
        record=record(node, situation),
        packages=packages(node, situation),
        downloads=sources.routed(
            host,
            releases.downloads(
                node.versions,
                host.survey,
                variables.mirror,
                server=host.is_server,
                runtime=own_runtime,
                cni_bin=None if host.adopted else runtime.cni_bin(node),
            ),
        )
        + cloud.downloads(node),
        ca_certificates=tuple(variables.ca_certificates),
        bundle=host.survey.bundle.root,
        https=not variables.mirror.startswith("http://") or host.cloud_controller.url.startswith("https://"),
        env=variables.env,
        files=files,
        links={paths.KUBECTL_LINK: node.program("kubernetes", "kubectl")} if host.is_server else {},
        tools=_tools(node),
        crictl=_crictl(node),
        directories=[paths.CNI_CONFIG_DIRECTORY],
        reserve_cni=bool(host.survey.cni_configurations) and not host.settled and has_network,
        log=node["log"],
        modules=MODULES,
        sysctls=host_network.sysctls(node, situation),
        network_manager=host.survey.network_manager,
        firewall=host_network.firewall(node, situation, ports(node, situation)),
        selinux=labels if selinux.labelled(node) else None,
        node_tool_digest=situation.request.node_tool_digest,
        node_tool=inputs.node_tool(),
    )


def _tools(node: Node) -> dict[str, str]:
    layout, endpoint = node.layout, node_services.runtime_endpoint(node)
    places = {
        "CONTAINER_RUNTIME_ENDPOINT": endpoint,
        "IMAGE_SERVICE_ENDPOINT": node["image-service-endpoint"] or endpoint,
    }
    found = {"crictl": tool_scripts.script("crictl", "crictl", places)}
    if not node.external_runtime:
        settings = {"CONTAINERD_ADDRESS": runtime.socket(node), "CONTAINERD_NAMESPACE": "k8s.io"}
        found["ctr"] = tool_scripts.script("ctr", "containerd", settings)
    if node.host.is_server:
        own = (layout.key("etcd-ca.crt"), layout.leaf("etcd-client.crt"), layout.leaf("etcd-client.key"))
        endpoints = ",".join(node.datastore.endpoints) or f"https://127.0.0.1:{paths.ETCD_CLIENT_PORT}"
        names = (f"ETCDCTL_{name}" for name in ("ENDPOINTS", "CACERT", "CERT", "KEY"))
        values = (endpoints, *(node.datastore.tls_files.values() if node.datastore else own))
        found["etcdctl"] = tool_scripts.script("etcdctl", "etcd", dict(zip(names, values)))
    return found


def _crictl(node: Node) -> Download | None:
    """An operator who pins the other files' checksums gets no file that is not pinned."""
    variables, architecture = node.host.settings.variables, releases.ARCHITECTURES[node.host.survey.architecture]
    [found] = sources.routed(
        node.host, [releases.crictl_download(node.versions["kubernetes"], architecture, variables.mirror)]
    )
    if variables.airgap_dir and found.bundled not in node.host.survey.bundle.files:
        return None
    return found if found.sha256 or not variables.checksums else None


def packages(node: Node, situation: Situation) -> list[str]:
    survey, encrypts = node.host.survey, node_services.has_wireguard(node, situation)
    enforces = situation.packaged.is_on(NETWORK_POLICY) and node_services.has_pod_network(node, situation)
    wanted = {
        **dict.fromkeys(("iptables", "ip", "modprobe", "mount", "certificates"), True),
        "haproxy": not node["disable-apiserver-lb"],
        "libseccomp": not node.external_runtime,
        "apparmor_parser": node.host.survey.apparmor,
        "semodule": selinux.labelled(node),
        "container_policy": selinux.labelled(node) and node.host.survey.package_manager in ("dnf", "zypper"),
        "conntrack": version_table.kubernetes(node.versions["kubernetes"]).conntrack,
        "nft": enforces or survey_request.argument_value(node["kube-proxy-arg"], "proxy-mode") == "nftables",
        "wg": encrypts,
        "wireguard-go": encrypts and not survey.resources.wireguard and survey.package_manager == "apt-get",
        "ipset": survey_request.argument_value(node["kube-proxy-arg"], "proxy-mode") == "ipvs",
        "cryptography": node.host.is_server,
        "openssl": bool(situation.node_keys.trusted) and not node.host.is_server,
        "keepalived": vip.own_address(node.host) is not None,
        "rclone": node["etcd-s3"],
        "kernel_modules": "kernel_modules" in node.host.survey.lacking_packages,
    }
    return [need for need, needed in wanted.items() if needed]


def archives(node: Node) -> dict[str, Sequence[int]]:
    entries = node.host.survey.entries_of(node.layout.images)
    return {name: entry for name, entry in entries.items() if not name.startswith(".")}


def images_spec(node: Node) -> ImportImages | None:
    importable = {name: entry for name, entry in archives(node).items() if name.endswith(tuple(OPENERS))}
    bundled = sources.bundled_images(node.host)
    if node.external_runtime or not (importable or bundled):
        return None
    return ImportImages(
        data_dir=node.layout.data,
        ctr=node.program("containerd", "ctr"),
        snapshotter=node["snapshotter"],
        archives=importable,
        extra_registries=node["airgap-extra-registry"],
        bundled_images=bundled,
        bundle=node.host.survey.bundle.root if bundled else "",
        ctr_address=runtime.socket(node),
    )
