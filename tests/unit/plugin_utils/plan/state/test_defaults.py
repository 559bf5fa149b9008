"""Which versions a new cluster gets, and what is said of them."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Bundle
from ansible_collections.slipway.k8s.plugins.plugin_utils._export import status_text
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats import releases, support
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.releases import DEFAULTS, EARLIER_DEFAULTS
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.variables import Variables
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import status
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state import defaults
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.situation import assess
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

SUM = "0" * 64
OLD = {
    "slipway_version": EARLIER_DEFAULTS["kubernetes"],
    "slipway_versions": {name: version for name, version in EARLIER_DEFAULTS.items() if name != "kubernetes"},
}


def chosen(variables=None, **survey):
    return assess(builders.request({"s1": builders.fresh("s1", **survey)}, variables), []).cluster["versions"]


def paths_of(versions, glibc="2.36"):
    found = releases.downloads(versions, builders.fresh("s1", glibc=glibc), "", server=True, runtime=True, cni_bin="")
    return [each.url.removeprefix("https://") for each in found]


def test_the_defaults_fit_each_other_and_draw_no_warning():
    assert chosen() == DEFAULTS
    assert builders.plan(builders.fresh_hosts("s1", "a1")).warnings == []


@pytest.mark.parametrize(
    ("variables", "kubernetes", "containerd"),
    [
        ({"slipway_version": "1.33.4"}, "1.33.4", "2.3.4"),
        ({"slipway_versions": {"containerd": "1.7.24"}}, "1.34.3", "1.7.24"),
        ({"slipway_versions": {"containerd": "2.1.5"}}, "1.34.3", "2.1.5"),
        ({"slipway_versions": {"containerd": "2.2.0"}}, "1.36.4", "2.2.0"),
        ({"slipway_checksums": {"containerd-1.7.30-linux-arm64.tar.gz": SUM}}, "1.34.3", "1.7.30"),
        ({"slipway_checksums": {"kubelet": SUM}}, "1.34.3", "2.3.4"),
        ({"slipway_checksums": {"kubelet": SUM, "etcd-v3.5.33-linux-amd64.tar.gz": SUM}}, "1.36.4", "2.3.4"),
        ({"slipway_config": {"kubelet-arg": ["pod-infra-container-image=r.example/p:3"]}}, "1.34.3", "2.3.4"),
    ],
)
def test_unset_versions_fit_what_the_inventory_says(variables, kubernetes, containerd):
    found = chosen(variables)
    assert (found["kubernetes"], found["containerd"]) == (kubernetes, containerd)


@pytest.mark.parametrize("versions", [DEFAULTS, EARLIER_DEFAULTS, {**EARLIER_DEFAULTS, "kubernetes": "1.33.4"}])
def test_the_versions_of_a_bundle_or_of_checksums_count(versions):
    files = dict.fromkeys(paths_of(versions), SUM)
    assert chosen({"slipway_checksums": files}) == versions
    assert chosen({"slipway_airgap_dir": "/srv/bundle"}, bundle=Bundle("/srv/bundle", files)) == versions


def test_a_mirror_with_only_the_earlier_defaults_gives_those_and_a_warning():
    variables, held = {"slipway_mirror": "http://m.example"}, {name: [each] for name, each in EARLIER_DEFAULTS.items()}
    assert chosen(variables, mirror=held) == EARLIER_DEFAULTS
    warnings = builders.plan({"s1": builders.fresh("s1", mirror=held)}, variables).warnings
    assert any("slipway_mirror lacks" in each and "containerd 1.7.24" in each for each in warnings)


def test_the_mirror_is_asked_only_for_what_is_unset():
    variables = Variables(mirror="http://m.example", version="1.34.3", versions={"etcd": "3.5.16", "cni": "1.1.1"})
    probe = defaults.mirror_probe(variables, builders.fresh("s1"))
    assert {name: [version for version, __ in urls] for name, urls in probe.urls.items()} == {
        "containerd": ["2.3.4", "1.7.24"],
        "runc": ["1.4.3", "1.1.15"],
    }
    assert defaults.mirror_probe(replace(variables, versions=DEFAULTS), builders.fresh("s1")) is None
    assert defaults.mirror_probe(Variables(), builders.fresh("s1")) is None


@given(st.dictionaries(st.sampled_from(list(DEFAULTS)), st.from_regex(r"[1-3]\.[0-9]{1,2}\.[0-9]", fullmatch=True)))
def test_a_pinned_version_is_never_replaced(pins):
    others = {name: version for name, version in pins.items() if name != "kubernetes"}
    variables = Variables(version=pins.get("kubernetes", ""), versions=others)
    found = defaults.choose(variables, {name: [version] for name, version in DEFAULTS.items()})
    assert found == {**DEFAULTS, **pins}


def test_old_versions_warn_when_installed_and_are_kept_in_silence():
    [warning] = builders.plan(builders.fresh_hosts("s1"), OLD).warnings
    for words in ("kubernetes 1.34.3 is out of support", "CVE-2025-31133", "wants containerd 1.7.28"):
        assert words in warning
    surveys = builders.cluster("s1", "a1", variables=OLD)
    quiet = builders.plan(surveys)
    assert (quiet.steps, quiet.warnings) == ({}, [])
    joining = builders.plan({**surveys, "a2": builders.fresh("a2")})
    assert joining.steps["a2"][Task.PROVISION].spec.record.versions == EARLIER_DEFAULTS
    assert [warning.partition(":")[0] for warning in joining.warnings] == ["a2"]


def test_status_has_one_line_for_them():
    def lines(variables):
        report = status.plan(builders.request(builders.cluster("s1", "a1", variables=variables))).summary["status"]
        return [line for line in status_text.render(report).splitlines() if line.startswith("Upgrade soon")]

    assert lines({}) == []
    [line] = lines(OLD)
    assert [line.count(words) for words in ("kubernetes 1.34.3", "containerd 1.7.24", "runc 1.1.15")] == [1, 1, 1]


@pytest.mark.parametrize(
    ("package", "version", "sound"),
    [
        *(("runc", version, False) for version in ("1.1.15", "1.2.7", "1.3.2")),
        *(("runc", version, True) for version in ("1.2.8", "1.3.3", "1.4.0", "1.5.3")),
        *(("containerd", version, version[2] in "03") for version in ("2.0.7", "2.1.5", "2.2.1", "2.3.4")),
        ("kubernetes", "1.31.9", False),
        ("kubernetes", "1.39.0", True),
        ("etcd", "3.6.14", True),
    ],
)
def test_the_table(package, version, sound):
    assert (support.concerns({package: version}, builders.NOW) == []) == sound


@pytest.mark.parametrize(
    ("containerd", "glibc", "static"), [("1.7.24", "2.34", False), ("2.3.4", "2.34", True), ("2.3.4", "2.35", False)]
)
def test_an_older_glibc_gets_containerds_static_build(containerd, glibc, static):
    assert any("-static-" in path for path in paths_of({**DEFAULTS, "containerd": containerd}, glibc)) == static
