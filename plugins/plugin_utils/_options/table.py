"""Every option, under k3s's name. Parsing, validation and docs/options.md all come from here."""

from __future__ import annotations

from functools import partial

from .declined import DECLINED
from .option import Option

node = Option
agent = partial(Option, scope="agent")
server = partial(Option, scope="server")
cluster = partial(Option, scope="cluster")

# fmt: off
_NODE = (
    node("config", "path", "Options file on the host. Files in `<config>.d` are read after it, in name order.",
         "/etc/rancher/k3s/config.yaml", aliases=("c",), environment="K3S_CONFIG_FILE"),
    node("debug", "bool", "Makes the components log in detail.", environment="K3S_DEBUG"),
    node("v", "count", "Log verbosity of the Kubernetes components."),
    node("vmodule", "vmodule", "Log verbosity by source file, as `pattern=N,pattern=N`."),
    node("log", "path", "Sends the components' logs to a file instead of the journal.", aliases=("l",)),
    node("alsologtostderr", "bool", "With `log`, writes to the journal as well."),
    node("token", "token", "Lets agents join with only `server` and this secret. Plain, or `K10<CA hash>::<secret>`.",
         aliases=("t",), environment="K3S_TOKEN", secret=True),
    node("token-file", "path", "File on the host that holds `token`.", environment="K3S_TOKEN_FILE"),
    node("server", "url",
         "The API server through which an agent joins when no server is in the inventory. With "
         "`disable-apiserver-lb`, the one that it always uses.",
         aliases=("s",), environment="K3S_URL"),
    node("data-dir", "data-dir", "Directory for the node's state.",
         "/var/lib/slipway", aliases=("d",), environment="K3S_DATA_DIR"),
    node("node-name", "node-name", "Name of the Node, lower-cased. Unset: the machine's host name.",
         environment="K3S_NODE_NAME"),
    node("with-node-id", "bool", "Adds a lasting suffix of eight hexadecimal digits to the Node's name."),
    node("node-label", "label[]", "Labels of the Node, as `key=value`. Later runs add, change and remove them."),
    node("node-taint", "taint[]", "Taints of the Node, as `key=value:Effect`. Later runs add, change and remove them."),
    node("node-ip", "address[]",
         "The Node's IPv4 address, and its IPv6 one. Unset: the one it joined with, else that of `flannel-iface`, "
         "`advertise-address` or the default route.", aliases=("i",)),
    node("node-external-ip", "address[]", "The Node's external addresses."),
    node("node-internal-dns", "dns-name[]", "The Node's internal DNS names."),
    node("node-external-dns", "dns-name[]", "The Node's external DNS names."),
    node("bind-address", "listen-address",
         "Where the API server and the kubelet listen: on all addresses, or on `node-ip`.", "0.0.0.0"),
    node("resolv-conf", "path", "Resolver file that the kubelet gives to pods.", environment="K3S_RESOLV_CONF"),
    node("lb-server-port", "port", "Loopback port of the node's API balancer.", 6444, environment="K3S_LB_SERVER_PORT"),
    agent("disable-apiserver-lb", "bool", "Connects the agent to one API address, without the local balancer."),
    node("image-credential-provider-bin-dir", "path", "Directory of the kubelet's credential provider plugins.",
         "/var/lib/rancher/credentialprovider/bin"),
    node("image-credential-provider-config", "path", "Configuration of those plugins.",
         "/var/lib/rancher/credentialprovider/config.yaml"),
    node("container-runtime-endpoint", "socket", "Socket of a runtime that you run, used instead of our containerd."),
    node("image-service-endpoint", "socket", "Socket of an image service that you run."),
    node("docker", "bool", "Uses Docker, through a cri-dockerd that is already installed."),
    node("snapshotter", "word", "containerd's snapshotter.", "overlayfs"),
    node("pause-image", "image", "Sandbox image. Unset: the one that belongs to the Kubernetes version."),
    node("private-registry", "path", "Registry mirrors and credentials, in the format of k3s's `registries.yaml`.",
         "/etc/rancher/k3s/registries.yaml"),
    node("disable-default-registry-endpoint", "bool", "Never falls back from a mirror to the registry itself."),
    node("airgap-extra-registry", "registry[]",
         "Also tags the images imported from `<data-dir>/agent/images` under these registries."),
    node("nonroot-devices", "bool", "Gives devices in a container to the user and group of the pod."),
    node("flannel-iface", "interface", "Interface for pod traffic between nodes. Unset: that of `node-ip`."),
    node("flannel-conf", "path", "Flannel's `net-conf.json`. Its `Backend` `Type`, `VNI`, `Port` and `MTU` apply."),
    node("flannel-cni-conf", "path", "A CNI configuration list, installed in place of ours."),
    node("no-flannel", "bool", "Sets up no pod network on this node.", deprecated="`flannel-backend: none`"),
    node("kubelet-arg", "argument[]", "Extra arguments of the kubelet."),
    node("kube-proxy-arg", "argument[]", "Extra arguments of kube-proxy."),
    node("selinux", "bool", "Enables SELinux in containerd.", environment="K3S_SELINUX"),
    node("disable-selinux", "bool", "The opposite of `selinux`. Setting both is an error.", deprecated="`selinux`"),
    node("cluster-secret", "token", "The old name of `token`.",
         environment="K3S_CLUSTER_SECRET", secret=True, deprecated="`token`"),
    node("protect-kernel-defaults", "bool", "The kubelet fails on kernel settings that it would otherwise change."),
    node("enable-pprof", "bool", "Turns on the components' profiling endpoints."),
)

