"""Upgrade, growth, a bad argument, a restore and a change of executor. Those of other scenarios are their checks."""

from cluster.grow_and_replace import test_1_more_servers as growing
from cluster.harness import lab, probes
from cluster.harness.waiting import until
from cluster.high_availability import test_1_changes as changes
from cluster.restore import test_2_restore as restoring
from cluster.static_pods import pods
from cluster.upgrade import test_1_upgrade as upgrading

SERVERS = ("s1", "s2", "s3")


def test_an_upgrade_takes_the_pods_to_the_new_images(scenario, kube, writer):
    scenario.keep({"all": lab.versions("new")})
    scenario.playbook("upgrade")
    writer.assert_nothing_lost()
    upgrading.test_all_is_new_and_one_generation_is_kept(scenario, kube)
    assert lab.ssh("s1", "kubectl get --raw /version").count(f'"v{upgrading.NEW}') == 1


def test_two_servers_join(scenario, kube, writer, secret_survives):
    lab.add_blank("s2", "s3")
    pods.give_audit_policy("s2", "s3")
    growing.assert_a_run_completes_three_servers(scenario, kube, writer, secret_survives, "s2")
    pods.mirrored(*SERVERS)
    # Their kubelets were restarted under running pods, and before they had reported.
    assert [lab.units(host, "NRestarts")["etcd"] for host in SERVERS] == ["0"] * 3


test_an_invalid_argument_is_rolled_back = changes.test_an_invalid_argument_is_rolled_back_and_goes_no_further


def test_after_a_power_cut_an_etcd_without_its_data_does_not_start():
    member = f"{lab.DATA}/server/db/etcd/member"
    lab.ssh("s3", f"systemctl stop slipway-kube-apiserver slipway-etcd && mv {member} {member}.away")
    with lab.powered_off("s3"):
        pass
    until("the start condition", lambda: "data is gone" in lab.ssh("s3", "journalctl --unit=slipway-etcd --lines=5"))
    until("the kubelet", lambda: "kubelet" in lab.running("s3"))
    assert not lab.succeeds("s3", f"test -e {member} || ls -L {lab.DATA}/agent/pod-manifests/*")
    lab.ssh("s3", f"mv {member}.away {member}")
    probes.await_servers(*SERVERS)


def test_a_restore_in_place(scenario, kube):
    kube.core.create_namespaced_secret("default", {"metadata": {"name": "kept"}, "stringData": {"value": "precious"}})
    lab.ssh("s1", "systemctl start slipway-snapshot.service")
    path = lab.ssh("s1", f"ls {lab.DATA}/server/db/snapshots/etcd-snapshot-*").split()[-1]
    kube.core.create_namespaced_config_map("default", {"metadata": {"name": "later"}})
    restoring.test_a_restore_in_place_survives_a_kill_and_leaves_no_cache_stale(scenario, kube, {"fetched": path})
    pods.mirrored(*SERVERS)


def test_the_executor_changes_both_ways_and_no_write_fails(scenario, writer):
    scenario.keep({"all": {"slipway_patches": ""}})
    scenario.site(overlay={"all": {"slipway_executor": "systemd"}})
    assert all(lab.argv(host, name)[0].startswith("/opt/") for host in SERVERS for name in pods.COMPONENTS)
    pods.mirrored()
    writer.assert_undisturbed()

    agent = lab.pids(lab.hosts("agent"))
    scenario.site()
    pods.mirrored(*SERVERS)
    probes.assert_one_cluster(*SERVERS)
    assert not lab.restarted(agent)
    writer.assert_undisturbed()
    scenario.site().assert_quiet()
