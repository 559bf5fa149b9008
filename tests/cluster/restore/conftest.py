import json
from pathlib import Path

import pytest
from cluster.harness import lab


@pytest.fixture(scope="session", autouse=True)
def bucket(scenario):
    lab.start_services("s3")


@pytest.fixture
def saved(scenario):
    """Where the playbook snapshot put its archive."""
    return json.loads(Path(scenario.logs, "saved.json").read_text())
