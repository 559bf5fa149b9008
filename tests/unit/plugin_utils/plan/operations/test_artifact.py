"""What a job publishes, and what happens when a later job is given it."""

import hashlib
import json
import re
from pathlib import Path

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import variables
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.resolve import resolve
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import (
    artifact,
    remove_node,
    site,
    status,
    verify,
)
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

ROOT = Path(__file__).parents[5]
PLANS = {"site": site.plan, "status": status.plan, "remove_node": remove_node.plan}


def published(operation, surveys, given=None, *, failed=(), ca="", **keywords):
    request = builders.request(surveys, given, **keywords)
    plan = PLANS[operation](request)
    assert not plan.faults
    summary = {**plan.summary, "unread": [], "artifact": artifact.planned(operation, request, plan)}
    return artifact.final(json.loads(json.dumps(summary)), failed, endpoint="", ca=ca, check=False)


def names(result):
    return [node["name"] for node in result["nodes"]]


def test_an_install_names_the_ca_that_it_made_and_not_the_host_that_failed():
    result = published(
        "site", builders.fresh_hosts("a1", "a2", "s1"), {"slipway_version": "1.34.3"}, failed=["a2"], ca="PEM"
    )
    assert result == {
        "playbook": "site",
        "check_mode": False,
        "cluster": "default",
        "version": "1.34.3",
        "endpoint": "https://192.0.2.11:6443",
        "ca_hash": hashlib.sha256(b"PEM").hexdigest(),
        "nodes": [{"name": "s1", "role": "server"}, {"name": "a1", "role": "agent"}],
        "not_done": ["a2"],
    }


def test_a_limit_still_gives_the_whole_cluster():
    surveys = {**builders.cluster("s1", "a1"), **builders.fresh_hosts("a2")}
    assert names(published("site", surveys, limit=["a2"])) == ["s1", "a1", "a2"]


def test_an_operation_agrees_with_site():
    surveys = builders.cluster("s1", "a1")
    by_site = published("site", surveys)
    assert by_site["ca_hash"] == surveys["s1"].ca
    assert published("status", surveys) == {**by_site, "playbook": "status"}


def test_a_removed_server_is_neither_a_node_nor_the_endpoint():
    given = {"slipway_remove": "s1", "slipway_confirm": "default"}
    result = published("remove_node", builders.cluster("s1", "s2", "s3"), given)
    assert names(result) == ["s2", "s3"]
    assert result["endpoint"] == "https://192.0.2.12:6443"


def test_what_is_published_draws_no_complaint_as_a_variable():
    sources = [*ROOT.glob("roles/*/tasks/*.yml"), ROOT / "plugins/action/_summary.py"]
    pattern = re.compile(r'data"?:\s+\{?"?(slipway_\w+)')
    found = {name for path in sources for name in pattern.findall(path.read_text())}
    assert found == set(variables.PUBLISHED)
    settings = resolve("s1", "server", dict.fromkeys(found), {}, {})
    assert not settings.faults
    assert not settings.warnings


@pytest.mark.parametrize("answer", ["", " \n"])
def test_an_empty_answer_is_as_good_as_none(answer):
    empty = resolve("s1", "server", dict.fromkeys(variables.OWN, answer), {"K3S_TOKEN": answer}, {})
    assert empty == resolve("s1", "server", {}, {}, {})


def test_no_kubeconfig_is_exported_if_none_is_wanted():
    surveys, given = builders.cluster("s1"), {"slipway_kubeconfig": "none"}
    export = builders.plan(surveys, given).cluster_steps[Task.KUBECONFIG].spec.export
    assert export.optional
    assert not export.writable()
    refused = verify.plan(builders.request(surveys, {**given, "slipway_verify_outside": "true"}))
    assert "slipway_kubeconfig is none" in builders.report(refused)
