"""What the plan makes of `slipway_executor: static_pod`."""

import json

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._components.rollback import versions_of
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.plugin_utils.bundle import test_bundle
from unit.support import builders

PODS = {"slipway_executor": "static_pod"}
CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
DATA = "/var/lib/slipway"

site = test_bundle.site


def lone(**variables):
    plan = builders.plan(builders.fresh_hosts("s1"), {**PODS, **variables})
    assert plan.faults == []
    return plan


def pod_file(plan, name):
    return next(file for file in builders.components_of(plan, "s1")[name].files if file.path.endswith(".pod.json"))


def pod(plan, name):
    return json.loads(pod_file(plan, name).content)["spec"]


def mounted(spec):
    """By path, whether the container may write there."""
    paths = {volume["name"]: volume["hostPath"]["path"] for volume in spec["volumes"]}
    mounts = spec["containers"][0]["volumeMounts"]
    assert all(paths[mount["name"]] == mount["mountPath"] for mount in mounts)
    return {mount["mountPath"]: not mount["readOnly"] for mount in mounts}


def test_both_executors_give_the_same_arguments_start_conditions_and_health_checks():
    units, pods = builders.plan(builders.fresh_hosts("s1")), lone()
    assert units.command_lines == pods.command_lines
    as_units, as_pods = (builders.components_of(plan, "s1") for plan in (units, pods))
    assert {name for name in as_units if as_units[name].files != as_pods[name].files} == {*CONTROL_PLANE, "kubelet"}
    for name in CONTROL_PLANE:
        assert (as_pods[name].start_conditions, as_pods[name].health) == (
            as_units[name].start_conditions,
            as_units[name].health,
        )
        assert versions_of(as_pods[name]) == versions_of(as_units[name]) != {}
        command = " ".join(pod(pods, name)["containers"][0]["command"])
        assert any(line.endswith(f"/{command}") for line in units.command_lines["s1"])


def test_agents_and_manifests_of_units_know_nothing_of_pods():
    surveys = builders.fresh_hosts("s1", "a1")
    assert builders.plan(surveys, PODS).steps["a1"] == builders.plan(surveys).steps["a1"]
    plan = builders.plan(surveys)
    assert not {Task.PULL, Task.EARLY_KUBELET} & plan.steps["s1"].keys()
    assert "run_by" not in builders.components_of(plan, "s1")["etcd"].manifest()


def test_images_are_the_official_ones_under_the_default_registry():
    plan = lone(slipway_config={"system-default-registry": "r.example"}, slipway_version="1.34.3")
    assert plan.steps["s1"][Task.PULL].spec.images == [
        "r.example/etcd:3.5.33-0",
        *(f"r.example/{name}:v1.34.3" for name in CONTROL_PLANE[1:]),
        "r.example/pause:3.10.1",
    ]


def test_a_pod_sees_the_files_that_arguments_name_and_writes_only_where_it_must():
    arguments = [
        "audit-policy-file=/etc/audit-policy.yaml",
        "audit-log-path=/var/log/audit/api.log",
        "oidc-ca-file=/etc/sso/ca.crt",
        "tls-sni-cert-key=/srv/a/tls.crt,/srv/b/tls.key:api.example",
    ]
    plan = lone(slipway_config={"kube-apiserver-arg": arguments, "etcd-arg": ["client-crl-file=/etc/crl/list.pem"]})
    api, etcd = mounted(pod(plan, "kube-apiserver")), mounted(pod(plan, "etcd"))
    assert {"/etc/audit-policy.yaml", "/etc/sso", "/srv/a", "/srv/b", "/etc/ssl/certs"} <= api.keys()
    assert "/etc" not in api
    assert "/etc/crl" in etcd
    assert [[path for path in paths if paths[path]] for paths in (api, etcd)] == [
        ["/var/log/audit"],
        [f"{DATA}/server/db/etcd"],
    ]


def test_the_kubelet_fills_in_nothing_of_a_users_text():
    plan = lone(slipway_config={"kube-scheduler-arg": ["vmodule=$(HOME)$$"]})
    assert "--vmodule=$$(HOME)$$$$" in pod(plan, "kube-scheduler")["containers"][0]["command"]


def test_any_environment_is_hidden_from_diffs():
    assert pod_file(lone(slipway_env={"PLAIN": "value"}), "kube-apiserver").secret


