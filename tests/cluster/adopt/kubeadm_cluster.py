"""A cluster as the real kubeadm builds it, with a DaemonSet for its pod network and a static pod for its endpoint."""

import os
import re
import shlex
from pathlib import Path

import yaml
from cluster.harness import application as app
from cluster.harness import lab
from cluster.harness.addons import IMAGE, kubectl
from cluster.harness.kube import Kube
from cluster.harness.waiting import until

from bench import kubeadm

ENDPOINT_PORT = 8443
ENDPOINT = f"{lab.address('s1')}:{ENDPOINT_PORT}"
AUDIT_LOG = "/var/log/api/audit.log"
HEADING = "# The variables that reproduce"
ETCD_DIRECTORY = "/var/lib/etcd"
_CGROUP_V2 = os.path.exists("/sys/fs/cgroup/cgroup.controllers")
# A host's pods get the range that is named after its address.
_NETWORK = """
own=${HOST_IP##*.}
cat >/cni/.draft <<END && mv /cni/.draft /cni/10-bridge.conflist
{"cniVersion": "1.0.0", "name": "bridge", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
   "ipam": {"type": "host-local", "subnet": "10.244.$own.0/24"}}]}
END
for other in 11 12 13 21 22 23; do
    test $other = $own || ip route replace 10.244.$other.0/24 via 192.0.2.$other
done
sleep 1000000
"""


def _host_pod(name, script, mounts, **container):
    """`mounts` has the host's path by the container's."""
    listed = [(f"volume-{number}", *pair) for number, pair in enumerate(mounts.items())]
    container["volumeMounts"] = [{"name": volume, "mountPath": inside} for volume, inside, _ in listed]
    # The first process ignores signals that it has no handler for, and would hold a reboot up.
    script = f"trap exit TERM; ({script}\n) & wait"
    return {
        "hostNetwork": True,
        "terminationGracePeriodSeconds": 1,
        "tolerations": [{"operator": "Exists"}],
        "containers": [{"name": name, "image": IMAGE, "command": ["sh", "-c", script], **container}],
        "volumes": [{"name": volume, "hostPath": {"path": outside}} for volume, _, outside in listed],
    }


def put_endpoint(host):
    """It mounts one of kubeadm's kubeconfigs, as kube-vip does."""
    servers = " ".join(map(lab.address, lab.hosts("server")))
    relay = f"for server in {servers}; do nc $server 6443 2>/dev/null && break; done\n"
    lab.write(host, "/etc/kubernetes/endpoint.sh", relay)
    mounts = {"/relay": "/etc/kubernetes/endpoint.sh", "/kubeconfig": "/etc/kubernetes/super-admin.conf"}
    spec = _host_pod("endpoint", f"nc -ll -p {ENDPOINT_PORT} -e sh /relay", mounts)
    spec["volumes"][1]["hostPath"]["type"] = "File"
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "endpoint", "namespace": "kube-system"},
        "spec": spec,
    }
    lab.write(host, "/etc/kubernetes/manifests/endpoint.yaml", yaml.safe_dump(pod))


def _configuration(variables, etcd):
    arguments = {"event-ttl": "2h", "audit-policy-file": "/audit/policy.yaml", "audit-log-path": "/log/audit.log"}
    if etcd:
        arguments["encryption-provider-config"] = "/audit/encryption.yaml"
    volumes = {"audit": "/etc/kubernetes/audit", "log": os.path.dirname(AUDIT_LOG)}
    return [
        {
            "apiVersion": "kubeadm.k8s.io/v1beta4",
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"advertiseAddress": lab.address("s1")},
        },
        {
            "apiVersion": "kubeadm.k8s.io/v1beta4",
            "kind": "ClusterConfiguration",
            "kubernetesVersion": variables["slipway_version"],
            "controlPlaneEndpoint": ENDPOINT,
            "networking": {"podSubnet": "10.244.0.0/16"},
            "etcd": etcd or {"local": {"imageTag": f"{variables['slipway_versions']['etcd']}-0"}},
            "apiServer": {
                "extraArgs": [{"name": name, "value": value} for name, value in arguments.items()],
                "extraVolumes": [
                    {"name": name, "hostPath": path, "mountPath": f"/{name}", "pathType": "DirectoryOrCreate"}
                    for name, path in volumes.items()
                ],
            },
        },
        {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "cgroupDriver": "systemd" if _CGROUP_V2 else "cgroupfs",
            "failSwapOn": False,
            "maxPods": 150,
            "imageGCHighThresholdPercent": 90,
        },
        {
            "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
            "kind": "KubeProxyConfiguration",
            "conntrack": {"maxPerCore": 0},
        },
    ]


