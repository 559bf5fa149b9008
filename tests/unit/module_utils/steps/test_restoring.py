"""The plans of snapshot.yml and restore.yml, and the steps that move data."""

import json
import os
from dataclasses import replace
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files, paths
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._model.backup_steps import (
    ArchiveAccess,
    BeginRestore,
    InstallSnapshot,
    SetDataAside,
    UnpackSnapshot,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import NodeRecord, RestoreMarker
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import CheckedSnapshot, SnapshotSource, Survey
from ansible_collections.slipway.k8s.plugins.module_utils._steps import restore as restore_steps
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import restore, restore_source, snapshot
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.controller_steps import ChooseSnapshot
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders
from unit.support.archives import KEYS, members, tar

SERVERS = ("s1", "s2", "s3")
ASKED = {"slipway_snapshot": "nightly", "slipway_confirm": "default"}
SOURCE = SnapshotSource("server", "/nightly", "nightly")
NO_SECRETS = ArchiveAccess(passphrase="", s3={}, env={}, ca_certificates=[])
UNDER_WAY = RestoreMarker(paths.RESTORE_UNDER_WAY, asked="nightly", path="")


@pytest.fixture(scope="module")
def surveys():
    return builders.cluster(*SERVERS, "a1", variables={"slipway_version": "1.34.3"})


def planned(surveys, limit=None, **variables):
    return restore.plan(builders.request(surveys, {**ASKED, **variables}, limit=limit))


def checked(surveys, like, ca=builders.CA, **changes):
    """The surveys once s2 has checked a snapshot of the cluster `like`."""
    cluster = {**like["s1"].record.cluster, **changes}
    return builders.changed(surveys, "s2", snapshot=CheckedSnapshot(SOURCE, cluster, ca, "sum"))


def test_a_restore_needs_confirmation_a_source_and_every_server(surveys):
    assert "slipway_confirm=default" in builders.report(planned(surveys, slipway_confirm=""))
    assert "does not say what to restore" in builders.report(planned(surveys, slipway_snapshot=""))
    assert builders.report(planned({**surveys, "s3": Survey()})).startswith("s3: This server could not be read")
    assert "without --limit" in builders.report(planned(surveys, limit={"s1"}))
    assert "does not list, at https://192.0.2.13" in builders.report(planned({n: surveys[n] for n in SERVERS[:2]}))


def test_every_server_is_stopped_and_one_is_restored(surveys):
    plan = planned(checked(surveys, surveys))
    assert (plan.faults, plan.groups["restore"], plan.groups["restore_agents"]) == ([], list(SERVERS), ["a1"])
    assert [name for name, steps in plan.steps.items() if Task.RESTORE_INSTALL in steps] == ["s2"]
    assert plan.steps["s2"][Task.RESTORE_UNPACK].spec.token == "entropy"
    assert [len(plan.steps[name][Task.RESTORE_SET_ASIDE].spec.servers) for name in surveys] == [3, 1, 3, 3]


def test_fresh_servers_take_the_snapshots_version(surveys):
    versions = {**surveys["s1"].record.versions, "kubernetes": "1.33.1"}
    plan = planned(checked({**surveys, **builders.fresh_hosts(*SERVERS)}, surveys, versions=versions))
    assert plan.faults == []
    assert plan.steps["s2"][Task.PROVISION].spec.record.versions["kubernetes"] == "1.33.1"
    assert plan.steps["a1"][Task.RESTORE_SET_ASIDE].spec.record.versions["kubernetes"] == "1.33.1"


def test_a_restore_undoes_an_upgrade_only_once_the_data_moves(surveys):
    before = checked(surveys, surveys, versions={**surveys["s1"].record.versions, "kubernetes": "1.33.1"})
    assert "taken under kubernetes 1.33.1" in builders.report(planned(before, slipway_version="1.34.3"))
    steps = planned(before, slipway_version="1.33.4").steps["s2"]
    recorded = [steps[name].spec.record.versions["kubernetes"] for name in (Task.PROVISION, Task.RESTORE_SET_ASIDE)]
    assert recorded == ["1.34.3", "1.33.4"]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"cluster-domain": "old.example"}, "cluster-domain is old.example in the snapshot"),
        ({"versions": {"kubernetes": "../..", "etcd": "3.5.1"}}, "names no versions"),
    ],
)
def test_a_snapshot_that_does_not_fit_is_refused(surveys, changes, said):
    plan = planned(checked(surveys, surveys, **changes))
    assert said in builders.report(plan)
    assert not plan.steps


def test_what_site_would_refuse_is_refused_first(surveys):
    busy = {**surveys, "s3": builders.fresh("s3", listeners={"tcp/6443": "nginx"})}
    assert "in use by nginx" in builders.report(planned(checked(busy, surveys)))


def test_hosts_of_another_cluster_get_a_new_identity(surveys):
    plan = planned(checked(surveys, surveys, ca="d" * 64, id="e" * 64))
    assert all(plan.steps[name][Task.RESTORE_SET_ASIDE].spec.foreign_identity for name in surveys)
    assert "another cluster" in plan.warnings[0]


