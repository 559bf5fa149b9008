#!/bin/bash
# Runs on a host, with the variables that kubeadm_cluster.py sets. It lays things out as the packages do.
set -euo pipefail

fetch() {
    python3 -Ic 'import sys, urllib.request; urllib.request.urlretrieve(*sys.argv[1:])' "$1" "$2"
    chmod 755 "$2"
}

apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends iptables iproute2 kmod mount libseccomp2
echo net.ipv4.ip_forward=1 >/etc/sysctl.d/kubernetes.conf
echo 1 | tee /proc/sys/net/ipv4/ip_forward /proc/sys/net/bridge/bridge-nf-call-iptables

mkdir -p /etc/containerd/hosts/_default /etc/kubernetes/manifests /opt/cni/bin /usr/lib/systemd/system/kubelet.service.d
github=$MIRROR/github.com
fetch "$github/containerd/containerd/releases/download/v$CONTAINERD/containerd-$CONTAINERD-linux-amd64.tar.gz" /tmp/archive
tar -xzf /tmp/archive -C /usr/local
fetch "$github/containernetworking/plugins/releases/download/v$CNI/cni-plugins-linux-amd64-v$CNI.tgz" /tmp/archive
tar -xzf /tmp/archive -C /opt/cni/bin ./bridge ./host-local ./loopback ./portmap
fetch "$github/opencontainers/runc/releases/download/v$RUNC/runc.amd64" /usr/local/bin/runc
fetch "$KUBEADM" /usr/bin/kubeadm
fetch "$MIRROR/dl.k8s.io/release/v$KUBERNETES/bin/linux/amd64/kubelet" /usr/bin/kubelet

cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.k8s.io/pause:3.10"
restrict_oom_score_adj = true
disable_apparmor = true
registry.config_path = "/etc/containerd/hosts"
cni.bin_dir = "/opt/cni/bin"
containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
containerd.runtimes.runc.options.SystemdCgroup = $SYSTEMD_CGROUP
END
printf 'server = "%s"\n[host."%s"]\n' "$REGISTRY" "$REGISTRY" >/etc/containerd/hosts/_default/hosts.toml

unit() {
    printf '[Service]\nExecStart=%s\nRestart=always\nRestartSec=1\n%b\n[Install]\nWantedBy=multi-user.target\n' \
        "$2" "$3" >"/usr/lib/systemd/system/$1.service"
}
unit containerd /usr/local/bin/containerd 'Type=notify\nDelegate=yes\nKillMode=process'
unit kubelet /usr/bin/kubelet ''
cat >/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf <<'END'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=
ExecStart=/usr/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \
    --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
END
systemctl enable --quiet containerd kubelet
systemctl start containerd
for image in $IMAGES; do
    ctr --namespace k8s.io images pull --hosts-dir /etc/containerd/hosts "registry.k8s.io/$image" >/dev/null
done
