"""Changes that fail, or that would. None leaves a host worse than it was."""

import contextlib
import json

import pytest
from cluster.harness import lab, probes
from cluster.harness.kube import api_ready
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until

pytestmark = pytest.mark.full

SERVERS = ("s1", "s2", "s3")
DB = f"{lab.DATA}/server/db"
UNITS = "/etc/systemd/system"
# bbolt's two first pages stay, so that only etcd itself can find the damage.
SPOIL_PAGES = f"""
import os, random
with open("{DB}/etcd/member/snap/db", "r+b") as database:
    database.seek(8192)
    database.write(random.Random(1).randbytes(os.path.getsize(database.name) - 8192))
"""


def with_argument(option, argument):
    # slipway_server_config holds what the earlier tests have kept.
    return {"server": {"slipway_host_config": {option: [argument]}}}


def assert_takes_writes(kube):
    kube.core.create_namespaced_config_map("default", {"metadata": {"name": "trial"}})
    kube.core.delete_namespaced_config_map("trial", "default")
    assert not probes.etcdctl("s1", "alarm list").strip()


def while_etcd_is_stopped(host, script):
    units = "slipway-kube-apiserver slipway-etcd"
    lab.ssh(host, f"set -e; for unit in {units}; do systemctl stop $unit; done; {script}; systemctl start {units}")
    probes.await_servers(host)


@contextlib.contextmanager
def etcd_on_its_own_disk(host):
    aside = f"{lab.DATA}-db"
    mount = f"mount -t tmpfs -o size=512m,nr_inodes=200 none {DB}"
    while_etcd_is_stopped(host, f"mv {DB} {aside}; mkdir {DB}; {mount}; cp -a {aside}/. {DB}; rm -r {aside}")
    try:
        yield
    finally:
        move_back = f"cp -a {DB} {aside}; umount {DB}; rmdir {DB}; mv {aside} {DB}"
        while_etcd_is_stopped(host, f"rm -rf {DB}/filler; {move_back}")


def test_a_full_disk_is_refused_before_anything_stops(scenario):
    change = with_argument("etcd-arg", "max-snapshots=4")
    with etcd_on_its_own_disk("s1"):
        processes = {key: pid for key, pid in lab.pids().items() if key[1] in ("etcd", "kube-apiserver")}
        # Without inodes no file can be written, and yet the running etcd is unharmed.
        lab.ssh("s1", f"mkdir {DB}/filler; touch {DB}/filler/$(seq -s ' {DB}/filler/' 200) 2>/dev/null; true")
        scenario.site(overlay=change, ok=False).assert_fault("s1", DB, "no free inodes", "Nothing was stopped")
        lab.ssh(
            "s1", f"rm -r {DB}/filler; fallocate -l $(($(df --output=avail {DB} | tail -n 1) - 16384))K {DB}/filler"
        )
        scenario.site(overlay=change, ok=False).assert_fault("s1", DB, "MiB free", "Nothing was stopped")
        assert not lab.restarted(processes) & set(processes)


def test_an_api_server_that_refuses_the_nodes_goes_back_on_the_first_server(scenario, kube, writer):
    arguments, others = lab.argv("s1", "kube-apiserver"), lab.pids(lab.hosts()[1:])
    run = scenario.site(overlay=with_argument("kube-apiserver-arg", "authorization-mode=RBAC"), ok=False)
    run.assert_fault("s1", "kube-apiserver to serve the node s1", "403", "restored and are running again")
    assert lab.argv("s1", "kube-apiserver") == arguments
    assert not lab.restarted(others)
    assert kube.ready_nodes() == set(lab.hosts())
    writer.assert_undisturbed()


def test_a_quota_below_the_databases_size_is_refused_before_anything_stops(scenario, kube):
    processes, change = lab.pids(), with_argument("etcd-arg", "quota-backend-bytes=8192")
    for arguments in (["--check"], []):
        run = scenario.site(*arguments, overlay=change, ok=False)
        run.assert_fault("s1", "a quota of 8192 bytes", "Nothing was stopped")
    assert not lab.restarted(processes)
    assert_takes_writes(kube)