_SERVER = (
    cluster("https-listen-port", "port", "Port of the API server. Fixed once the cluster exists.", 6443),
    server("advertise-address", "address", "Address that the API server publishes to the cluster."),
    server("tls-san", "host[]", "Extra names and addresses in the API server's certificate."),
    cluster("cluster-cidr", "range[]",
            "IPv4 range of pods, and for dual stack an IPv6 one. Fixed once the cluster exists.", ("10.42.0.0/16",)),
    cluster("service-cidr", "range[]",
            "IPv4 range of Services, and optionally an IPv6 one. Fixed once the cluster exists.", ("10.43.0.0/16",)),
    cluster("cluster-dns", "address[]",
            "Addresses of the DNS Service. Unset: the tenth of each `service-cidr`. Fixed once the cluster exists."),
    cluster("cluster-domain", "dns-name", "DNS suffix of Services. Fixed once the cluster exists.", "cluster.local"),
    cluster("service-node-port-range", "port-range", "Ports for NodePort Services.", "30000-32767"),
    cluster("flannel-backend", "choice",
            "How pod traffic travels between nodes. `none` leaves it to your plugin. Fixed once the cluster exists.",
            "vxlan", choices=("vxlan", "host-gw", "none"), reason="No other pod network is built in.",
            alternative="For WireGuard or IPsec, use none and install Cilium or Calico."),
    cluster("flannel-ipv6-masq", "bool", "Gives IPv6 traffic that leaves the cluster its node's address."),
    cluster("flannel-external-ip", "bool",
            "Carries pod traffic, and the API server's calls to kubelets, to the nodes' external addresses."),
    server("write-kubeconfig", "path", "Where the server keeps an admin kubeconfig.",
           "/etc/slipway/admin.kubeconfig", aliases=("o",), environment="K3S_KUBECONFIG_OUTPUT"),
    server("write-kubeconfig-mode", "mode", "Mode of that file.", 0o600, environment="K3S_KUBECONFIG_MODE"),
    server("write-kubeconfig-group", "group", "Group of that file.", environment="K3S_KUBECONFIG_GROUP"),
    cluster("agent-token", "token", "A second secret with which agents can join, as they can with `token`.",
            environment="K3S_AGENT_TOKEN", secret=True),
    server("agent-token-file", "path", "File on the host that holds `agent-token`.",
           environment="K3S_AGENT_TOKEN_FILE"),
    server("kube-apiserver-arg", "argument[]", "Extra arguments of the API server."),
    server("kube-controller-manager-arg", "argument[]", "Extra arguments of the controller manager.",
           aliases=("kube-controller-arg",)),
    server("kube-scheduler-arg", "argument[]", "Extra arguments of the scheduler."),
    server("etcd-arg", "argument[]", "Extra settings of etcd."),
    server("etcd-expose-metrics", "bool", "Serves etcd's metrics on the node's address, not only on loopback."),
    server("etcd-disable-snapshots", "bool", "Takes no scheduled snapshots."),
    server("etcd-snapshot-name", "word", "Start of the snapshots' file names.", "etcd-snapshot"),
    server("etcd-snapshot-schedule-cron", "cron", "When snapshots are taken.", "0 */12 * * *"),
    server("etcd-snapshot-retention", "count", "How many snapshots each server keeps. 0 keeps all.", 5),
    server("etcd-snapshot-dir", "lasting-path", "Directory for snapshots. Unset: under `data-dir`."),
    server("etcd-snapshot-compress", "bool", "Compresses snapshots."),
    cluster("disable", "choice[]", "Packaged components to leave out. Only `coredns` is ever installed.",
            choices=("coredns", "traefik", "servicelb", "local-storage", "metrics-server", "runtimes", "ccm")),
    cluster("system-default-registry", "registry", "Registry from which the sandbox and DNS images come.",
            environment="K3S_SYSTEM_DEFAULT_REGISTRY"),
    cluster("disable-kube-proxy", "bool", "Runs kube-proxy on no node."),
    cluster("secrets-encryption-provider", "choice", "Cipher for Secrets at rest. Fixed once the cluster exists.",
            "aescbc", choices=("aescbc", "secretbox")),
)
# fmt: on

OPTIONS: tuple[Option, ...] = _NODE + _SERVER + DECLINED
BY_NAME = {option.name: option for option in OPTIONS}
BY_SPELLING = {spelling: option for option in OPTIONS for spelling in (option.name, *option.aliases)}
BY_ENVIRONMENT = {option.environment: option for option in OPTIONS if option.environment}
