"""An adopted cluster is an ordinary one."""

import subprocess

from cluster.adopt import kubeadm_cluster as kubeadm
from cluster.harness import application as app
from cluster.harness import lab, probes, workload
from cluster.harness.addons import config_map, get
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until


def test_site_and_adopt_are_quiet_and_the_way_back_is_closed(scenario):
    scenario.site().assert_quiet()
    scenario.playbook("adopt", CONFIRM).assert_quiet()
    refusal = lab.command("ssh", "a1", "python3 /opt/slipway/node.pyz back-to-kubeadm", check=False)
    assert refusal.returncode and "has finished" in refusal.stderr


def test_each_host_reboots_without_kubeadm(scenario):
    before, starts = lab.each(lab.boot_id), app.starts("db")
    scenario.playbook("reboot", CONFIRM, "--extra-vars=slipway_serial=100%")
    assert not set(before.values()) & set(lab.each(lab.boot_id).values())
    assert not any(lab.each(lambda host: lab.succeeds(host, "systemctl is-active kubelet")).values())
    until("the volume's data", lambda: app.starts("db") > starts, 90)


def test_a_new_agent_and_a_wiped_server_get_slipways_containerd(scenario):
    lab.add_blank("s3", "a3")
    policy = "/etc/kubernetes/audit/policy.yaml"
    lab.write("s3", policy, lab.read("s1", policy))
    scenario.site()
    assert {host for host in lab.hosts() if "containerd" in lab.running(host)} == {"s3", "a3"}
    probes.assert_one_cluster(*lab.hosts("server"))
    workload.check(Kube())
    scenario.remove_node("a3")
    lab.command("remove", "a3")


def test_it_is_upgraded(scenario):
    scenario.keep({"all": {"slipway_version": lab.versions("default")["slipway_version"]}})
    scenario.site()
    assert {node.status.node_info.kubelet_version[:5] for node in Kube().nodes().values()} == {"v1.34"}


def test_a_snapshot_is_restored(scenario):
    app.apply(config_map("before"))
    scenario.playbook("snapshot", "--limit=s1")
    name = lab.ssh("s1", f"ls -t {lab.DATA}/server/db/snapshots").split()[0]
    app.apply(config_map("after"))
    scenario.playbook("restore", CONFIRM, f"--extra-vars=slipway_snapshot={name}")
    names = {each["metadata"]["name"] for each in get("default", "configmaps")["items"]}
    assert "before" in names and "after" not in names
    assert Kube().nodes()["s1"].metadata.labels["node-role.kubernetes.io/control-plane"] == ""


def test_a_rotation_encrypts_what_kubeadm_left_plain(scenario):
    stored = "get /registry/secrets/default/from-kubeadm"
    assert "plain-until-rotated" in probes.etcdctl("s1", stored)
    scenario.playbook("rotate", CONFIRM, "--extra-vars=slipway_rotate=secrets")
    assert "plain-until-rotated" not in probes.etcdctl("s1", stored) and get("default", "secret", "from-kubeadm")


def test_a_rotation_ends_the_old_admin_conf(scenario):
    def old_file_works():
        asked = ["kubectl", f"--kubeconfig={scenario.logs / 'admin.conf'}", "get", "nodes"]
        done = subprocess.run(asked, capture_output=True, text=True, timeout=60)
        assert not done.returncode or "Forbidden" in done.stderr, done.stderr
        return not done.returncode

    assert old_file_works()
    scenario.playbook("rotate", CONFIRM, "--extra-vars=slipway_rotate=admins")
    assert not old_file_works() and get("default", "nodes") and not kubeadm.is_kubeadms("s1")
