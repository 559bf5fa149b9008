"""Each of Slipway's files on a server and on an agent is removed, or cut short, and site.yml puts it back.

SLIPWAY_SWEEP chooses the files. Unset, it is a sample that SLIPWAY_SWEEP_SEED picks. `all` takes every file, many to a
run of site.yml. Anything else is a pattern for paths, such as `*/pki/*`, whose files then get a run each.
"""

import os
import random

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._model import own_state
from cluster.harness import lab, probes
from cluster.harness.kube import Kube
from cluster.restore import sweep

pytestmark = pytest.mark.full

CHOICE = os.environ.get("SLIPWAY_SWEEP", "")
SEED = os.environ.get("SLIPWAY_SWEEP_SEED", "1")
SAMPLE = 20
RECORD = f"{lab.DATA}/node.json"


def swept():
    """The client writes through the first agent."""
    return lab.hosts("server")[0], lab.hosts("agent")[-1]


def chosen(host, how):
    """The files for each run."""
    # To cut a link short is to cut its file, which has its own turn. The kubelet's have none.
    links = lab.ssh(host, "find /etc /usr/local -type l -lname '*slipway*'").splitlines()
    paths = [path for path in sweep.walk(host) if how == "remove" or path not in links]
    if CHOICE == "all":
        return sweep.groups(paths)
    if CHOICE:
        return [[path] for path in paths if sweep.matches(path, CHOICE)]
    picker = random.Random(f"{SEED} {how}")
    first, second, *others = sweep.groups(paths)
    half = picker.choice((first, second))
    return [picker.sample(half, min(SAMPLE, len(half))) + picker.choice(others)]


def test_every_file_on_the_hosts_is_declared(scenario):
    scenario.site()
    listed = own_state.declared(Layout(lab.DATA))
    for host in swept():
        paths = [path for path in sweep.walk(host) if not sweep.matches(path, *sweep.SPENT)]
        assert {RECORD, "/opt/slipway/node.pyz", "/etc/systemd/system/slipway-kubelet.service"} < set(paths)
        assert [path for path in paths if not own_state.entry_for(path, listed)] == []


@pytest.mark.parametrize("how", ["remove", "halve", "empty"] if CHOICE else ["remove", "halve"])
def test_lost_files_are_mended_while_the_api_answers(scenario, writer, how):
    server = swept()[0]
    runs = lab.each(lambda host: chosen(host, how), swept())
    untouched = lab.pids(set(lab.hosts()) - set(swept()))
    for turn in range(max(map(len, runs.values()))):
        before = {host: sweep.describe(host, own[turn]) for host, own in runs.items() if turn < len(own)}
        member = probes.members(server)[lab.address(server)]["ID"]
        for host, seen in before.items():
            # A rejoin has replaced etcd's files since the walk.
            before[host] = {path: found for path, found in seen.items() if found}
            print(f"{how} on {host}, {len(before[host])} files:", *before[host])
            sweep.damage(host, how, before[host])
        scenario.site()
        assert {host: sweep.unmended(host, seen) for host, seen in before.items()} == {host: [] for host in before}
        lost_data = any(sweep.matches(path, *sweep.ETCD_DATA) for path in before.get(server, ()))
        assert (probes.members(server)[lab.address(server)]["ID"] != member) == lost_data
        scenario.site().assert_quiet()
    writer.assert_undisturbed()
    assert not lab.restarted(untouched)
    probes.assert_one_cluster(*lab.hosts("server"))


def test_a_host_without_its_record_is_named_and_not_taken_for_a_blank_one(scenario):
    before = lab.pids()
    for host in swept():
        lab.ssh(host, f"mkdir /root/record && mv {RECORD} {RECORD}.bak /root/record")
    refused = scenario.site(ok=False)
    for host in swept():
        refused.assert_fault(host, f"{RECORD} is missing")
        lab.ssh(host, f"mv /root/record/* {lab.DATA} && rmdir /root/record")
    assert len(refused.faults) == 1
    assert not refused.changed
    assert not lab.restarted(before)


def test_the_mended_hosts_boot_from_their_files(scenario):
    lab.command("stop", *swept())
    lab.command("start", *swept())
    probes.await_servers(*lab.hosts("server"))
    for host in swept():
        Kube().await_boot(host)
    scenario.site().assert_quiet()
