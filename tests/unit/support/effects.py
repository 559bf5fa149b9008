"""What each option does to the plan for a fresh host.

`shows` maps a component or a step to text that the option puts there, or takes away if it begins with `not `.
No component changes but those that are named.
"""

from dataclasses import dataclass, field

from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.tokens import bootstrap_token
from unit.support.builders import file, interface

SECRET = "9f2c41d07be8a35c6d1e"
TOKEN = bootstrap_token(SECRET)[1]
API, MANAGER, SCHEDULER, PROXY = "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"
KUBERNETES = (API, MANAGER, SCHEDULER, "kubelet", PROXY)
SERVICES = (*KUBERNETES, "etcd", "containerd", "upkeep", "balancer", "sync")
PROVIDERS = "/var/lib/rancher/credentialprovider"
DIRECTORY, SOCKET = {"kind": "directory", "entries": {}}, {"kind": "file", "entries": {}}
TWO_CARDS = {"addresses": [interface("eth0", "192.0.2.11"), interface("eth1", "198.51.100.7")]}
MIRROR = "mirrors: {docker.io: {endpoint: ['https://mirror.example']}}"
ARCHIVE = {"/var/lib/slipway/agent/images": {"kind": "directory", "entries": {"app.tar": [1, 1]}}}
CLOUD = {"slipway_cloud_controller": {"provider": "acme", "url": "https://files.example/ccm", "sha256": "a" * 64}}
CLOUD_MANAGER, EXTERNAL_ETCD = "cloud-controller-manager", "https://etcd.example:2379"


@dataclass
class Effect:
    value: object
    shows: dict
    # Options and survey fields that are there with and without this option.
    beside: dict = field(default_factory=dict)
    survey: dict = field(default_factory=dict)
    host: str = "s1"
    variables: dict = field(default_factory=dict)


def each(names, text):
    return dict.fromkeys(names, text)


def files(path, text):
    return {"files": {path: file(text)}}


def named(text):
    return {**each(("etcd", "kubelet", PROXY, "sync", "upkeep", "snapshot"), text), "mark_control_plane": text}


def address_of(kind, address):
    return {
        "kubelet": "--cloud-provider=external",
        "mark_control_plane": f'"address": "{address}", "type": "{kind}"',
        "certificates": address,
    }


def to_bucket(value, text, **beside):
    shared = {"etcd-s3": True, "etcd-s3-bucket": "kept", "etcd-s3-access-key": "id", "etcd-s3-secret-key": "key"}
    return Effect(value, {"snapshot": text}, {**shared, **beside}, variables={"slipway_backup_passphrase": SECRET})


def datastore_file(name):
    beside = {"datastore-endpoint": EXTERNAL_ETCD, "datastore-certfile": "/srv/old", "datastore-keyfile": "/srv/old"}
    shows = {API: f"--etcd-{name}=/srv/new", **each(("upkeep", "datastore"), f'"{name}": "/srv/new"')}
    return Effect("/srv/new", shows, beside)


def external_runtime(socket):
    return {"kubelet": f'"containerRuntimeEndpoint": "unix://{socket}"', "containerd": "not ExecStart"}


