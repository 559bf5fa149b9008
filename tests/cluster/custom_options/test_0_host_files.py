"""Before the install: the files that an operator would have put on the hosts, and a firewall."""

import pytest
from cluster.harness import lab

pytestmark = pytest.mark.before_converge

# As Windows saves it.
CONFIG = "\ufeff# The agent\r\nwith-node-id: yes\r\nsnapshotter: native\r\nkubelet-arg: config=/etc/kubelet.yaml\r\n"
DROP_IN = "disable-apiserver-lb: true\nkube-proxy-arg+: proxy-mode=nftables\nresolv-conf: /etc/pods.conf\n"
KUBELET = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nmaxPods: 77\n"
UFW = "apt-get update && apt-get install -y --no-install-recommends ufw && ufw allow 22/tcp && ufw --force enable"


def test_files_that_options_name_must_exist(scenario):
    lab.write("a1", "/etc/rancher/k3s/config.yaml", CONFIG)
    lab.write("a1", "/etc/rancher/k3s/config.yaml.d/10-more.yml", DROP_IN)
    run = scenario.site(ok=False)
    run.assert_fault("s1", "/etc/flannel.json")
    run.assert_fault("a1", "/etc/kubelet.yaml")
    run.assert_fault("a1", "/etc/pods.conf")

    lab.write("s1", "/etc/flannel.json", '{"Network": "10.60.0.0/16", "Backend": {"VNI": 9, "Port": 4789}}')
    lab.write("a1", "/etc/kubelet.yaml", KUBELET)
    lab.write("a1", "/etc/pods.conf", "nameserver 192.0.2.1\nsearch own.example\n")


def test_a_firewall_that_is_not_ours_to_open_is_found(scenario):
    lab.ssh("s1", f"export DEBIAN_FRONTEND=noninteractive; {UFW}")
    run = scenario.site("--extra-vars=manage_firewall=false", ok=False)
    run.assert_fault("a1", "cannot reach s1", "7443")
