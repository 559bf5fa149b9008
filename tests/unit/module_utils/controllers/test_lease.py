import copy
import time
from types import SimpleNamespace
from unittest.mock import patch

from ansible_collections.slipway.k8s.plugins.module_utils._controllers import lease
from hypothesis import example, given
from hypothesis import strategies as st


class OneLease:
    def __init__(self):
        self.stored, self.version = None, 0

    def get(self, path):
        return copy.deepcopy(self.stored)

    def put(self, path, body):
        self.version += 1
        self.stored = {**body, "metadata": {"resourceVersion": str(self.version)}}

    create = put


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 20))))
@example([(0, 0), (1, 0), (1, 9), (1, 6), (0, 0)])
def test_two_servers_never_lead_at_once_and_a_silent_leader_is_replaced(turns):
    api, clock = OneLease(), SimpleNamespace(now=100, strftime=time.strftime, gmtime=time.gmtime)
    clock.monotonic = lambda: clock.now
    servers = [lease.Lease(api, name) for name in "abc"]
    with patch.object(lease, "time", clock):
        for number, pause in [*turns, (2, 0), (2, lease.DURATION)]:
            clock.now += pause
            servers[number].take_or_renew()
            assert sum(server.held for server in servers) <= 1
        assert servers[2].held
