"""Before the install: other software, and what preflight says of it."""

import json
import re

import pytest
from cluster.harness import lab
from cluster.used_hosts import past

pytestmark = pytest.mark.before_converge

DOCKER = {"insecure-registries": [lab.REGISTRY], "storage-driver": "vfs"}
SHOP = "sh -c 'echo shop >/var/www/index.html; exec httpd -f -p 80 -h /var/www'"
LOCK = "/var/lib/apt/lists/lock"
HOLD_LOCK = f"import fcntl, time; file = open('{LOCK}', 'w'); fcntl.lockf(file, fcntl.LOCK_EX); time.sleep(30)"
UNSET = {"slipway_version": "", "slipway_versions": {}}


def test_the_hosts_get_their_past(scenario):
    lab.write("a1", "/etc/docker/daemon.json", json.dumps(DOCKER))
    scripts = {
        "s1": f"{past.INSTALL} iproute2 ufw && ufw allow 22/tcp && ufw --force enable",
        "a1": f"{past.INSTALL} docker.io docker-cli crun iproute2 procps nftables && systemctl start docker",
    }
    lab.each(lambda host: lab.ssh(host, scripts[host]))
    own = f"{lab.address('a1')}/24 dev eth0"
    lab.ssh(
        "a1",
        f"ip address add {past.FLOATING}/32 dev eth0 && ip address delete {own} && ip address add {own} && "
        f"ip route replace default via {lab.GATEWAY}",
    )
    assert lab.ssh("a1", "ip -4 -o address show dev eth0").split()[3] == f"{past.FLOATING}/32"
    lab.ssh("a1", f"docker run --detach --name shop --publish 8088:80 {lab.REGISTRY}/library/busybox {SHOP}")
    (scenario.logs / "docker").write_text(past.docker_container())
    lab.ssh("a1", f"iptables -A {past.CATCH_ALL}")


def test_preflight_names_what_would_collide(scenario):
    lab.write("a1", "/etc/cni/net.d/10-old.conflist", past.OLD_NETWORK)
    lab.write("a1", "/etc/sysctl.conf", "net.ipv4.ip_forward=0\n")
    lab.write("a1", "/etc/kubelet.yaml", "shutdownGracePeriod: 30s\n")
    lab.ssh("a1", "ip route add 10.43.7.0/24 dev eth0; systemctl stop dbus.socket dbus; rm -f /run/dbus/*")
    arguments = ["config=/etc/kubelet.yaml", "eviction-hard=memory.available<250Mi"]
    overlay = {
        "s1": {"slipway_host_config": {"etcd-snapshot-schedule-cron": "TZ=Nope/Zone 0 3 * * *"}},
        "a1": {"slipway_host_config": {"kubelet-arg": arguments, "default-runtime": "kata"}},
    }
    run = scenario.site(overlay=overlay, ok=False)
    run.assert_fault("a1", "10-old.conflist")
    run.assert_fault("a1", "no runtime kata", "crun")
    run.assert_fault("s1", "Nope/Zone")
    assert len(run.faults) == 3
    said = " ".join(run.output.split())
    for words in ("/etc/sysctl.conf sets net.ipv4.ip_forward", "10.43.7.0/24", "D-Bus", "nodefs.available<5%"):
        assert words in said
    assert not lab.exists("a1", lab.DATA)
    lab.ssh("a1", "ip route delete 10.43.7.0/24; rm /etc/sysctl.conf; mv /etc/cni/net.d/{10,87}-old.conflist")


def test_without_a_mirror_the_defaults_come_from_their_makers(scenario):
    run = scenario.site("--check", overlay={"all": {**UNSET, "slipway_mirror": ""}})
    urls = set(re.findall(r"download (\S+?)\"?,?$", run.output, re.MULTILINE))
    kubernetes = "kubelet kube-proxy kube-apiserver kube-controller-manager kube-scheduler kubectl"
    assert urls == {
        *(f"https://dl.k8s.io/release/v1.36.4/bin/linux/amd64/{name}" for name in kubernetes.split()),
        "https://github.com/etcd-io/etcd/releases/download/v3.5.33/etcd-v3.5.33-linux-amd64.tar.gz",
        "https://github.com/containerd/containerd/releases/download/v2.3.4/containerd-2.3.4-linux-amd64.tar.gz",
        "https://github.com/opencontainers/runc/releases/download/v1.4.3/runc.amd64",
        "https://github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-amd64-v1.9.1.tgz",
    }
    assert not any("Of the versions" in warning for warning in run.warnings)


def test_another_program_holds_apts_lock_as_the_install_begins():
    lab.ssh("s1", "rm -f /var/lib/apt/lists/*_*")
    lab.ssh("s1", f'systemd-run --collect python3 -c "{HOLD_LOCK}"')
    assert not lab.succeeds("s1", "sleep 1; apt-get update")
