"""Before the install. These tests leave etcd running, and one server and one agent in the inventory."""

import pytest
from cluster.harness import lab
from cluster.outside_services import services
from cluster.outside_services.services import options

pytestmark = pytest.mark.before_converge


def test_an_etcd_that_cannot_be_used_is_found_before_any_change(scenario):
    first, second, agent, _ = services.cast()
    services.set_up_etcd()
    services.give_tls_files(first)
    services.list_hosts(first, second)

    run = scenario.site(overlay=options(first, datastore_endpoint=services.etcd_url(2390)), ok=False)

    run.assert_fault(first, services.etcd_url(2390), "connection refused")
    run.assert_fault(second, "datastore-cafile", "cannot be read")
    assert not any(lab.exists(host, lab.DATA) for host in (first, second))
    services.give_tls_files(second)
    services.list_hosts(first, agent)
