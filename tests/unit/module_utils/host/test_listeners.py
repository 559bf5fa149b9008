import socket

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host import listeners


@pytest.mark.parametrize(("kind", "protocol"), [(socket.SOCK_STREAM, "TCP"), (socket.SOCK_DGRAM, "UDP")])
def test_a_listener_counts_only_for_its_own_address(kind, protocol):
    with socket.socket(type=kind) as listener:
        listener.bind(("127.0.0.2", 0))
        if protocol == "TCP":
            listener.listen()
        port = f"{listener.getsockname()[1]}/{protocol}"
        assert port in listeners.ports(["127.0.0.2"])
        assert port not in listeners.ports(["127.0.0.3"])
    assert port not in listeners.ports(["127.0.0.2"])
