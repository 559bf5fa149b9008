"""Runs that are killed, limited or met with lost servers, against a cluster whose truth is known."""

import copy
import itertools

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components import stages, units
from hypothesis import given, settings
from hypothesis import strategies as st
from unit.support.world import Server, World

NAMES = ["s1", "s2", "s3", "s4", "s5"]
SOME = st.sets(st.sampled_from(NAMES), min_size=1, max_size=2)
RUN = st.tuples(st.just("run"), st.none() | st.none() | SOME, st.none() | st.integers(1, 30), st.just(set()) | SOME)
EVENT = st.one_of(
    RUN,
    RUN,
    st.tuples(st.sampled_from(["wipe", "add", "stop"]), SOME),
    st.tuples(st.sampled_from(["stop_all", "change_etcd"])),
)


@pytest.fixture(autouse=True, scope="module")
def only_what_matters_to_quorum():
    """Rendering the other components would take most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stages.runtime, "programs", lambda node, situation: [])
        patch.setattr(stages.node_services, "programs", lambda node, situation: [])
        api = units.Program("kube-apiserver", "API", ["/api"])
        patch.setattr(stages.control_plane, "programs", lambda node, situation: [api])
        yield


def happen(world, kind, *details):
    if kind == "run":
        limit, steps, unreachable = details
        world.unreachable = unreachable
        world.run(limit, steps)
        world.unreachable = set()
    elif kind == "change_etcd":
        world.variables = {"slipway_config": {"etcd-arg": f"max-wals={next(world.ids)}"}}
    elif kind == "add":
        world.servers = {name: world.servers.get(name, Server()) for name in sorted({*world.servers, *details[0]})}
    else:
        for name in world.servers.keys() & (details[0] if details else NAMES):
            if kind == "wipe":
                world.wipe(name)
            else:
                world.servers[name].running = False


def recoverable(world):
    logs = {server.wal[0] for server in world.servers.values() if server.wal}
    if world.served:
        return world.majority(world.served, world.has_data)
    if any(server.bootstrapped or (server.ca and not server.bootstrap) for server in world.servers.values()) or logs:
        return any(world.majority(token, world.has_data) for token in logs)
    return True


def assert_recovers(world):
    """With etcd down a run cannot see who is a learner. It then starts etcd, and the next run finishes."""
    blind = any(server.wal and not server.running for server in world.servers.values())
    plan = world.run()
    if blind and not world.whole():
        plan = world.run()
    assert world.whole(), plan.faults


@settings(max_examples=40)
@given(st.sets(st.sampled_from(NAMES), min_size=1), st.none() | st.integers(1, 30), st.lists(EVENT, max_size=6))
def test_no_history_bootstraps_twice_or_loses_quorum_and_a_quorum_with_data_recovers(names, steps, events):
    world = World(sorted(names))
    world.run(steps=steps)
    for event in events:
        happen(world, *event)
    if recoverable(world):
        assert_recovers(world)
    else:
        world.run()


def cut_off_everywhere(world, limit=None):
    """The world after each number of steps of one run."""
    previous = None
    for steps in itertools.count(1):
        cut = copy.deepcopy(world)
        cut.run(limit, steps)
        if (cut.servers, cut.clusters, cut.served) != previous:
            previous = copy.deepcopy((cut.servers, cut.clusters, cut.served))
            yield cut
        if any(server.known_servers != world.servers[name].known_servers for name, server in cut.servers.items()):
            return


def bootstrapped(*names):
    world = World(names)
    world.run()
    assert world.whole()
    return world


@pytest.mark.parametrize("then", [("stop_all",), ("wipe", {"s1"})])
def test_a_bootstrap_killed_at_any_step_is_finished(then):
    for world in cut_off_everywhere(World(NAMES[:3])):
        happen(world, *then)
        if recoverable(world):
            assert_recovers(world)


def test_joins_killed_at_any_step_are_finished():
    start = bootstrapped("s1")
    happen(start, "add", {"s2", "s3"})
    for world in cut_off_everywhere(start):
        happen(world, "stop_all")
        assert_recovers(world)


def test_no_api_server_starts_while_an_initial_member_outside_the_limit_is_unmarked():
    world = next(cut for cut in cut_off_everywhere(World(NAMES[:3])) if cut.servers["s1"].bootstrapped)
    world.run(limit={"s1"})
    world.wipe("s1")
    assert_recovers(world)


@pytest.mark.parametrize("promoted", [False, True])
def test_a_join_that_was_cut_off_does_not_block_a_server_listed_before_it(promoted):
    start = bootstrapped("s1", "s2", "s3")
    happen(start, "add", {"s5"})
    world = next(
        cut
        for cut in cut_off_everywhere(start, limit={"s5"})
        if cut.servers["s5"].wal and ("s5" in cut.voters(cut.served)) == promoted
    )
    world.servers["s5"].running = not promoted
    happen(world, "add", {"s4"})
    world.run()
    assert world.whole()


def test_two_of_five_wiped_are_replaced_in_one_run():
    world = bootstrapped(*NAMES)
    happen(world, "wipe", {"s1", "s4"})
    assert_recovers(world)


def test_a_member_that_a_killed_join_has_dropped_does_not_count_against_the_quorum():
    start = bootstrapped(*NAMES[:4])
    happen(start, "wipe", {"s4"})
    world = next(cut for cut in cut_off_everywhere(start) if "s4" not in cut.voters(cut.served))
    happen(world, "wipe", {"s3"})
    happen(world, "stop_all")
    assert_recovers(world)
