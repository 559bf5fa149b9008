"""The agent that joins by token."""

import pytest
from cluster.harness import lab


@pytest.fixture(scope="session")
def join(scenario):
    """Runs site.yml for a2, from an inventory without servers."""

    def run(token="", **options):
        secret = token or scenario.inventory["all"]["vars"]["slipway_server_config"]["token"]
        inventories = [lab.ROOT / "molecule/from_k3s/connection.yml", scenario.directory / "by-token.yml"]
        overlay = {"a2": {"slipway_host_config": {"token": secret}}}
        return scenario.site(inventories=inventories, overlay=overlay, **options)

    return run
