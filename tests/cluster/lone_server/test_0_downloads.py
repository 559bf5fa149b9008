"""Downloads that fail. The install then goes on from what these runs leave."""

import pytest
from cluster.harness import lab

pytestmark = pytest.mark.before_converge


@pytest.fixture(autouse=True)
def hostname_unlike_the_inventory_name(right_state):
    lab.set_hostname("s1", "alpha")


# It waits out every retry.
@pytest.mark.full
def test_an_unreachable_mirror_is_named(scenario):
    run = scenario.site(overlay={"all": {"slipway_mirror": "http://192.0.2.1:8081"}}, ok=False)
    run.assert_fault("s1", "192.0.2.1:8081", "refused", "slipway_mirror")


def test_a_file_with_a_wrong_checksum_is_not_installed(scenario):
    run = scenario.site(overlay={"all": {"slipway_mirror": f"{lab.MIRROR}/corrupt"}}, ok=False)
    run.assert_fault("s1", "checksum", "kubelet")
    assert lab.ssh("s1", "find /opt/slipway -name '*kubelet*'") == ""
    assert not lab.running("s1")
