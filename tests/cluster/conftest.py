"""Checks on lab hosts. Each directory belongs to the molecule scenario of its name, and runs in order."""

import pytest

pytest.register_assert_rewrite("cluster.harness")

from cluster.harness import application, lab  # noqa: E402
from cluster.harness.kube import Kube  # noqa: E402
from cluster.harness.scenario import Scenario  # noqa: E402
from cluster.harness.writer import Writer  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "before_converge: needs fresh hosts, and prepares them for the install")
    config.addinivalue_line("markers", "full: left out of `make test`")
    config.addinivalue_line("markers", "metrics_image(present): runs only with, or only without, that image in the lab")
    # Each test builds on the cluster that the one before it left.
    config.option.maxfail = 1


def pytest_collection_modifyitems(config, items):
    """They are deselected, since a scenario with a skipped test has not passed."""
    for item in list(items) if lab.entered() else ():
        marker = item.get_closest_marker("metrics_image")
        if marker and marker.args[0] != application.has_metrics_image():
            items.remove(item)
            config.hook.pytest_deselected(items=[item])


@pytest.fixture(scope="session")
def scenario(request):
    if not lab.entered():
        pytest.exit("These tests run in the lab's network: `scripts/scenario NAME` or `lab/lab exec -- pytest ...`.", 4)
    names = {item.path.parent.name for item in request.session.items}
    if len(names) > 1:
        pytest.exit("The lab holds one scenario at a time. Name one directory.", 4)
    return Scenario(names.pop())


@pytest.fixture(autouse=True)
def right_state(request, scenario):
    """Without molecule, fresh hosts are converged here."""
    if request.node.get_closest_marker("before_converge"):
        if scenario.converged:
            pytest.skip("the hosts are not fresh")
    elif not scenario.converged:
        scenario.converge()


@pytest.fixture
def kube(right_state):
    return Kube()


@pytest.fixture
def writer(kube):
    """Writes through the first agent's balancer or, without agents, the first server's."""
    running = Writer((lab.hosts("agent") or lab.hosts("server"))[0])
    running.start()
    yield running
    running.stop()
