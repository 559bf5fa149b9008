import shutil
import subprocess

import pytest
from cluster.harness import lab

COMMIT = "9783d0ffeda443e527537620cc34693b47829a13"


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
    # The lab runs this as root, who may not own the clone.
    archive = subprocess.run(
        ["git", "-c", f"safe.directory={lab.ROOT}", "archive", COMMIT], cwd=lab.ROOT, capture_output=True
    )
    if archive.returncode:
        pytest.fail(
            f"This scenario takes 0.2.0 from the repository's history, and cannot read its commit {COMMIT}. "
            f"Run it in a full clone; `git fetch --unshallow` completes a shallow one.\n{archive.stderr.decode()}",
            pytrace=False,
        )
    root = scenario.logs / "0.2.0"
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    subprocess.run(["tar", "--extract", "--directory", root], input=archive.stdout, check=True)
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
