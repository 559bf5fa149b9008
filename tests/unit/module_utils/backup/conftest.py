import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._backup import age
from unit.module_utils.conftest import machine  # noqa: F401


@pytest.fixture(autouse=True, scope="session")
def quick_passphrases():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(age, "WORK", 2)
        yield
