from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Disk
from ansible_collections.slipway.k8s.plugins.plugin_utils._export import changes_text
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import reboot, status
from unit.support import builders
from unit.support.builders import changed, report

CLUSTER = builders.cluster("s1", "s2", "s3", "a1")
NOW, RESOURCES = CLUSTER["a1"].time, CLUSTER["a1"].resources


def problems(surveys):
    return status.plan(builders.request(surveys)).summary["status"]["problems"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"clock": (-95, -90)}, "Its clock is 90 s behind"),
        ({"identity_expiry": NOW + 5 * 86400}, "ends in 5.0 days"),
        ({"identity_expiry": NOW - 5}, "has expired"),
        ({"resources": replace(RESOURCES, disks={"data": Disk("/data", 1, 400, 10000)})}, "/data is nearly full"),
    ],
)
def test_a_fault_is_one_line_with_its_host(change, said):
    [line] = problems(changed(CLUSTER, "a1", **change))
    assert line.startswith("a1: ") and said in line
    assert problems(CLUSTER) == []


def rebooting(surveys, **variables):
    return reboot.plan(builders.request(surveys, {"slipway_confirm": "default", **variables}))


def test_without_tasks_only_a_host_that_asks_is_drained(tmp_path):
    asking = changed(CLUSTER, "s2", resources=replace(RESOURCES, wants_reboot=True))
    assert list(rebooting(asking, slipway_reboot_if_needed="yes").steps) == ["s2"]
    (tmp_path / "tasks.yml").write_bytes(b"\xef\xbb\xbf---\r\n# Mine\r\n- command: !unsafe true\r\n")
    assert (
        len(rebooting(asking, slipway_reboot_if_needed="yes", slipway_reboot_tasks=str(tmp_path / "tasks.yml")).steps)
        == 4
    )


@pytest.mark.parametrize(
    ("text", "said"), [("- hosts: all", "is a playbook"), ("a: b", "list of tasks"), ("- [", "YAML")]
)
def test_a_file_that_is_no_tasks_is_refused_before_any_drain(tmp_path, text, said):
    (tmp_path / "tasks.yml").write_text(text)
    plan = rebooting(CLUSTER, slipway_reboot_tasks=str(tmp_path / "tasks.yml"))
    assert said in report(plan) and not plan.steps


def test_the_summary_groups_hosts_and_says_nothing_more_of_one_that_joined():
    restarts = ["/etc/etcd", "restart slipway-etcd.service", "restart slipway-kube-apiserver.service"]
    rows = changes_text.rows({"s1": restarts, "s2": restarts, "a1": ["install haproxy"], "": ["ConfigMap a"]}, ["a1"])
    assert {name: lines for name, lines in rows.items() if lines} == {
        "Joined": ["a1"],
        "Changed": ["/etc/etcd on s1, s2", "ConfigMap a"],
        "Restarted": ["etcd, kube-apiserver on s1, s2"],
    }


def test_the_summary_names_each_user_however_much_else_has_changed():
    changes = [*(f"ConfigMap {number}" for number in range(9)), "record the user alice", "remove the user bob"]
    assert changes_text.rows({"": changes}, [])["Users"] == ["record the user alice, remove the user bob"]
