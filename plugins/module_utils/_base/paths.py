"""Where things are on a host, and the names that the cluster stores."""

from __future__ import annotations

from dataclasses import dataclass

FORMAT = 1

POINTER = "/etc/slipway/data-dir"
RUN = "/run/slipway"
PROGRAMS = "/opt/slipway"
NODE_TOOL = "/opt/slipway/node.pyz"
UNITS = "/etc/systemd/system"
# After 99-sysctl.conf, in which hardening guides turn forwarding off.
SYSCTL_FILE = "/etc/sysctl.d/zz-slipway.conf"
MODULES_FILE = "/etc/modules-load.d/slipway.conf"
NETWORK_MANAGER_FILE = "/etc/NetworkManager/conf.d/slipway.conf"
NETWORKD_FILE = "/etc/systemd/networkd.conf.d/slipway.conf"
APPARMOR_FILE = "/etc/apparmor.d/slipway-containerd"
POD_LOGS = "/var/log/pods"
TOOLS = "/opt/slipway/bin"
TOOL_LINKS = "/usr/local/bin"
METRICS_PORT = 10270
KUBECTL_LINK = "/usr/local/bin/kubectl"
CNI_BIN = "/opt/cni/bin"
CNI_CONFIG_DIRECTORY = "/etc/cni/net.d"
CNI_CONFIG = f"{CNI_CONFIG_DIRECTORY}/10-slipway.conflist"
KUBELET_DIR = "/var/lib/kubelet"
KUBELET_CLIENT = "/var/lib/kubelet/pki/kubelet-client-current.pem"
KUBELET_SERVING = "/var/lib/kubelet/pki/kubelet-server-current.pem"
CONTAINERD_SOCKET = "/run/containerd/containerd.sock"
# For a node that joins beside another containerd. Its directory also holds containerd's state.
OWN_CONTAINERD_SOCKET = "/run/slipway-containerd/containerd.sock"
RUNNING = "/run/slipway/running"
SYNC_STATUS = "/run/slipway/sync.json"
# Leases belong on a tmpfs: a reboot ends every pod without releasing its address.
IPAM = "/run/slipway/ipam"
VIP_STATUS = "/run/slipway/vip.json"
SANDBOXES = "/run/slipway/sandboxes"
POLICY_PLUGIN = "slipway-policy"

ETCD_CLIENT_PORT = 2379
ETCD_PEER_PORT = 2380
ETCD_METRICS_PORT = 2381
# A full etcd still serves reads and deletions, which are the way out.
ETCD_HEALTH = f"http://127.0.0.1:{ETCD_METRICS_PORT}/health?exclude=NOSPACE"
KUBELET_PORT = 10250

CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
CLUSTER_MAP = "slipway-cluster"
CLUSTER_RECORD = f"{CONFIG_MAPS}/{CLUSTER_MAP}"
CLUSTER_WATCH = f"{CONFIG_MAPS}?fieldSelector=metadata.name%3D{CLUSTER_MAP}"
CLUSTER_KEY = f"kube-system/{CLUSTER_MAP}"
USERS_MAP = "slipway-users"
KUBELET_CA_MAP = "slipway-kubelet-ca"
NODE_PINS = f"{CONFIG_MAPS}/slipway-nodes"
CONTROL_PLANE_LABEL = "node-role.kubernetes.io/control-plane"
RUN_TOKEN_GROUP = "system:bootstrappers:slipway:run"
STANDING_TOKEN_GROUP = "system:bootstrappers:slipway:standing"
BOOTSTRAPPED_TEXT = "This server is a member of a cluster that has been bootstrapped.\n"
# The state in `Layout.restore`.
RESTORE_UNDER_WAY, RESTORE_INSTALLED = "under way", "installed"
# What a Node's annotation says that it was cordoned for.
FOR_UPGRADE = "upgrade"
BOOT_ID = "/proc/sys/kernel/random/boot_id"


def program(package: str, version: str, name: str) -> str:
    return f"{PROGRAMS}/{package}/{version}/{name}"


@dataclass(frozen=True)
class Layout:
    """The contents of `data-dir`."""

    data: str

    @property
    def record(self) -> str:
        return f"{self.data}/node.json"

    @property
    def record_copy(self) -> str:
        """Stands in for the record, which nothing else on the host could replace."""
        return f"{self.record}.bak"

    @property
    def components(self) -> str:
        return f"{self.data}/components"

    @property
    def stamps(self) -> str:
        return f"{self.data}/stamps"

    @property
    def keys(self) -> str:
        """What all servers share. The directory appears whole or not at all."""
        return f"{self.data}/server/pki"

    @property
    def bootstrap(self) -> str:
        return f"{self.keys}/founding.json"

    @property
    def key_state(self) -> str:
        return f"{self.keys}/keys.json"

    @property
    def bootstrapped(self) -> str:
        return f"{self.data}/server/formed"

    @property
    def restore(self) -> str:
        """Only on the server that a snapshot is being restored to."""
        return f"{self.data}/server/restore.json"

    @property
    def member(self) -> str:
        """Beside etcd's data, to say which member that data belongs to."""
        return f"{self.etcd}/member.json"

    @property
    def etcd(self) -> str:
        return f"{self.data}/server/db/etcd"

    @property
    def database(self) -> str:
        return f"{self.snaps}/db"

    @property
    def snaps(self) -> str:
        """Where etcd notes the places in its log from which it can start."""
        return f"{self.etcd}/member/snap"

    @property
    def wal(self) -> str:
        return f"{self.etcd}/member/wal"

    @property
    def adoption(self) -> str:
        """Only on a host that kubeadm had set up."""
        return f"{self.data}/adoption/progress.json"

    @property
    def adoption_encryption(self) -> str:
        return f"{self.data}/adoption/encryption.json"

    @property
    def node_ca(self) -> str:
        return f"{self.data}/agent/ca.crt"

    @property
    def join_token(self) -> str:
        return f"{self.data}/agent/join-token"

    @property
    def known_servers(self) -> str:
        return f"{self.data}/agent/servers.json"

    @property
    def policy_rules(self) -> str:
        """What the servers last sent, for when they cannot be asked."""
        return f"{self.data}/agent/network-policy.json"

    @property
    def wireguard_key(self) -> str:
        return f"{self.data}/agent/wireguard.key"

    @property
    def inner_ports(self) -> str:
        return self.config("inner-ports.json")

    @property
    def images(self) -> str:
        return f"{self.data}/agent/images"

    @property
    def volume_records(self) -> str:
        """One file for each volume's directory that this host has made."""
        return f"{self.data}/volume-records"

    @property
    def storage(self) -> str:
        """The default place of volumes."""
        return f"{self.data}/storage"

    @property
    def pod_manifests(self) -> str:
        """The kubelet's staticPodPath, with the executor static_pod."""
        return f"{self.data}/agent/pod-manifests"

    def key(self, name: str) -> str:
        return f"{self.keys}/{name}"

    def leaf(self, name: str) -> str:
        return f"{self.data}/server/tls/{name}"

    def config(self, name: str) -> str:
        return f"{self.data}/config/{name}"