def _install(host, variables, kubeadm_url):
    version, versions = variables["slipway_version"], variables["slipway_versions"]
    programs = ["proxy", *["apiserver", "controller-manager", "scheduler"] * (host in lab.hosts("server"))]
    settings = {
        **{name.upper(): value for name, value in versions.items()},
        "KUBERNETES": version,
        "KUBEADM": kubeadm_url,
        "MIRROR": lab.MIRROR,
        "REGISTRY": f"http://{lab.REGISTRY}",
        "SYSTEMD_CGROUP": str(_CGROUP_V2).lower(),
        "IMAGES": " ".join(f"kube-{name}:v{version}" for name in programs),
    }
    assignments = shlex.join(f"{name}={value}" for name, value in settings.items())
    lab.write(host, "/root/install-kubeadm.sh", Path(__file__).with_name("install-kubeadm.sh").read_text())
    lab.ssh(host, f"env {assignments} bash /root/install-kubeadm.sh")
    if host in lab.hosts("server"):
        policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy"}
        rules = [{"level": "Metadata", "resources": [{"group": "", "resources": ["secrets"]}]}]
        lab.write(host, "/etc/kubernetes/audit/policy.yaml", yaml.safe_dump({**policy, "rules": rules}))


def build(etcd=None):
    """On all hosts of the lab. Its admin.conf becomes the lab's kubeconfig. With an external `etcd` it encrypts."""
    variables = lab.versions("old")
    url = kubeadm.publish(variables["slipway_version"])
    lab.each(lambda host: _install(host, variables, url))
    put_endpoint("s1")
    lab.write("s1", "/root/kubeadm.yaml", yaml.safe_dump_all(_configuration(variables, etcd)))
    told = lab.ssh(
        "s1", "kubeadm init --config /root/kubeadm.yaml --upload-certs --skip-phases preflight,addon/coredns"
    )
    lab.KUBECONFIG.write_text(lab.read("s1", "/etc/kubernetes/admin.conf"))
    # The lab's CoreDNS is too old for two lines of kubeadm's Corefile.
    dns = lab.ssh("s1", "kubeadm init phase addon coredns --config /root/kubeadm.yaml --print-manifest")
    kubectl("create", "--validate=false", "--filename=-", stdin=re.sub(r" +disable (success|denial) .*\n", "", dns))
    address = [{"name": "HOST_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.hostIP"}}}]
    pod = _host_pod("network", _NETWORK, {"/cni": "/etc/cni/net.d"}, env=address, securityContext={"privileged": True})
    labels = {"app": "network"}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    app.apply({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "network"}, "spec": spec})

    def join(host):
        names = ["token", "discovery-token-ca-cert-hash", *["certificate-key"] * (host in lab.hosts("server"))]
        flags = " ".join(re.search(rf"--{name} \S+", told)[0] for name in names)
        role = f"--control-plane --apiserver-advertise-address {lab.address(host)}" * (host in lab.hosts("server"))
        lab.ssh(host, f"kubeadm join {ENDPOINT} --skip-phases preflight {flags} {role}")

    if others := [host for host in lab.hosts() if host != "s1"]:
        lab.each(join, others)
    until("kubeadm's nodes", lambda: Kube().ready_nodes() == set(lab.hosts()), 180)


def printed(run):
    """The inventory that `adopt --check` has printed, and the kubelet's patch."""
    variables, patch = (
        yaml.safe_load(run.output[run.output.index(heading) :].partition("\n\n")[0])
        for heading in (HEADING, "# Save this as patches/")
    )
    return variables["all"], patch


def use_printed(scenario, run):
    """As an operator would merge it into the lab's inventory, which pins more versions."""
    inventory, patch = printed(run)
    directory = scenario.logs / "patches"
    directory.mkdir(exist_ok=True)
    (directory / "kubeletconfiguration.yaml").write_text(yaml.safe_dump(patch))
    versions = {**lab.versions("old")["slipway_versions"], **inventory["vars"].get("slipway_versions", {})}
    variables = {**inventory["vars"], "slipway_versions": versions, "slipway_patches": str(directory)}
    scenario.keep({"all": variables, **inventory.get("hosts", {})})


def is_kubeadms(host):
    return lab.succeeds(host, "systemctl is-active kubelet && ! systemctl is-active slipway-kubelet")
