"""Which scheduled snapshots expire."""

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._backup import snapshots


@pytest.mark.parametrize(("retention", "gone"), [(0, 0), (1, 2), (2, 1), (5, 0)])
def test_retention_takes_only_this_servers_oldest(retention, gone):
    ours = ["e.s-s1-999.tar.gz", "e.s-s1-1000.tar", "e.s-s1-1001.tar"]
    others = ["e.s-s1-2-5.tar", "e.s-s10-5.tar", "exs-s1-5.tar", "e.s-s1-5.tar.keep", "manual-s1-5.tar"]
    assert snapshots.expired([*others, *reversed(ours)], "e.s-s1-", retention) == ours[:gone]
