"""Which scheduled snapshots expire."""

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._backup import snapshots
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(("retention", "gone"), [(0, 0), (1, 2), (2, 1), (5, 0)])
def test_retention_takes_only_this_servers_oldest(retention, gone):
    ours = ["e.s-s1-999.tar.gz", "e.s-s1-1000.tar", "e.s-s1-1001.tar"]
    others = ["e.s-s1-2-5.tar", "e.s-s10-5.tar", "exs-s1-5.tar", "e.s-s1-5.tar.keep", "manual-s1-5.tar"]
    assert snapshots.expired([*others, *reversed(ours)], "e.s-s1-", retention) == ours[:gone]


@given(times=st.lists(st.integers(0, 2**32), min_size=1, unique=True), retention=st.integers(1, 9))
def test_the_one_just_checked_stays_wherever_the_clock_has_gone(times, retention):
    names = [f"e-s1-{time}.tar" for time in times]
    kept = set(names) - set(snapshots.expired(names, "e-s1-", retention, names[0]))
    assert names[0] in kept
    assert len(kept) == min(retention, len(names))
