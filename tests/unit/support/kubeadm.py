"""Surveys of hosts that kubeadm has set up."""

import functools
import hashlib
from dataclasses import replace

import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._model.adoption import MANIFESTS, KubeadmHost, KubeadmServer
from ansible_collections.slipway.k8s.plugins.module_utils._model.cluster import ClusterView, Member, NodeSummary
from ansible_collections.slipway.k8s.plugins.module_utils._pki import x509
from ansible_collections.slipway.k8s.plugins.plugin_utils._kubeadm import installation
from unit.support import builders

PKI = "/etc/kubernetes/pki"
SOCKET = "/run/containerd/containerd.sock"
COREFILE = ".:53 {\n  errors\n  kubernetes cluster.local in-addr.arpa ip6.arpa {\n    ttl 30\n  }\n  cache 30\n}\n"
KUBELET = {
    "kind": "KubeletConfiguration",
    "authentication": {"anonymous": {"enabled": False}, "x509": {"clientCAFile": f"{PKI}/ca.crt"}},
    "cgroupDriver": "cgroupfs",
    "clusterDNS": ["10.96.0.10"],
    "clusterDomain": "cluster.local",
    "healthzPort": 10248,
    "logging": {"flushFrequency": 0, "options": {"json": {"infoBufferSize": "0"}}},
    "memorySwap": {},
    "staticPodPath": MANIFESTS,
    "syncFrequency": "0s",
}


@functools.cache
def authority():
    key = x509.new_key()
    return x509.authority("kubernetes", key), key


@functools.cache
def certificate(name, *hosts):
    return x509.issue(*authority(), x509.public_key(x509.new_key()), name, hosts=hosts)


def manifest(name, flags, image, mounts=None, **container):
    mounts = {PKI: PKI, **(mounts or {})}
    container.update(name=name, image=image, command=[name, *(f"--{flag}" for flag in flags)])
    container["volumeMounts"] = [{"name": inside, "mountPath": inside} for inside in mounts]
    volumes = [{"name": inside, "hostPath": {"path": outside}} for inside, outside in mounts.items()]
    pod = {
        "metadata": {"name": name, "namespace": "kube-system"},
        "spec": {"containers": [container], "volumes": volumes},
    }
    return {f"{MANIFESTS}/{name}.yaml": yaml.safe_dump(pod)}


def control_plane(name, version, api_flags, **api):
    address = builders.address(name)
    own = [
        f"advertise-address={address}",
        "authorization-mode=Node,RBAC",
        f"client-ca-file={PKI}/ca.crt",
        "etcd-servers=https://127.0.0.1:2379",
        f"requestheader-client-ca-file={PKI}/front-proxy-ca.crt",
        "service-account-issuer=https://kubernetes.default.svc.cluster.local",
        f"service-account-key-file={PKI}/sa.pub",
        f"service-account-signing-key-file={PKI}/sa.key",
        "service-cluster-ip-range=10.96.0.0/12",
        f"tls-cert-file={PKI}/apiserver.crt",
    ]
    etcd = ["data-dir=/var/lib/etcd", f"initial-advertise-peer-urls=https://{address}:2380"]
    etcd += [f"{side}trusted-ca-file={PKI}/etcd/ca.crt" for side in ("", "peer-")]
    manager = ["allocate-node-cidrs=true", "cluster-cidr=10.244.0.0/16", f"cluster-signing-key-file={PKI}/ca.key"]
    return {
        **manifest("kube-apiserver", [*own, *api_flags], f"registry.k8s.io/kube-apiserver:v{version}", **api),
        **manifest("kube-controller-manager", manager, "manager"),
        **manifest("kube-scheduler", ["leader-elect=true"], "scheduler"),
        **manifest("etcd", etcd, "registry.k8s.io/etcd:3.5.21-0"),
    }


def cluster(*names, version="1.33.4", api_flags=(), api=None, kubelet=None, others=None, texts=None, **server):
    """`server` are fields of KubeadmServer, and `api` has more for the API server's manifest."""
    servers = [name for name in names if builders.role(name) == "server"]
    nodes = {
        name: NodeSummary(True, version=f"v{version}", address=builders.address(name), control_plane=name in servers)
        for name in names
    }
    shared = KubeadmServer(
        members=[Member(f"id-{name}", name, f"https://{builders.address(name)}:2380", "", False) for name in servers],
        view=ClusterView(answered=True, nodes=nodes),
        configuration="controlPlaneEndpoint: api.example:8443\nnetworking: {dnsDomain: cluster.local}\n",
        proxy_configuration="bindAddress: 0.0.0.0\nclusterCIDR: 10.244.0.0/16\nconntrack: {maxPerCore: null}\n",
        corefile=COREFILE,
        dns_image="registry.k8s.io/coredns/coredns:v1.12.0",
        dns_addresses=["10.96.0.10"],
    )
    surveys = {}
    for name in names:
        found = KubeadmHost(
            kubelet=["/usr/bin/kubelet", "--config=/var/lib/kubelet/config.yaml"],
            kubelet_configuration=yaml.safe_dump({**KUBELET, **(kubelet or {})}),
            kubelet_certificate=certificate(f"system:node:{name}"),
            manifests={**control_plane(name, version, api_flags, **(api or {})), **(others or {})}
            if name in servers
            else {},
            runtime=f"unix://{SOCKET}",
        )
        if name in servers:
            keys = installation.parse(found).server_request("").keys
            serving = certificate("kube-apiserver", name, builders.address(name), "10.96.0.1", "api.example")
            own = {f"{PKI}/ca.crt": authority()[0], f"{PKI}/apiserver.crt": serving, **(texts or {})}
            digests = {path: hashlib.sha256(path.encode()).hexdigest() for path in keys}
            found = replace(found, server=replace(shared, **{"digests": digests, "texts": own, **server}))
        listings = {SOCKET: {"kind": "file", "entries": {}}}
        surveys[name] = builders.fresh(name, kubeadm=found, rivals=["kubeadm (its files)"], listings=listings)
    return surveys


def changed(surveys, name, **changes):
    """With these fields of one host's KubeadmHost replaced."""
    return builders.changed(surveys, name, kubeadm=replace(surveys[name].kubeadm, **changes))
