import pytest


@pytest.fixture(autouse=True)
def right_state(scenario):
    """The page's own commands build the cluster."""
