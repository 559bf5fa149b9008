import pytest


@pytest.fixture(autouse=True)
def right_state(scenario):
    """Nothing is converged from the checkout here."""
