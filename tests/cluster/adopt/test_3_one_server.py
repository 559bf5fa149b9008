"""A single server: a turn that dies on the host, the way back by hand, the API's pauses, and an external etcd."""

import base64

import yaml
from cluster.adopt import kubeadm_cluster as kubeadm
from cluster.harness import lab
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until
from cluster.harness.writer import Writer

PROGRESS = f"{lab.DATA}/adoption/progress.json"
# The step is the one process that holds the host's lock.
KILL_STEP = """
until test -d /var/lib/slipway/server/db/etcd/member; do sleep 0.02; done
kill -KILL $(find /proc/[0-9]*/fd -lname /run/slipway/lock 2>/dev/null | cut -d/ -f3)
"""


def fresh_server(scenario):
    if others := [host for host in lab.hosts() if host != "s1"]:
        lab.command("remove", *others)
    lab.command("wipe", "s1")
    lab.KUBECONFIG.unlink(missing_ok=True)
    scenario.forget()


def test_a_turn_that_dies_with_the_api_down_is_finished_and_can_be_undone(scenario):
    fresh_server(scenario)
    kubeadm.build()
    kubeadm.use_printed(scenario, scenario.playbook("adopt", "--check"))
    run = scenario.start("playbooks/adopt.yml", CONFIRM)
    lab.ssh("s1", KILL_STEP)
    run.wait(ok=False)
    assert '"stage": "switching"' in lab.read("s1", PROGRESS)
    # A reboot now starts neither kubelet.
    with lab.powered_off("s1"):
        pass
    run = scenario.start("playbooks/adopt.yml", CONFIRM)
    lab.ssh("s1", f'until grep -q \'"stage": "switched\' {PROGRESS}; do sleep 0.02; done')
    run.kill()
    Kube().core.create_namespaced_secret("default", {"metadata": {"name": "half-way"}, "stringData": {"a": "b"}})
    assert "kubeadm's files again" in lab.ssh("s1", "python3 /opt/slipway/node.pyz back-to-kubeadm")
    assert kubeadm.is_kubeadms("s1") and Kube().core.read_namespaced_secret("half-way", "default").data == {"a": "Yg=="}
    until("kubeadm's node", lambda: Kube().ready_nodes() == {"s1"})


def test_the_api_pauses_twice(scenario, capsys):
    writer = Writer("s1", lab.address("s1"))
    writer.start()
    scenario.playbook("adopt", CONFIRM)
    writer.assert_nothing_lost()
    pauses = writer.pauses()
    writer.stop()
    with capsys.disabled():
        print(f" pauses of the API, in seconds: {pauses} ", end="")
    assert pauses and not kubeadm.is_kubeadms("s1")
    scenario.site().assert_quiet()


def test_an_external_etcd_and_the_key_of_its_secrets_are_kept(scenario):
    fresh_server(scenario)
    version, url = lab.versions("old")["slipway_versions"]["etcd"], "http://127.0.0.1:12379"
    archive = f"{lab.MIRROR}/github.com/etcd-io/etcd/releases/download/v{version}/etcd-v{version}-linux-amd64.tar.gz"
    lab.python("s1", "import sys, urllib.request; urllib.request.urlretrieve(sys.argv[1], '/tmp/etcd.tgz')", archive)
    lab.ssh("s1", "tar -xzf /tmp/etcd.tgz --strip-components=1 -C /srv")
    lab.ssh(
        "s1", f"systemd-run /srv/etcd --data-dir=/srv/data --listen-client-urls={url} --advertise-client-urls={url}"
    )
    cipher = {"secretbox": {"keys": [{"name": "theirs", "secret": base64.b64encode(b"k" * 32).decode()}]}}
    encryption = {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration"}
    encryption["resources"] = [{"resources": ["secrets"], "providers": [cipher]}]
    lab.write("s1", "/etc/kubernetes/audit/encryption.yaml", yaml.safe_dump(encryption))
    kubeadm.build({"external": {"endpoints": [url]}})
    Kube().core.create_namespaced_secret("default", {"metadata": {"name": "early"}, "stringData": {"a": "b"}})
    kubeadm.use_printed(scenario, scenario.playbook("adopt", "--check"))
    scenario.playbook("adopt", ok=False).assert_fault("s1", "slipway_confirm", "back it up")
    scenario.playbook("adopt", CONFIRM)
    assert "etcd" not in lab.running("s1") and not kubeadm.is_kubeadms("s1")
    stored = f"/srv/etcdctl --endpoints={url} get /registry/secrets/default/early"
    assert "k8s:enc:secretbox:v1:theirs" in lab.ssh("s1", stored)
    scenario.playbook("rotate", CONFIRM, "--extra-vars=slipway_rotate=secrets")
    assert "theirs" not in lab.ssh("s1", stored)
    assert Kube().core.read_namespaced_secret("early", "default").data == {"a": "Yg=="}