# fmt: off
EFFECTS = {
    "config": Effect("/srv/k.yaml", {"kubelet": "--max-pods=9"},
                     survey=files("/srv/k.yaml", "kubelet-arg: max-pods=9")),
    "debug": Effect(True, {**each(KUBERNETES, "--v=4"), "etcd": "log-level", "containerd": 'level = "debug"'}),
    "v": Effect(3, each(KUBERNETES, "--v=3")),
    "vmodule": Effect("sync=5", each(KUBERNETES, "--vmodule=sync=5")),
    "log": Effect("/srv/k.log", each(SERVICES, "StandardOutput=append:/srv/k.log")),
    "alsologtostderr": Effect(True, {**each(SERVICES, "not StandardOutput"), "log": "append:/srv/k.log"},
                              beside={"log": "/srv/k.log"}),
    "token": Effect(SECRET, {"admit": TOKEN}),
    "token-file": Effect("/srv/token", {"admit": TOKEN}, survey=files("/srv/token", f"{SECRET}\n")),
    "cluster-secret": Effect(SECRET, {"admit": TOKEN}),
    "agent-token": Effect(SECRET, {"admit": TOKEN}),
    "agent-token-file": Effect("/srv/token", {"admit": TOKEN}, survey=files("/srv/token", f"{SECRET}\n")),
    "server": Effect("https://s1:6443", each(("kubelet", PROXY, "sync"), '"https://s1:6443"'),
                     beside={"disable-apiserver-lb": True}, host="a1"),
    "data-dir": Effect("/srv/state", each((*SERVICES, "snapshot", "provision"), "/srv/state")),
    "default-local-storage-path": Effect("/srv/volumes", each(("snapshot", "admit"), "/srv/volumes")),
    "node-name": Effect("Alpha", named("alpha")),
    "with-node-id": Effect(True, named("s1-")),
    "node-label": Effect(["tier=gold"], {"mark_control_plane": '"tier": "gold"'}),
    "node-taint": Effect(["a=b:NoSchedule"], {"admit": '"effect": "NoSchedule", "key": "a", "value": "b"'}, host="a1"),
    "node-ip": Effect("198.51.100.7", each({*SERVICES, "snapshot"} - {"containerd", PROXY}, "198.51.100.7"),
                      survey=TWO_CARDS),
    "node-external-ip": Effect("203.0.113.5", address_of("ExternalIP", "203.0.113.5")),
    "node-internal-dns": Effect("in.example", address_of("InternalDNS", "in.example")),
    "node-external-dns": Effect("out.example", address_of("ExternalDNS", "out.example")),
    "bind-address": Effect("192.0.2.11", {API: "--bind-address=192.0.2.11", "kubelet": '"address": "192.0.2.11"',
                                          PROXY: "--healthz-bind-address=192.0.2.11:10256"}),
    "resolv-conf": Effect("/srv/resolv", {"kubelet": '"resolvConf": "/srv/resolv"'},
                          survey={"listings": {"/srv/resolv": SOCKET}}),
    "lb-server-port": Effect(7444, {"balancer": '"port": 7444', **each(("kubelet", PROXY, "sync"), "127.0.0.1:7444")}),
    "disable-apiserver-lb": Effect(
        True, {"balancer": "not ExecStart", **each(("kubelet", PROXY, "sync"), "https://192.0.2.11:6443")}, host="a1"),
    "image-credential-provider-bin-dir": Effect(
        "/srv/bin", {"kubelet": "--image-credential-provider-bin-dir=/srv/bin", "credential_providers": "/srv/bin"},
        survey={**files(f"{PROVIDERS}/config.yaml", "{}"), "listings": {"/srv/bin": DIRECTORY}}),
    "image-credential-provider-config": Effect(
        "/srv/c.yaml", {"kubelet": "--image-credential-provider-config=/srv/c.yaml"},
        survey={**files("/srv/c.yaml", "{}"), "listings": {f"{PROVIDERS}/bin": DIRECTORY}}),
    "container-runtime-endpoint": Effect("/run/crio.sock", external_runtime("/run/crio.sock"),
                                         survey={"listings": {"/run/crio.sock": SOCKET}}),
    "image-service-endpoint": Effect("/run/i.sock", {"kubelet": '"imageServiceEndpoint": "unix:///run/i.sock"'},
                                     survey={"listings": {"/run/i.sock": SOCKET}}),
    "docker": Effect(True, external_runtime("/run/cri-dockerd.sock"),
                     survey={"listings": {"/run/cri-dockerd.sock": SOCKET}}),
    "snapshotter": Effect("native", {"containerd": 'snapshotter = "native"'}),
    "pause-image": Effect("r.example/pause:1", {"containerd": '= "r.example/pause:1"'}),
    "private-registry": Effect("/srv/r.yaml", {"provision": "https://mirror.example"},
                               survey=files("/srv/r.yaml", MIRROR)),
    "disable-default-registry-endpoint": Effect(True, {"provision": "not registry-1.docker.io"},
                                                survey=files("/etc/rancher/k3s/registries.yaml", MIRROR)),
    "airgap-extra-registry": Effect("r.example", {"images": '"extra_registries": ["r.example"]'},
                                    survey={"listings": ARCHIVE}),
    "nonroot-devices": Effect(True, {"containerd": "device_ownership_from_security_context = true"}),
    "default-runtime": Effect("crun", {"containerd": 'default_runtime_name = "crun"'},
                              survey={"runtimes": {"crun": "/usr/bin/crun"}}),
    "flannel-iface": Effect("eth1", {"sync": '"interface": "eth1"'}, {"node-ip": "192.0.2.11"}, TWO_CARDS),
    "flannel-conf": Effect("/srv/n.json", {"sync": '"mtu": 1300'},
                           survey=files("/srv/n.json", '{"Backend": {"MTU": 1300}}')),
    "flannel-cni-conf": Effect("/srv/c.json", {"sync": "theirs"}, survey=files("/srv/c.json", '{"name": "theirs"}')),
    "no-flannel": Effect(True, {"sync": '"network": null'}),
    "kubelet-arg": Effect("max-pods=9", {"kubelet": "--max-pods=9"}),
    "kube-proxy-arg": Effect("proxy-mode=nftables", {PROXY: "--proxy-mode=nftables", "provision": '"nft"'},
                             beside={"disable-network-policy": True}),
    "disable-network-policy": Effect(True, {"provision": 'not "nft"',
                                            **each(("admit", "snapshot"), "disable-network-policy is set")}),
    "selinux": Effect(True, {"containerd": "enable_selinux = true"}),
    "disable-selinux": Effect(False, {"containerd": "enable_selinux = true"}),
    "protect-kernel-defaults": Effect(True, {"kubelet": '"protectKernelDefaults": true'}),
    "enable-pprof": Effect(True, {**each((API, MANAGER, SCHEDULER, PROXY), "--profiling=true"),
                                  "kubelet": '"enableProfilingHandler": true', "etcd": "enable-pprof: true"}),

    "https-listen-port": Effect(7443, {API: "--secure-port=7443", "kubeconfig": "https://192.0.2.11:7443",
                                       **each((MANAGER, SCHEDULER, "upkeep", "snapshot", "balancer"), ":7443")}),
    "advertise-address": Effect("203.0.113.5", {API: "--advertise-address=203.0.113.5", "certificates": "203.0.113.5"}),
    "tls-san": Effect("api.example", {"certificates": '"api.example"'}),
    "cluster-cidr": Effect("10.60.0.0/16", each((MANAGER, PROXY, "sync", "snapshot"), "10.60.0.0/16")),
    "service-cidr": Effect("10.61.0.0/16", {**each((API, MANAGER), "--service-cluster-ip-range=10.61.0.0/16"),
                                            **each(("kubelet", "snapshot", "addons"), '"10.61.0.10"'),
                                            "certificates": '"10.61.0.1"'}),
    "cluster-dns": Effect("10.43.0.53", each(("kubelet", "snapshot", "addons"), '"10.43.0.53"')),
    "cluster-domain": Effect("k.example", each((API, "kubelet", "snapshot", "addons", "certificates"), "k.example")),
    "service-node-port-range": Effect("20000-20100", {API: "port-range=20000-20100", "snapshot": "20000-20100"}),
    "flannel-backend": Effect("host-gw", each(("sync", "snapshot"), '"backend": "host-gw"')),
    "flannel-ipv6-masq": Effect(True, {"sync": '"masquerade": true', "snapshot": '"flannel-ipv6-masq": true'},
                                {"cluster-cidr": "10.42.0.0/16,fd00:42::/56"},
                                {"addresses": [interface("eth0", "192.0.2.11"), interface("eth0", "2001:db8::11")]}),
    "flannel-external-ip": Effect(True, {"sync": '"external": true', API: "address-types=ExternalIP,InternalIP",
                                         "snapshot": '"flannel-external-ip": true'}),
    "write-kubeconfig": Effect("/srv/admin.yaml", {"certificates": '"path": "/srv/admin.yaml"'}),
    "write-kubeconfig-mode": Effect("0640", {"certificates": f'"mode": {0o640}'}),
    "write-kubeconfig-group": Effect("ops", {"certificates": '"gid": 77'}, survey={"groups": {"ops": 77}}),
    "kube-apiserver-arg": Effect("event-ttl=2h", {API: "--event-ttl=2h"}),
    "kube-controller-manager-arg": Effect("node-monitor-period=2s", {MANAGER: "--node-monitor-period=2s"}),
    "kube-scheduler-arg": Effect("leader-elect=false", {SCHEDULER: "--leader-elect=false"}),
    "disable-scheduler": Effect(True, {SCHEDULER: "not ExecStart"}, host="s2"),
    "disable-controller-manager": Effect(True, {MANAGER: "not ExecStart"}, host="s2"),
    "kube-cloud-controller-manager-arg": Effect("cluster-name=east", {CLOUD_MANAGER: "--cluster-name=east"},
                                                variables=CLOUD),
    "disable-cloud-controller": Effect(
        True, {CLOUD_MANAGER: "not ExecStart", **each((MANAGER, "kubelet"), "not --cloud-provider=external"),
               "snapshot": "not acme", "admit": "not slipway:cloud-controller-manager"}, variables=CLOUD),
    "datastore-endpoint": Effect(
        EXTERNAL_ETCD, {API: f"--etcd-servers={EXTERNAL_ETCD}", **each(("upkeep", "datastore"), EXTERNAL_ETCD),
                        **each(("etcd", "snapshot"), "not ExecStart")}),
    **{f"datastore-{name}": datastore_file(name) for name in ("cafile", "certfile", "keyfile")},
    "etcd-arg": Effect("quota-backend-bytes=4096", {"etcd": "quota-backend-bytes: 4096"}),
    "etcd-expose-metrics": Effect(True, {"etcd": "http://192.0.2.11:2381"}),
    "etcd-disable-snapshots": Effect(True, {"snapshot": "not OnCalendar"}),
    "etcd-snapshot-name": Effect("nightly", {"snapshot": '"name": "nightly"'}),
    "etcd-snapshot-schedule-cron": Effect("15 3 * * *", {"snapshot": "03:15:00"}),
    "etcd-snapshot-retention": Effect(9, {"snapshot": '"retention": 9'}),
    "etcd-snapshot-dir": Effect("/srv/snapshots", {"snapshot": '"directory": "/srv/snapshots"'}),
    "etcd-snapshot-compress": Effect(True, {"snapshot": '"compress": true'}),
    "etcd-s3": to_bucket(True, f'"passphrase": "{SECRET}"', **{"etcd-s3": False}),
    "etcd-s3-endpoint": to_bucket("s3.example:9000", '"endpoint": "s3.example:9000"'),
    "etcd-s3-endpoint-ca": to_bucket("/srv/ca.crt", '"endpoint-ca": "/srv/ca.crt"'),
    "etcd-s3-skip-ssl-verify": to_bucket(True, '"skip-ssl-verify": true'),
    "etcd-s3-insecure": to_bucket(True, '"insecure": true'),
    "etcd-s3-proxy": to_bucket("http://proxy.example:3128", '"proxy": "http://proxy.example:3128"'),
    "etcd-s3-region": to_bucket("eu-west-1", '"region": "eu-west-1"'),
    "etcd-s3-bucket": to_bucket("other", '"bucket": "other"'),
    "etcd-s3-bucket-lookup-type": to_bucket("dns", '"bucket-lookup-type": "dns"'),
    "etcd-s3-folder": to_bucket("/a//b/", '"folder": "a/b"'),
    "etcd-s3-retention": to_bucket(9, '"retention": 9'),
    "etcd-s3-timeout": to_bucket("1m30s", '"timeout": 90'),
    "etcd-s3-access-key": to_bucket("other", '"access-key": "other"'),
    "etcd-s3-secret-key": to_bucket("other", '"secret-key": "other"'),
    "etcd-s3-session-token": to_bucket("other", '"session-token": "other"'),
    "disable": Effect("coredns", {"addons": "not Corefile", "snapshot": '"coredns"'}),
    "system-default-registry": Effect("r.example", {"containerd": "r.example/pause", "addons": "r.example/coredns",
                                                    "snapshot": "r.example"}),
    "disable-kube-proxy": Effect(True, {PROXY: "(disabled)",
                                        **each(("admit", "snapshot"), '"disable-kube-proxy": true')}),
    "secrets-encryption-provider": Effect("secretbox", each(("keys_share", "snapshot"), '"secretbox"')),
}
# fmt: on
