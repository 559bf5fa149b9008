import os
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import etcd_member
from ansible_collections.slipway.k8s.plugins.module_utils._components import converge
from ansible_collections.slipway.k8s.plugins.module_utils._model.component_steps import StartComponents
from ansible_collections.slipway.k8s.plugins.module_utils._model.etcd_steps import (
    AnnounceLearner,
    FinishBootstrap,
    PromoteMember,
)
from unit.support.machine import peer


def announce(machine, *later):
    return etcd_member.announce(AnnounceLearner(machine.access, 5, [[name, peer(name)] for name in later]), False)


def start(machine):
    return converge.start(StartComponents(machine.layout.data, [machine.component("etcd")], 5), False)


def promote(machine):
    return etcd_member.promote(PromoteMember(machine.access, machine.component("etcd"), 5), False)


def finish_bootstrap(machine):
    return etcd_member.finish_bootstrap(FinishBootstrap(machine.access, machine.component("etcd"), 5), False)


def join(machine, *later):
    return [announce(machine, *later), start(machine), promote(machine)]


def old_logs(machine):
    return [content for name, (_, content) in machine.files().items() if "etcd-old-" in name]


@pytest.fixture
def joiner(machine):
    machine.add_member("s1")
    machine.add_member("s2")
    return machine


@pytest.mark.parametrize("past", ["new", "wiped", "removed"])
def test_a_join_killed_at_any_write_converges_and_keeps_old_data(joiner, past):
    if past == "wiped":
        joiner.add_member("me", up=False)
    if past == "removed":
        for path in (f"{joiner.layout.wal}/0.wal", joiner.layout.bootstrapped, joiner.layout.bootstrap):
            files.write(path, "old")

    def observe():
        marks = os.path.exists(joiner.layout.bootstrapped), os.path.exists(joiner.layout.bootstrap)
        return joiner.voters(), len(joiner.memory.members), marks, old_logs(joiner)

    joiner.assert_converges(lambda: join(joiner), observe)
    assert observe() == (["me", "s1", "s2"], 3, (True, False), [b"old"] * (past == "removed"))
    outcomes = join(joiner)
    assert [outcome.changes for outcome in outcomes] == [[], [], []]
    assert outcomes[0].output["initial_cluster"] == f"me={peer('me')},s1={peer('s1')},s2={peer('s2')}"


def test_a_server_that_lost_only_its_log_gets_a_new_identity(joiner):
    join(joiner)
    old = joiner.memory.members[-1]["ID"]
    joiner.stop("slipway-etcd.service")
    os.remove(f"{joiner.layout.wal}/0.wal")
    join(joiner)
    assert joiner.voters() == ["me", "s1", "s2"]
    assert joiner.memory.members[-1]["ID"] != old


@pytest.mark.parametrize("marker_too", [False, True])
def test_a_server_that_has_its_log_but_no_database_gets_a_new_identity(joiner, marker_too):
    join(joiner)
    old = joiner.memory.members[-1]["ID"]
    os.remove(joiner.layout.database)
    if marker_too:
        os.remove(joiner.layout.bootstrapped)
    etcd_member.announce(AnnounceLearner(joiner.access, 5, [], lost_files=True), False)
    start(joiner)
    promote(joiner)
    assert joiner.voters() == ["me", "s1", "s2"]
    assert joiner.memory.members[-1]["ID"] != old


def test_a_dead_voter_is_dropped_only_if_the_plan_saw_it_fresh(joiner):
    joiner.add_member("s3", up=False)
    with pytest.raises(SlipwayError, match="s3 is not healthy"):
        join(joiner)
    assert joiner.voters() == ["s1", "s2", "s3"]
    join(joiner, "s2", "s3")
    assert joiner.voters() == ["me", "s1", "s2"]


def test_a_dead_learner_makes_room(joiner):
    joiner.add_member("s9", up=False, learner=True, started=False)
    join(joiner)
    assert len(joiner.memory.members) == len(joiner.voters()) == 3


def test_a_running_member_of_the_same_name_is_not_replaced(joiner):
    joiner.access = replace(joiner.access, node_name="s2")
    with pytest.raises(SlipwayError, match="already has the name or address"):
        join(joiner)
    assert len(joiner.memory.members) == 2


def test_a_learner_that_does_not_answer_gets_no_vote(joiner):
    announce(joiner)
    with pytest.raises(SlipwayError, match=r"(?s)no vote yet.*the last words"):
        promote(joiner)
    assert joiner.voters() == ["s1", "s2"]
    assert not os.path.exists(joiner.layout.bootstrapped)


def test_the_marker_waits_for_every_initial_member_and_survives_any_kill(joiner):
    joiner.add_member("me")
    joiner.add_member("s3", up=False, started=False)
    start(joiner)
    with pytest.raises(SlipwayError, match="has not started"):
        finish_bootstrap(joiner)
    assert not os.path.exists(joiner.layout.bootstrapped)
    joiner.memory.members.pop()
    joiner.assert_converges(lambda: finish_bootstrap(joiner), joiner.state)
    assert os.path.exists(joiner.layout.bootstrapped)


def test_the_data_of_a_member_that_was_replaced_is_set_aside(joiner):
    join(joiner)
    joiner.stop("slipway-etcd.service")
    files.write_json(joiner.layout.member, {"id": "replaced"})
    join(joiner)
    assert joiner.voters() == ["me", "s1", "s2"]
    assert len(old_logs(joiner)) >= 1
    assert files.read_json(joiner.layout.member)["id"] == f"{joiner.memory.members[-1]['ID']:x}"
