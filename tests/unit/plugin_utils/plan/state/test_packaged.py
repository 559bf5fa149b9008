"""Which packaged components a cluster gets, and what a run says about them."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.packaged import KEY, NAMES, LocalVolume
from ansible_collections.slipway.k8s.plugins.plugin_utils._export import status_text
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components.packaged import traefik
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import reset, status
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.situation import assess
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

FRESH = builders.fresh_hosts("s1", "a1")
ALL = set(NAMES)


def on(surveys, variables=None, **keywords):
    found = assess(builders.request(surveys, variables, **keywords), []).packaged
    return set(filter(found.is_on, NAMES))


def with_view(surveys, **changes):
    return builders.changed(surveys, "s1", cluster=replace(surveys["s1"].cluster, **changes))


def older():
    built = builders.cluster("s1", "a1")
    return with_view(built, settings={key: value for key, value in built["s1"].cluster.settings.items() if key != KEY})


def test_a_new_cluster_gets_all_and_an_older_one_only_what_is_asked_for():
    assert on(FRESH) == ALL
    assert on(older()) == set()
    assert not builders.plan(older()).cluster_steps[Task.ADDONS].spec.packaged.objects
    assert on(older(), {"slipway_packaged": "traefik"}) == {"traefik"}


def test_unset_keeps_what_the_cluster_has_and_an_empty_list_removes_it():
    built = builders.cluster("s1", "a1", variables={"slipway_packaged": ["servicelb"]})
    assert on(built) == {"servicelb"}
    assert on(built, {"slipway_packaged": []}) == set()
    assert "turns servicelb off" in " ".join(builders.plan(built, {"slipway_packaged": []}).warnings)


def test_a_part_comes_back_when_disable_no_longer_names_it():
    disabled = {"slipway_server_config": {"disable": ["traefik"]}}
    built = builders.cluster("s1", "a1", variables=disabled)
    assert on(built, disabled) == ALL - {"traefik"}
    assert on(built) == ALL


@pytest.mark.parametrize("written", ["traefik,servicelb", "[servicelb, traefik]", "- traefik\r\n- servicelb\r\n"])
def test_the_list_may_be_text(written):
    assert on(FRESH, {"slipway_packaged": written}) == {"traefik", "servicelb"}


@pytest.mark.parametrize(
    "variables",
    [
        {"slipway_server_config": {"disable-kube-proxy": True}},
        {"slipway_config": {"kube-proxy-arg": "proxy-mode=ipvs"}},
    ],
)
def test_servicelb_stands_down_where_kube_proxy_cannot_serve_it(variables):
    assert "servicelb" not in on(FRESH, variables)
    warnings = builders.plan(FRESH, {**variables, "slipway_packaged": "servicelb"}).warnings
    assert [warning for warning in warnings if "lists servicelb, which stays off" in warning]


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"slipway_packaged": ["treafik"]}, "Did you mean traefik?"),
        ({"slipway_packaged": True}, "not a list of names"),
        ({"slipway_traefik": {"replicas": 0}}, "slipway_traefik: replicas"),
        ({"slipway_traefik": {"arg": []}}, "args"),
        ({"slipway_traefik": {"args": ["--log.level DEBUG"]}}, "one argument to an item"),
        ({"slipway_server_config": {"default-local-storage-path": "/var/lib/slipway/server"}}, "Slipway's own files"),
    ],
)
def test_bad_settings_are_refused(variables, words):
    assert words in builders.report(builders.plan(FRESH, variables))


def test_settings_of_a_part_that_is_off_give_a_warning():
    warnings = builders.plan(older(), {"slipway_traefik": {"replicas": 2}}).warnings
    assert "slipway_traefik has no effect. traefik is off, as slipway_packaged does not list it." in warnings


def test_an_argument_replaces_ours_and_stays_text():
    found = traefik.arguments(("--LOG.level=$(HOME)",))
    assert [each for each in found if "level" in each] == ["--LOG.level=$$(HOME)"]


def test_status_and_reset_name_the_claim_of_a_volume():
    volume = LocalVolume("pvc-1", "1", "1", "shop/db", "a1", "/srv/pvc-1", made=True, to_delete=False)
    asked = builders.request(with_view(builders.cluster("s1", "a1"), volumes=[volume]))
    [warning] = status_text.warnings(status.plan(asked).summary["status"])
    assert "The claim shop/db has lost its directory, /srv/pvc-1 on a1" in warning
    assert [warning for warning in reset.plan(asked).warnings if "shop/db in /srv/pvc-1" in warning]
