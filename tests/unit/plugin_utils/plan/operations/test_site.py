"""What a run of site.yml does, and what it leaves alone."""

from dataclasses import replace

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._model.component_steps import StartComponents
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Discovery, Survey
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import site
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.inputs import outputs_of
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders
from unit.support.builders import cluster, file, fresh, fresh_hosts, plan, text_of

JOIN = [Task.JOIN_ANNOUNCE, Task.JOIN_CONFIG, Task.JOIN_START, Task.JOIN_PROMOTE]
STRONG = "9f2c41d07be8a35c6d1e"


@pytest.fixture(scope="module")
def built():
    return cluster("s1", "s2", "s3", "a1")


def restarted(found, surveys, name):
    wanted = builders.components_of(found, name)
    return [each for each in wanted if wanted[each].digest != surveys[name].components[each].running]


def test_a_quiet_plan_only_looks_at_the_cluster(built):
    found = plan(built)
    assert (found.faults, found.warnings, found.postponed, found.steps) == ([], [], [], {})
    assert list(found.cluster_steps) == [Task.ADMIT, Task.ADDONS, Task.KUBECONFIG]
    assert not found.cluster_steps[Task.ADMIT].spec.mint


def test_nodes_are_not_admitted_through_a_server_that_failed(built):
    found = plan(built)
    assert found.cluster_steps[Task.ADMIT].requires == (found.lead,)


def test_one_api_argument_restarts_the_api_servers_and_nothing_else(built):
    found = plan(built, {"slipway_server_config": {"kube-apiserver-arg": "event-ttl=2h"}})
    assert {name: list(steps) for name, steps in found.steps.items()} == {
        name: [Task.RESTART] for name in ("s1", "s2", "s3")
    }
    assert all(restarted(found, built, name) == ["kube-apiserver"] for name in found.groups["restart_servers"])


def test_nothing_is_restarted_while_a_server_cannot_be_read(built):
    found = plan({**built, "s2": Survey()}, {"slipway_config": {"kubelet-arg": "max-pods=9"}})
    assert found.steps == {}
    assert len(found.postponed) == 3
    assert all("waits until s2" in line for line in found.postponed)


def test_etcd_is_never_restarted_on_one_of_two_servers():
    assert "Two servers" in plan(fresh_hosts("s1", "s2")).warnings[0]
    pair, change = cluster("s1", "s2"), {"slipway_config": {"etcd-arg": "max-wals=9"}}
    found = plan(pair, change)
    assert found.steps == {}
    assert "would lose quorum" in found.postponed[0]
    assert plan({**pair, **fresh_hosts("s3")}, change).groups["restart_servers"] == ["s1", "s2"]
    assert plan(pair, {"slipway_config": {"v": 2}}).groups["restart_servers"] == ["s1", "s2"]


def test_inventory_name_connection_node_name_and_address_are_four_things():
    only = builders.host("rack_2", fresh("s1", hostname="alpha"), host_role="server", connection_address="203.0.113.5")
    found = site.plan(builders.request_of([only]))
    assert found.lead == "rack_2"
    assert found.steps["rack_2"][Task.ETCD_CONFIG].spec.arguments["initial_cluster"] == "alpha=https://192.0.2.11:2380"
    assert found.cluster_steps[Task.KUBECONFIG].spec.export.urls[0] == "https://203.0.113.5:6443"
    assert "203.0.113.5" in found.steps["rack_2"][Task.CERTIFICATES].spec.leaves["kube-apiserver"].hosts


@pytest.mark.parametrize("written", ["2001:db8::10", "[2001:db8::10]", "2001:DB8:0::10"])
def test_an_ipv6_endpoint_has_brackets_in_urls_only(written):
    found = plan(fresh_hosts("s1"), {"api_endpoint": written})
    assert found.cluster_steps[Task.KUBECONFIG].spec.export.urls == ["https://[2001:db8::10]:6443"]
    assert "2001:db8::10" in found.steps["s1"][Task.CERTIFICATES].spec.leaves["kube-apiserver"].hosts