def test_site_keeps_off_a_restore_that_was_cut_off_and_finishes_one_that_was_not(surveys):
    cut = {**builders.fresh_hosts(*SERVERS), "s1": builders.fresh("s1", restore=UNDER_WAY)}
    assert "restore again" in builders.report(builders.plan(cut))
    assert "was cut off" in builders.report(planned(cut, slipway_snapshot="survivor"))
    done = builders.changed(surveys, "s1", restore=replace(UNDER_WAY, state=paths.RESTORE_INSTALLED))
    assert builders.plan(done).steps["s1"][Task.RESTORE_FINISH].spec.servers == list(SERVERS)


def test_a_survivor_is_rescued_only_without_quorum_and_only_once(surveys):
    assert not planned(surveys, slipway_snapshot="survivor").steps
    assert "Name a snapshot" in builders.report(planned(builders.fresh_hosts("s1"), slipway_snapshot="survivor"))
    cut = {"s1": builders.fresh("s1", restore=replace(UNDER_WAY, asked="survivor", path="/rescued"))}
    assert planned(cut, slipway_snapshot="survivor").steps["s1"][Task.RESTORE_FIND].spec.paths == ["/rescued"]


def choose(asked, local="", folder="", **found):
    answers = {name: {"path": "", **found.get(name, {})} for name in SERVERS}
    host, source = restore_source.choose(ChooseSnapshot(asked, SERVERS, folder, NO_SECRETS), answers, local)
    return host, source.kind, source.path


def test_a_name_is_sought_on_the_servers_then_the_controller_then_the_bucket():
    assert choose("n.tar", "/here", "s3://b/f", s3={"path": "/d/n.tar"}) == ("s3", "server", "/d/n.tar")
    assert choose("n.tar", "/here", "s3://b/f") == ("s1", "controller", "/here")
    assert choose("n.tar", "", "s3://b/f") == ("s1", "s3", "s3://b/f/n.tar.age")
    with pytest.raises(SlipwayError, match="There is no file"):
        choose("/n.tar", "", "s3://b/f")


def test_of_several_survivors_the_one_with_the_latest_log_is_taken():
    longer, later = ({"position": position, "etcd_cluster": 1} for position in ([2, 90], [3, 80]))
    assert choose("survivor", s1=longer, s3=later)[0] == "s3"
    with pytest.raises(SlipwayError, match="different etcd clusters"):
        choose("survivor", s1=longer, s3={**later, "etcd_cluster": 2})


def test_no_archive_leaves_a_server_without_a_passphrase(surveys):
    for variables in ({"slipway_snapshot_fetch": "d"}, {"slipway_config": {"etcd-s3": True, "etcd-s3-bucket": "b"}}):
        assert "Set slipway_backup_passphrase" in builders.report(snapshot.plan(builders.request(surveys, variables)))


def test_a_snapshot_is_taken_on_a_server_that_works(surveys):
    assert snapshot.plan(builders.request({**surveys, "s1": Survey()})).groups["snapshot"] == ["s2"]


def test_a_limit_without_a_server_is_not_called_an_outage(surveys):
    assert "the limit holds none" in builders.report(snapshot.plan(builders.request(surveys, limit=["a1"])))
    down = builders.request({**surveys, "s1": builders.stopped(surveys["s1"])}, limit=["s1"])
    assert "working etcd" in builders.report(snapshot.plan(down))


def test_a_second_restore_of_one_snapshot_does_not_go_back_behind_the_first():
    assert restore_steps.bump(500, builders.NOW + 60) > restore_steps.bump(500, builders.NOW) + 1_000_000
    assert restore_steps.bump(2**52, builders.NOW) == restore_steps.LEAST_BUMP


def test_a_restore_killed_at_any_write_deletes_nothing_and_is_marked_while_half_done(machine, monkeypatch):
    layout = machine.layout
    for path in (f"{layout.wal}/0.wal", layout.key("ca.key"), layout.bootstrapped):
        files.write(path, "old")
    files.write(f"{machine.root}/archive", tar([*members(), ("pki/founding.json", b"{}")]))

    def etcdutl(argv, **_):
        for word in argv:
            if word.startswith("--data-dir="):
                files.write(f"{word.partition('=')[2]}/member/wal/0.wal", "new")
        return SimpleNamespace(stdout=json.dumps({"revision": 5}))

    monkeypatch.setattr(restore_steps, "run", etcdutl)
    source = replace(SOURCE, path=f"{machine.root}/archive")
    set_aside = SetDataAside(layout.data, "me", first=True, foreign_identity=False, record=NodeRecord(), servers=[])

    def act():
        restore_steps.prepare(UnpackSnapshot(source, NO_SECRETS, machine.access, checksum="", token="t"), False)
        restore_steps.begin(BeginRestore(layout.data, "nightly", source), False)
        restore_steps.clear(set_aside, False)
        restore_steps.install(InstallSnapshot(layout.data), False)

    def live():
        return files.read_bytes(f"{layout.wal}/0.wal"), files.read_bytes(layout.key("ca.key"))

    for _ in machine.killed_at_each_write(act):
        assert live() == (b"old", b"old") or files.read_json(layout.restore)["state"] == paths.RESTORE_UNDER_WAY
        act()
        assert live() == (b"new", KEYS["ca.key"])
        assert not os.path.exists(layout.bootstrap)
        assert sum(content == b"old" for _, content in machine.files().values()) == 2
