import shutil

import pytest
from cluster.harness import lab

from lab.previous_release import check_out


class Release:
    """Runs the playbooks of one source tree with the scenario's inventory."""

    def __init__(self, scenario, root):
        self._scenario, self._root = scenario, root

    def run(self, name, *arguments, **variables):
        playbook = self._root / ("site.yml" if name == "site" else f"playbooks/{name}.yml")
        run = self._scenario.start(
            playbook,
            *arguments,
            overlay={"all": variables} if variables else None,
            environment={"ANSIBLE_CONFIG": str(self._root / "ansible.cfg")},
            directory=self._root,
        ).wait()
        # Both trees call their collection slipway.k8s. With the wrong one loaded, every check here would pass.
        assert run.collection == self._root.resolve()
        return run


@pytest.fixture(autouse=True)
def right_state(scenario):
    """The first test builds the cluster, with the old release."""


@pytest.fixture(scope="session")
def old(scenario):
    root = check_out(scenario.logs)
    yield Release(scenario, root)
    shutil.rmtree(root)


@pytest.fixture(scope="session")
def today(scenario):
    return Release(scenario, lab.ROOT)


@pytest.fixture(scope="session")
def bundle(tmp_path_factory):
    """It is too large to keep with the logs."""
    directory = tmp_path_factory.mktemp("previous-release") / "bundle"
    yield directory
    shutil.rmtree(directory, ignore_errors=True)


@pytest.fixture(scope="session")
def published():
    """What the old release's runs have published with set_stats."""
    return {}