def test_three_servers_bootstrap_one_cluster_without_a_token():
    found = plan(fresh_hosts("s1", "s2", "s3"))
    configs = [found.steps[name][Task.ETCD_CONFIG].spec.arguments for name in ("s1", "s2", "s3")]
    assert len({(each["initial_cluster"], each["initial_cluster_token"]) for each in configs}) == 1
    assert configs[0]["initial_cluster"].count("=") == 3
    assert found.cluster_steps[Task.KEYS_SHARE].spec.receivers == outputs_of(
        Task.KEYS_REQUEST, "public_key", ["s2", "s3"]
    )
    assert found.cluster_steps[Task.ADMIT].spec.cluster.tokens == []


def test_a_changed_token_restarts_nothing_and_a_weak_one_admits_nobody(built):
    for token, standing in ((STRONG, 1), ("other", 0)):
        found = plan(built, {"token": token})
        assert found.steps == {}
        assert len(found.cluster_steps[Task.ADMIT].spec.cluster.tokens) == standing


@pytest.mark.parametrize("name", ["s1", "s0", "s4"])
def test_a_fresh_server_anywhere_in_the_list_joins_with_the_clusters_keys(built, name):
    others = {other: survey for other, survey in built.items() if other != name}
    found = plan({**fresh_hosts(name), **others})
    assert list(found.groups["server"]) == found.groups["joiners"] == [name]
    assert [step for step in found.steps[name] if step.startswith(("join", "etcd"))] == JOIN
    assert found.steps[name][Task.JOIN_CONFIG].spec.arguments["initial_cluster_state"] == "existing"
    assert found.lead != name
    assert not found.cluster_steps[Task.KEYS_SHARE].spec.create
    assert not found.groups.get("restart_servers")
    assert not found.groups.get("restart_agents")


@pytest.mark.parametrize(("off", "lead"), [({}, "s1"), ({"s1": Survey()}, "s2")])
def test_an_agent_is_added_under_a_limit_from_any_live_server(built, off, lead):
    found = plan({**built, **off, **fresh_hosts("a3")}, limit={"a3"})
    assert (found.faults, found.postponed, found.lead) == ([], [], lead)
    assert [name for name, steps in found.steps.items() if steps] == ["a3"]
    assert found.steps["a3"][Task.IDENTITY].spec.servers == [f"192.0.2.1{number}:6443" for number in (1, 2, 3)]
    assert found.cluster_steps[Task.ADMIT].spec.cluster is None


def test_a_server_does_not_join_while_another_cannot_be_read(built):
    found = plan({**built, "s2": Survey(), **fresh_hosts("s4", "a2")})
    assert Task.PROVISION not in found.steps.get("s4", {})
    assert Task.IDENTITY in found.steps["a2"]
    assert found.postponed[0].startswith("s4 did not join, because s2")


def test_join_phases_run_alone(built):
    def phase(name, surveys):
        return plan(surveys, {"slipway_join_phase": name})

    growing = {**built, **fresh_hosts("s4")}
    found = phase("etcd", growing)
    assert list(found.steps["s4"])[-4:] == JOIN
    assert list(found.cluster_steps) == [Task.KEYS_SHARE]
    assert [step for step in JOIN if not found.steps["s4"][step].check_message] == [Task.JOIN_CONFIG]
    assert "etcd's configuration" in found.steps["s4"][Task.JOIN_START].check_message
    assert "Run the phase etcd first" in builders.report(phase("mark-control-plane", growing))
    assert list(phase("mark-control-plane", built).cluster_steps) == [Task.MARK_CONTROL_PLANE]
    found = phase("update-status", built)
    assert (found.steps, found.cluster_steps) == ({}, {})
    assert "deprecated" in found.warnings[0]
    assert "needs a running cluster" in builders.report(phase("etcd", fresh_hosts("s1")))
    assert phase("all", growing).steps == plan(growing).steps


def test_values_reach_the_unit_whole_and_escaped():
    flags = (
        "--kubelet-arg='eviction-hard=memory.available<250Mi,nodefs.available<7%' "
        "--kube-apiserver-arg='oidc-username-prefix=$corp%i:' --etcd-snapshot-schedule-cron '15 */6 * * *'"
    )
    found = plan(fresh_hosts("s1"), {"extra_server_args": flags})
    assert "--eviction-hard=memory.available<250Mi,nodefs.available<7%% " in text_of(found, "s1", "kubelet")
    assert "--oidc-username-prefix=$$corp%%i: " in text_of(found, "s1", "kube-apiserver")
    assert "00,06,12,18:15:00" in text_of(found, "s1", "snapshot")


