import pytest
from ansible_collections.slipway.k8s.plugins.module_utils import _age
from unit.host.conftest import machine  # noqa: F401


@pytest.fixture(autouse=True, scope="session")
def quick_passphrases():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_age, "WORK", 2)
        yield
