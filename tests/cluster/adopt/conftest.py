import pytest


@pytest.fixture(autouse=True)
def right_state(scenario):
    """The first test of each cluster builds it, with kubeadm."""