def test_repeated_arguments_keep_their_order():
    given = ["service-account-issuer=https://new.example", "service-account-issuer=https://old.example"]
    found = plan(
        fresh_hosts("s1"), {"slipway_config": {"kube-apiserver-arg": [*given, "enable-admission-plugins+=Pull"]}}
    )
    words = [word.removeprefix("--") for word in text_of(found, "s1", "kube-apiserver").split()]
    assert [word for word in words if word.startswith("service-account-issuer")] == given
    assert [word.partition("=")[2] for word in words if "admission" in word] == ["NodeRestriction", "Pull"]


def test_credential_providers_give_two_flags_no_feature_gate_and_a_check_in_preflight():
    base = "/var/lib/rancher/credentialprovider"
    survey = fresh("s1", files={f"{base}/config.yaml": file("kind: CredentialProviderConfig")})
    assert "credential-provider" not in text_of(plan({"s1": survey}), "s1", "kubelet")
    found = plan({"s1": replace(survey, listings={f"{base}/bin": {"kind": "directory", "entries": {}}})})
    assert text_of(found, "s1", "kubelet").count("--image-credential-provider-") == 2
    assert "feature-gates" not in text_of(found, "s1", "kubelet")
    assert found.steps["s1"][Task.CREDENTIAL_PROVIDERS].variable


def test_an_arm_host_downloads_arm_files():
    found = plan({"s1": fresh("s1", architecture="aarch64"), **fresh_hosts("a1")}, {"slipway_version": "1.33.1"})
    arm, intel = ([each.url for each in found.steps[name][Task.PROVISION].spec.downloads] for name in ("s1", "a1"))
    assert "https://dl.k8s.io/release/v1.33.1/bin/linux/arm64/kubelet" in arm
    assert all("arm64" in url and "amd64" not in url for url in arm)
    assert all("amd64" in url and "etcd" not in url and "apiserver" not in url for url in intel)


def test_an_agent_that_joins_by_token_follows_the_clusters_settings():
    view = cluster("s1", variables={"slipway_config": {"disable-kube-proxy": True}})["s1"].cluster
    survey = fresh("a1", discovery=Discovery(replace(view, nodes={}), ca="PEM"))
    variables = {"slipway_config": {"server": "https://api.example:6443", "token": STRONG}}
    found = plan({"a1": survey}, variables)
    assert found.cluster_steps == {}
    assert builders.components_of(found, "a1")["kube-proxy"].disabled
    assert STRONG not in repr(found.steps)
    taken = replace(survey, hostname="s1", discovery=Discovery(view, ca="PEM"))
    assert "already has a node named s1" in builders.report(plan({"a1": taken}, variables))


def test_variables_in_the_manner_of_k3s_ansible():
    variables = yaml.safe_load("""
        k3s_version: v1.31.12+k3s1
        token: changeme!
        api_endpoint: 192.0.2.11
        cluster_context: home
        extra_server_args: --disable traefik --cluster-init --tls-san k.example
        extra_agent_args: --node-label 'tier=gold'
    """)
    found = plan(fresh_hosts("s1", "a1"), variables)
    assert found.faults == []
    assert found.summary["version"] == "1.31.12"
    assert found.summary["notes"]
    assert [warning for warning in found.warnings if "weak" in warning and "changeme" not in warning]
    export = found.cluster_steps[Task.KUBECONFIG].spec.export
    assert (export.merge, export.context, export.urls) == (True, "home", ["https://192.0.2.11:6443"])
    assert found.cluster_steps[Task.ADMIT].spec.nodes[0].labels == {"tier": "gold"}
    assert plan(cluster("s1", "a1", variables=variables), variables).steps == {}


def test_a_fresh_host_reloads_systemd_at_its_last_start_and_any_other_at_each():
    def reloading(surveys):
        steps = builders.plan(surveys).steps["s1"]
        starts = {task: step.spec for task, step in steps.items() if isinstance(step.spec, StartComponents)}
        return [task for task, spec in starts.items() if not spec.reload_later]

    assert reloading(builders.fresh_hosts("s1")) == [Task.NODE_START]
    stopped = {"s1": builders.stopped(builders.cluster("s1")["s1"])}
    assert sorted(reloading(stopped)) == [Task.CONTROL_PLANE_START, Task.ETCD_START, Task.NODE_START, Task.RUNTIME]
