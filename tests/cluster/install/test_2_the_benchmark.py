"""A cluster without the hardened profile, against the CIS benchmark. These tests only read."""

from cluster.harness import cis


def test_the_controls_that_fail_are_those_that_the_manual_lists():
    results = cis.results()
    # This scenario's inventory turns on AlwaysPullImages.
    expected = cis.listed(cis.HARDENED, cis.BY_SETTING, cis.BY_DESIGN) - {"1.2.11"}
    assert {number for number, passed in results.items() if not passed} == expected
    assert cis.CONTROLS - results.keys() == cis.listed(cis.POLICY)
