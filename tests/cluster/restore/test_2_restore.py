"""Going back to the snapshot: in place, and onto fresh servers. Then on from one survivor."""

import base64
import json
from pathlib import Path

import pytest
from cluster.harness import application as app
from cluster.harness import lab, probes, workload
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM
from cluster.harness.waiting import until
from kubernetes.client import ApiException


def source(text):
    return CONFIRM, f"--extra-vars={json.dumps({'slipway_snapshot': str(text)})}"


def config_maps(kube):
    return {item.metadata.name for item in kube.core.list_namespaced_config_map("default").items}


def assert_whole():
    servers = lab.hosts("server")
    probes.assert_one_cluster(*servers)
    assert Kube().ready_nodes() == set(lab.hosts())
    for server in servers:
        assert (
            base64.b64decode(Kube(server).core.read_namespaced_secret("kept", "default").data["value"]) == b"precious"
        )


def test_the_cluster_moves_on(scenario, kube):
    scenario.site()
    assert kube.ready_nodes() == set(lab.hosts())
    kube.core.create_namespaced_config_map("default", {"metadata": {"name": "later"}})
    app.apply(app.stateful_set("later", "a1"))
    app.await_starts("later", 1)


def test_what_cannot_be_restored_is_refused_before_anything_stops(scenario, saved, tmp_path):
    before, first = lab.pids(), lab.hosts("server")[0]
    (tmp_path / "cut.age").write_bytes(Path(saved["fetched"]).read_bytes()[:-1000])
    scenario.playbook("restore", *source(tmp_path / "cut.age"), ok=False).assert_fault(first, "cut short")
    wrong = "--extra-vars=slipway_backup_passphrase=another-one"
    scenario.playbook("restore", *source(saved["s3"]), wrong, ok=False).assert_fault(first, "not the passphrase")
    other = {"server": {"slipway_host_config": {"service-cidr": "10.99.0.0/16"}}}
    run = scenario.playbook("restore", *source(saved["path"]), overlay=other, ok=False)
    run.assert_fault(first, "service-cidr is 10.43.0.0/16 in the snapshot")
    assert not run.changed
    agent = lab.hosts("agent")[0]
    lab.write(agent, "/run/providers.yaml", "kind: Other\n")
    providers = {
        "image-credential-provider-bin-dir": "/usr/bin",
        "image-credential-provider-config": "/run/providers.yaml",
    }
    run = scenario.playbook(
        "restore", *source(saved["path"]), overlay={agent: {"slipway_host_config": providers}}, ok=False
    )
    run.assert_fault(agent, "providers.yaml")

    check_run = scenario.playbook("restore", "--check", *source(Path(saved["path"]).name))
    assert check_run.changed == set(lab.hosts())
    assert not lab.restarted(before)
    assert not lab.ssh(first, f"find {lab.DATA}/server -name '*-old-*' -o -name '*restore*'")


def test_a_restore_in_place_survives_a_kill_and_leaves_no_cache_stale(scenario, kube, saved):
    revision = kube.core.list_namespaced_config_map("default").metadata.resource_version
    scenario.start("playbooks/restore.yml", *source(saved["fetched"])).kill_during("Set the old data and keys aside")
    scenario.site(ok=False).assert_fault(lab.hosts("server")[0], "cut off", "restore again")
    scenario.playbook("restore", *source(saved["fetched"]))

    assert_whole()
    kube = Kube()
    assert "later" not in config_maps(kube)
    assert int(kube.core.list_namespaced_config_map("default").metadata.resource_version) > int(revision)
    with pytest.raises(ApiException, match="410"):
        kube.core.list_namespaced_config_map("default", resource_version=revision, resource_version_match="Exact")
    watch = kube.core.list_namespaced_config_map(
        "default", watch=True, resource_version=revision, timeout_seconds=5, _preload_content=False
    )
    assert json.loads(watch.readline())["object"]["code"] == 410
    for server in lab.hosts("server"):
        assert lab.succeeds(server, f"grep -rqa configmaps/default/later {lab.DATA}/server/db/etcd-old-*")
        assert lab.exists(server, f"{lab.DATA}/server/pki-old-*/ca.key")


def test_a_volume_that_is_newer_than_the_snapshot_keeps_its_data(scenario):
    assert "made for the claim default/data-later-0, and no volume names it" in scenario.playbook("status").output
    assert lab.read("a1", f"{lab.DATA}/storage/pvc-*_data-later-0/starts").startswith("start")


def test_wiped_servers_are_restored_from_the_bucket(scenario, saved):
    lab.command("wipe", *lab.hosts("server"))
    scenario.playbook("restore", *source(saved["s3"]))
    assert_whole()
    kube, agents = Kube(), lab.hosts("agent")
    with workload.web_pods(kube, agents) as (namespace, pods):
        fetch = f"timeout 4 wget -qO- http://{pods[agents[0]]}:{workload.PORT}/"
        until("a page from the other agent", lambda: kube.execute(namespace, agents[-1], fetch) == agents[0])


def test_one_survivor_carries_the_cluster_on_with_every_write(scenario):
    *lost, survivor = lab.hosts("server")
    member = probes.members(survivor)[lab.address(survivor)]["ID"]
    everyone = ",".join(f"https://{lab.address(host)}:2379" for host in lab.hosts("server"))
    probes.etcdctl(survivor, f"--endpoints={everyone} move-leader {member:x}")
    kube, acknowledged = Kube(survivor), {f"write-{number}" for number in range(20)}
    for name in acknowledged:
        kube.core.create_namespaced_config_map("default", {"metadata": {"name": name}})
    # A write that the survivor has stored, and has not heard to be committed. force-new-cluster alone drops it.
    deaf = "iptables -I INPUT -p tcp -m multiport --ports 2380 -j DROP"
    # The shell runs the substitution first, so the write follows before the leader steps down.
    probes.etcdctl(survivor, f"put /last stored --command-timeout=1s $({deaf}); true")
    lab.command("stop", survivor)
    lab.command("wipe", *lost)
    lab.command("start", survivor)

    refused = scenario.site(ok=False)
    refused.assert_fault(survivor, "no quorum", "restore", "slipway_snapshot=survivor")
    assert not refused.changed

    scenario.playbook("restore", *source("survivor"))
    assert_whole()
    assert acknowledged <= config_maps(Kube(lost[0]))
    assert probes.etcdctl(lost[0], "get /last --print-value-only").strip() == "stored"
    scenario.site().assert_quiet()


def test_servers_must_render_one_list_of_addons(scenario):
    note = {"name": "note", "content": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note"}}}
    first, *_, last = lab.hosts("server")
    shared = {"slipway_addons": "{{ everywhere + extra | default([]) }}", "everywhere": [note]}
    differing = {"all": shared, last: {"extra": [{**note, "name": "other"}]}}
    scenario.site("--tags=addons", overlay=differing, ok=False).assert_fault(first, f"not the same as on {last}")
    scenario.site("--tags=addons", overlay={"all": shared})
    assert "note" in config_maps(Kube())
