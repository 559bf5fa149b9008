"""A second cluster on s2, beside the one on s1 and a1. Both are named `default`. In the end the first moves to s2."""

import json

import pytest
import yaml
from cluster.harness import addons, lab
from cluster.harness.kube import Kube
from cluster.harness.scenario import CONFIRM

pytestmark = pytest.mark.full

TOKEN = "f3a9c1d07b5e4268"
NO_EXPORT = {"slipway_kubeconfig": "none"}
# What a variables file gives the second cluster.
VARIABLES = {
    "slipway_config": {"token": TOKEN, "etcd-snapshot-retention": 50, "node-label": ["tier=gold"]},
    "slipway_addons": [{"name": "note", "content": addons.config_map("note", text="kept")}],
}
PLAYBOOKS = ("site", "status", "verify", "reboot", "remove_node", "reset", "snapshot", "restore", "rotate_certs")
ANSWERS = (CONFIRM, "--extra-vars=slipway_remove=a1", "--extra-vars=slipway_snapshot=nightly")


def only(scenario, servers=(), agents=(), **variables):
    """The arguments for a run with these hosts of the lab, in these groups."""
    shared = yaml.safe_load((lab.OUTPUT / "inventory.yml").read_text())["all"]["vars"]
    groups = {
        group: {"hosts": {name: {"ansible_host": lab.address(name)} for name in names}}
        for group, names in (("server", servers), ("agent", agents))
        if names
    }
    path = scenario.logs / f"inventory-{'+'.join(servers)}-{'+'.join(agents)}.yml"
    path.write_text(yaml.safe_dump({"all": {"vars": shared, "children": groups}}))
    return {"inventories": [path], "overlay": {"all": variables}}


def cluster_id(host):
    return json.loads(lab.read(host, f"{lab.DATA}/node.json"))["cluster_id"]


def warned(run, *words):
    said = " ".join(run.output.split()).split("[WARNING]")[1:]
    return any(all(word in warning for word in words) for warning in said)


def test_each_cluster_has_an_id_of_its_own_from_its_first_run(scenario):
    lab.add_blank("s2")
    second = only(scenario, ["s2"], **NO_EXPORT, **VARIABLES)
    scenario.site(**second)
    scenario.site(**second).assert_quiet()
    assert cluster_id("s1") == cluster_id("a1") != cluster_id("s2")


def test_a_run_without_the_variables_file_says_what_it_deletes_and_why(scenario):
    forgotten = only(scenario, ["s2"], **NO_EXPORT)
    for arguments in (["--check"], []):
        run = scenario.site(*arguments, **forgotten)
        assert warned(run, "s2", "etcd-snapshot-retention is not set", "from 50 to 5", "deletes"), run.tail
        assert warned(run, "no longer has the addon note"), run.tail
        assert warned(run, "No token is set"), run.tail
        assert warned(run, "s2 loses tier", "node-label"), run.tail


def test_every_playbook_refuses_two_clusters_and_says_which_host_belongs_where(scenario):
    processes, ids = lab.pids(), lab.each(cluster_id)
    for name in PLAYBOOKS:
        started = [scenario.start(f"playbooks/{name}.yml", *ANSWERS, *mode) for mode in ([], ["--check"])]
        for run in [each.wait(ok=False) for each in started]:
            for host, own in ids.items():
                run.assert_fault(host, own[:12], "2 different clusters")
            assert not run.changed
    assert not lab.restarted(processes)


def test_another_clusters_agent_and_another_clusters_variables_are_refused(scenario):
    stray = scenario.start("playbooks/reset.yml", CONFIRM, **only(scenario, ["s2"], ["a1"]))
    misnamed = scenario.start("site.yml", **only(scenario, ["s2"], slipway_cluster_name="staging", **NO_EXPORT))
    stray.wait(ok=False).assert_fault("a1", cluster_id("a1")[:12], f"servers are at {lab.address('s1')}")
    misnamed.wait(ok=False).assert_fault("s2", "slipway_cluster_name", "'default'", "'staging'")


def test_a_reset_limited_to_one_cluster_spares_the_other(scenario):
    first = only(scenario, ["s1"], ["a1"], slipway_backup_passphrase=TOKEN)
    scenario.playbook("snapshot", f"--extra-vars=slipway_snapshot_fetch={scenario.logs}/fetched", **first)
    processes = lab.pids(["s2"])
    scenario.playbook("reset", CONFIRM, "--limit=s1")
    assert not lab.exists("s1", lab.DATA)
    assert not lab.KUBECONFIG.exists()
    assert not lab.restarted(processes)


def test_a_restore_takes_over_another_clusters_server_and_keeps_the_id(scenario):
    [snapshot] = (scenario.logs / "fetched").iterdir()
    variables = {"slipway_snapshot": str(snapshot), "slipway_backup_passphrase": TOKEN}
    moved = only(scenario, ["s2"], ["a1"], slipway_config={"token": TOKEN}, **variables)
    before = cluster_id("a1")
    run = scenario.playbook("restore", CONFIRM, **moved)
    assert warned(run, "another cluster than the one on s2."), run.tail
    assert cluster_id("s2") == cluster_id("a1") == before
    assert Kube().ready_nodes() == {"s2", "a1"}


def test_the_id_reaches_an_agent_that_joins_by_token(scenario):
    config = {"server": f"https://{lab.address('s2')}:6443", "token": TOKEN}
    scenario.site(**only(scenario, agents=["s1"], slipway_config=config))
    assert cluster_id("s1") == cluster_id("s2")
