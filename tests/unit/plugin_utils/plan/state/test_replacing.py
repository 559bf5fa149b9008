"""Servers that come back as something else, and members that do not come back."""

from dataclasses import replace

from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders
from unit.support.builders import cluster, fresh, interface, plan

THREE = ("s1", "s2", "s3")


def silenced(surveys, name):
    url = surveys[name].record.access.peer_url
    return {host: replace(survey, silent=[url]) for host, survey in surveys.items() if host != name}


def test_a_new_machine_with_another_name_and_address_replaces_the_member_of_its_place():
    new = fresh("s3", hostname="vm-17", addresses=[interface("eth0", "192.0.2.99")])
    found = plan({**silenced(cluster(*THREE), "s3"), "s3": new})
    assert found.groups["joiners"] == ["s3"]
    assert ["s3", ""] in found.steps["s3"][Task.JOIN_ANNOUNCE].spec.also_stale


def test_no_server_joins_beside_a_dead_member_that_is_not_listed():
    found = plan({**silenced(cluster(*THREE), "s3"), "s4": fresh("s4"), "a1": fresh("a1")})
    assert "s4" not in found.steps
    assert Task.IDENTITY in found.steps["a1"]
    assert "s3" in found.postponed[0]
    assert "remove_node" in found.postponed[0]


def test_a_disk_with_the_data_of_a_replaced_member_is_joined_anew():
    surveys = cluster(*THREE)
    current = surveys["s1"].members[1].id
    assert plan(builders.changed(surveys, "s2", member_id=current)).groups["joiners"] == []
    returned = replace(builders.stopped(surveys["s2"]), member_id="replaced")
    assert plan({**surveys, "s2": returned}).groups["joiners"] == ["s2"]