@pytest.mark.parametrize("login", ["http://user:hunter22", "user:hunter22", "http://hunter22"])
def test_a_proxys_password_is_hidden_from_diffs_and_warned_of(login):
    plan = lone(slipway_env={"HTTPS_PROXY": f"{login}@proxy.example:3128"})
    env = {entry["name"]: entry["value"] for entry in pod(plan, "kube-apiserver")["containers"][0]["env"]}
    assert "hunter22" in env["HTTPS_PROXY"]
    assert "10.43.0.0/16" in env["NO_PROXY"]
    assert [pod_file(plan, name).secret for name in CONTROL_PLANE] == [False, True, True, True]
    assert any("kube-apiserver" in text and "can read it" in text for text in plan.warnings)
    assert "hunter22" not in repr(plan.warnings)


def test_the_kubelet_starts_first_without_the_file_that_marks_a_node_as_admitted():
    step = lone().steps["s1"][Task.EARLY_KUBELET]
    kubelet = step.spec.kubelet
    assert step.spec.leaf.name == "system:node:s1"
    assert f"{DATA}/agent/ca.crt" not in repr(kubelet.files)
    assert f"{DATA}/agent/pod-manifests" in repr(kubelet.files)


def test_only_a_node_with_static_pods_is_made_with_room_for_them():
    steps = builders.plan(builders.fresh_hosts("s1", "a1"), PODS).cluster_steps
    nodes = [*steps[Task.ADMIT].spec.nodes, *steps[Task.MARK_CONTROL_PLANE].spec.nodes]
    assert [node.name for node in nodes if node.status] == ["s1"]


def test_a_second_run_has_no_step_on_any_host():
    plan = builders.plan(builders.cluster("s1", "s2", "s3", "a1", variables=PODS), PODS)
    assert (plan.faults, plan.warnings, plan.steps) == ([], [], {})


def test_a_stopped_server_gets_its_kubelet_back_first_and_an_expired_one_a_certificate():
    surveys = builders.cluster("s1", variables=PODS)
    surveys["s1"] = builders.stopped(surveys["s1"])
    assert builders.plan(surveys, PODS).steps["s1"][Task.EARLY_KUBELET].spec.leaf is None
    surveys = builders.changed(surveys, identity_expiry=builders.NOW - 1)
    assert builders.plan(surveys, PODS).steps["s1"][Task.EARLY_KUBELET].spec.leaf


@pytest.mark.parametrize(("before", "after"), [({}, PODS), (PODS, {})])
def test_another_executor_is_a_rolling_restart_of_the_servers(before, after):
    plan = builders.plan(builders.cluster("s1", "s2", "s3", "a1", variables=before), after)
    assert plan.groups["restart_servers"] == ["s1", "s2", "s3"]
    assert {host: list(steps) for host, steps in plan.steps.items()} == {
        host: [Task.PULL, Task.RESTART] for host in ("s1", "s2", "s3")
    }
    assert bool(plan.steps["s1"][Task.PULL].spec.images) == bool(after)


def test_an_upgrade_pulls_the_new_images_and_keeps_the_kubelet_at_its_version():
    surveys = builders.cluster("s1", variables={**PODS, "slipway_version": "1.33.4"})
    steps = builders.plan(surveys, {**PODS, "slipway_version": "1.34.3"}).steps["s1"]
    assert "registry.k8s.io/kube-apiserver:v1.34.3" in steps[Task.PULL].spec.images
    assert "take kube-apiserver from 1.33.4 to 1.34.3" in steps[Task.RESTART].spec.moves
    assert "/1.33.4/kubelet" in repr(steps[Task.RESTART].spec.runners)
    assert "pause:3.10.1" not in repr(steps[Task.PULL].spec.runtime)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"slipway_executor": "docker"}, "static_pod or systemd"),
        ({**PODS, "slipway_config": {"kubelet-arg": ["pod-manifest-path=/etc/pods"]}}, "agent/pod-manifests"),
    ],
)
def test_what_an_executor_cannot_honour_is_refused(variables, words):
    assert words in builders.report(builders.plan(builders.fresh_hosts("s1"), variables))


def test_a_bundle_takes_the_images_along_and_one_without_them_is_refused(site):
    site.fill()
    assert "The bundle lacks registry.k8s.io/etcd:3.5.33-0, " in builders.report(site.plan(PODS))
    site.fill(**PODS)
    steps = site.plan(PODS).steps["s1"]
    assert set(steps[Task.PULL].spec.images) <= {image.name for image in steps[Task.IMAGES].spec.bundled_images}