def test_an_etcd_that_is_healthy_and_takes_no_write_goes_back(scenario, kube):
    others = lab.pids(lab.hosts()[1:])
    run = scenario.site(overlay=with_argument("etcd-arg", "max-request-bytes=16"), ok=False)
    run.assert_fault("s1", "etcd to take a write", "restored and are running again")
    assert not {name for _, name in lab.restarted(others)} & {"etcd", "kube-apiserver"}
    assert_takes_writes(kube)


def test_a_run_that_loses_the_lock_stops_nothing_more(scenario, kube):
    before = lab.pids(SERVERS)
    running = scenario.start("site.yml", overlay=with_argument("etcd-arg", "max-snapshots=4"))
    try:
        until("s1's API server to begin its stop", lambda: not api_ready("s1", kube.ca), 120, pause=0.1)
        [held] = json.loads(probes.etcdctl("s2", "get /slipway/lock --write-out=json"))["kvs"]
        probes.etcdctl("s2", f"lease revoke {held['lease']:x}")
        run = running.wait(ok=False)
    finally:
        running.kill()
    run.assert_fault("s1", "lost the cluster's lock", "Started again: slipway-kube-apiserver.service")
    probes.await_servers("s1")
    assert {key for key in lab.restarted(before) if key[1] in ("etcd", "kube-apiserver")} == {("s1", "kube-apiserver")}
    assert not lab.succeeds("s1", f"grep -qs 'max-snapshots: 4' {DB}/etcd/* {lab.DATA}/config/*")


def test_a_damaged_member_is_named_and_holds_up_no_repair(scenario, kube):
    lab.ssh("s3", "systemctl stop slipway-kube-apiserver; systemctl stop slipway-etcd")
    lab.python("s3", SPOIL_PAGES)
    lab.ssh("s1", "systemctl stop slipway-kube-apiserver")
    run = scenario.site(ok=False)
    run.assert_fault("s3", "damaged data", f"move {DB}/etcd/member elsewhere")
    assert "goroutine" not in "".join(run.faults)
    assert run.hosts_with("failures") == {"s3"}
    assert api_ready("s1", kube.ca)

    lab.ssh("s3", f"systemctl stop slipway-etcd; mv {DB}/etcd/member /srv/damaged-member")
    scenario.site()
    probes.assert_one_cluster(*SERVERS)
    lab.ssh("s3", "rm -r /srv/damaged-member")


def test_a_restore_that_fails_before_data_moves_starts_the_servers_again(scenario, kube):
    scenario.playbook("snapshot")
    [path] = lab.ssh("s1", f"ls -t {DB}/snapshots/* | head -n 1").split()
    kube.core.create_namespaced_config_map("default", {"metadata": {"name": "after-the-snapshot"}})
    before = lab.pids()
    lab.ssh("s2", f"mount --bind {UNITS} {UNITS} && mount -o remount,bind,ro {UNITS}")
    try:
        run = scenario.playbook("restore", CONFIRM, f"--extra-vars=slipway_snapshot={path}", ok=False)
    finally:
        lab.ssh("s2", f"umount {UNITS}")
    run.assert_fault("s2", UNITS, "read-only")
    assert "the servers were started again" in "".join(run.warnings)
    probes.await_servers(*SERVERS)
    until("every unit to run again", lambda: set(lab.pids()) == set(before))
    assert {host for host, name in lab.restarted(before) if name == "etcd"} == {"s1", "s3"}
    for host in SERVERS:
        assert not lab.ssh(host, f"find {lab.DATA}/server -name 'pki-old-*' -o -name '*restore*'")
        assert all(lab.units(host, "UnitFileState")[name] == "enabled" for name in lab.running(host))
    kube.core.delete_namespaced_config_map("after-the-snapshot", "default")


def test_the_cluster_is_as_it_was(scenario, kube):
    until("every node to be Ready", lambda: kube.ready_nodes() == set(lab.hosts()))
    scenario.site().assert_quiet()
