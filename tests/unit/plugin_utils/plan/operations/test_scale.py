"""How the plan grows with the cluster, counted in lines of Python that run. Nothing here reads a clock."""

import sys

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import site
from unit.support import builders

SERVERS = ("s1", "s2", "s3")
PROXY = {"slipway_env": {"http_proxy": "http://proxy.example:3128"}}


def names(agents):
    return [*SERVERS, *(f"a{number}" for number in range(10, 10 + agents))]


def built(agents, version="1.34.3"):
    return builders.cluster(*names(agents), variables={**PROXY, "slipway_version": version})


RUNS = {
    "install": lambda agents: builders.request(builders.fresh_hosts(*names(agents)), PROXY),
    "quiet": lambda agents: builders.request(built(agents), PROXY),
    "restart": lambda agents: builders.request(built(agents), {**PROXY, "slipway_config": {"kubelet-arg": ["v=2"]}}),
    "upgrade": lambda agents: builders.request(built(agents, "1.33.4"), {**PROXY, "slipway_version": "1.34.3"}),
}


def lines_run(request):
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += 1
        return note

    earlier = sys.gettrace()
    # The libraries' caches would make the count depend on what ran before.
    sys.settrace(lambda frame, event, argument: note if "/plugins/" in frame.f_code.co_filename else None)
    try:
        assert not site.plan(request).faults
    finally:
        sys.settrace(earlier)
    return count


@pytest.mark.parametrize("run", RUNS)
def test_each_further_agent_costs_the_same(run):
    site.plan(RUNS[run](2))
    few, more, most = (lines_run(RUNS[run](agents)) for agents in (2, 5, 8))
    assert most - more == more - few > 0


@pytest.mark.parametrize("run", ["install", "restart", "upgrade"])
def test_what_an_agent_is_sent_does_not_depend_on_the_other_agents(run):
    small, large = (site.plan(RUNS[run](agents)).steps["a10"] for agents in (2, 20))
    assert small == large
    assert list(small) == list(large)
