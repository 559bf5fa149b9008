import json
import re
from pathlib import Path

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_settings import KUBELET_EXPECTS
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons import catalogue
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components import hardening, stages
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.situation import assess
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

PAGE = (Path(__file__).parents[5] / "docs/concepts/security.md").read_text()
ON = {"slipway_hardened": True}
API = "kube-apiserver"
PROTECTED = '"protectKernelDefaults": true'


def with_arguments(*arguments, hardened=True):
    variables = {"slipway_hardened": hardened, "slipway_server_config": {"kube-apiserver-arg": list(arguments)}}
    return builders.plan(builders.fresh_hosts("s1"), variables)


def api_files(plan):
    return {file.path: file.content for file in builders.components_of(plan, "s1")[API].files}


def flags(plan):
    return dict(re.findall(r"--([\w-]+)=(\S*)", next(line for line in plan.command_lines["s1"] if API in line)))


def pending(surveys, variables, **keywords):
    situation = assess(builders.request(surveys, variables, **keywords), [])
    return {
        node.host.name: set(stages.pending(node, stages.of(node, situation))) - {"snapshot"}
        for node in situation.selected
    }


@pytest.mark.parametrize("written", [True, "yes", "true", "True\r\n"])
def test_the_api_server_is_given_the_files_that_its_arguments_name(written):
    plan = with_arguments(hardened=written)
    assert (plan.faults, plan.warnings) == ([], [])
    given, files = flags(plan), api_files(plan)
    assert json.loads(files[given["audit-policy-file"]])["kind"] == "Policy"
    [plugin] = json.loads(files[given["admission-control-config-file"]])["plugins"]
    assert plugin["configuration"]["defaults"]["enforce"] == "restricted"
    assert given["audit-log-path"] == "/var/lib/slipway/server/logs/audit.log"
    assert int(given["audit-log-maxsize"]) * (int(given["audit-log-maxbackup"]) + 1) == 1100


@pytest.mark.parametrize("written", [False, "no", "", None])
def test_off_is_the_same_as_unset(written):
    surveys = builders.fresh_hosts("s1", "a1")
    plan = builders.plan(surveys, {"slipway_hardened": written})
    assert plan == builders.plan(surveys)
    assert "hardened" not in plan.steps["s1"][Task.PROVISION].spec.record.cluster


def test_what_is_not_a_boolean_is_refused():
    assert "slipway_hardened" in builders.report(with_arguments(hardened="cis"))


def test_only_rbac_objects_have_their_bodies_logged():
    rules = hardening.AUDIT_POLICY["rules"]
    [with_bodies] = [rule for rule in rules if rule["level"] not in ("None", "Metadata")]
    assert with_bodies["resources"] == [{"group": "rbac.authorization.k8s.io"}]


def test_the_kernel_is_set_up_for_a_kubelet_that_will_not_do_it():
    surveys = {name: builders.fresh(name) for name in ("s1", "a1")}
    option = {"slipway_config": {"protect-kernel-defaults": True}}
    for variables in (ON, option, {**ON, **option}):
        plan = builders.plan(surveys, variables)
        assert plan.faults == []
        for name in surveys:
            spec = plan.steps[name][Task.PROVISION].spec
            assert KUBELET_EXPECTS.items() <= spec.sysctls.items()
            assert any("kernel.panic = 10\n" in file.content for file in spec.files)
            assert PROTECTED in builders.text_of(plan, name, "kubelet")


def test_one_host_can_keep_its_kubelet_as_it_was():
    own = {"a1": {"slipway_host_config": {"protect-kernel-defaults": False}}}
    plan = builders.plan(builders.fresh_hosts("s1", "a1"), ON, host_variables=own)
    assert PROTECTED not in builders.text_of(plan, "a1", "kubelet")
    assert "kernel.panic" not in plan.steps["a1"][Task.PROVISION].spec.sysctls


def test_agents_follow_the_servers_also_under_a_limit():
    on_servers = {"s1": ON}
    plan = builders.plan(builders.fresh_hosts("s1", "a1"), host_variables=on_servers)
    assert PROTECTED in builders.text_of(plan, "a1", "kubelet")
    surveys = {**builders.cluster("s1", variables=ON), **builders.fresh_hosts("a1")}
    assert PROTECTED in builders.text_of(builders.plan(surveys, limit=["a1"]), "a1", "kubelet")


def test_an_agent_alone_gets_its_part_and_a_warning():
    plan = builders.plan(builders.fresh_hosts("s1", "a1"), host_variables={"a1": ON})
    assert PROTECTED in builders.text_of(plan, "a1", "kubelet")
    assert "audit-log-path" not in flags(plan)
    assert [warning[:32] for warning in plan.warnings] == ["a1: The servers are not hardened"]


@pytest.mark.parametrize(
    ("host", "said"), [("s1", "is false here and true on s1"), ("s2", "is true here and false on s1")]
)
def test_servers_must_agree(host, said):
    plan = builders.plan(builders.fresh_hosts("s1", "s2", "s3"), host_variables={host: ON})
    assert f"slipway_hardened {said}" in builders.report(plan)


@pytest.mark.parametrize(("before", "after"), [({}, ON), (ON, {})])
def test_a_switch_restarts_api_servers_and_kubelets_and_then_is_quiet(before, after):
    surveys = builders.cluster("s1", "a1", variables=before)
    assert pending(surveys, after) == {"s1": {API, "kubelet"}, "a1": {"kubelet"}}
    [warning] = builders.plan(surveys, after).warnings
    assert ("refuses new pods" if after else "turns off its audit log") in warning
    surveys = builders.converged(builders.request(surveys, after))
    assert pending(surveys, after) == {"s1": set(), "a1": set()}
    assert builders.plan(surveys, after).warnings == []


def test_the_operators_arguments_win_and_their_files_replace_ours():
    own = {"audit-policy-file": "/etc/own.yaml", "audit-log-path": "/var/log/audit.json", "audit-log-maxsize": "5"}
    plan = with_arguments(*(f"{key}={value}" for key, value in own.items()))
    assert own.items() <= flags(plan).items()
    assert not any(path.endswith("audit-policy.json") for path in api_files(plan))
    assert plan.warnings == []


def test_an_admission_file_of_the_operators_wins_with_a_warning():
    plan = with_arguments("admission-control-config-file=/etc/own.yaml")
    assert flags(plan)["admission-control-config-file"] == "/etc/own.yaml"
    assert not any(path.endswith("admission.json") for path in api_files(plan))
    assert "decides on Pod Security" in plan.warnings[0]


def test_pod_security_cannot_be_both_asked_for_and_disabled():
    argument = "--disable-admission-plugins=LimitRanger,PodSecurity"
    assert "turns off PodSecurity" in builders.report(with_arguments(argument))
    assert with_arguments(argument, hardened=False).faults == []
    assert with_arguments("disable-admission-plugins=LimitRanger").faults == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["=AlwaysPullImages"],
        ["+=AlwaysPullImages"],
        ["-=AlwaysPullImages"],
        ["=AlwaysPullImages,NodeRestriction"],
        ["=AlwaysPullImages", "+=LimitRanger"],
        ["+=AlwaysPullImages", "=LimitRanger"],
    ],
)
def test_a_warning_comes_exactly_when_node_restriction_is_lost(arguments):
    plan = with_arguments(*(f"enable-admission-plugins{argument}" for argument in arguments), hardened=False)
    kept = "NodeRestriction" in builders.text_of(plan, "s1", API)
    assert any("replaces NodeRestriction" in warning for warning in plan.warnings) != kept


def test_local_storage_may_mount_the_hosts_directories():
    patches = catalogue.entry("local-storage", {"cluster": {}, "balancer_port": 6444})["patches"]
    [labels] = [patch["merge"]["metadata"]["labels"] for patch in patches if patch["kind"] == "Namespace"]
    assert labels["pod-security.kubernetes.io/enforce"] == "privileged"


@pytest.mark.parametrize("text", re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))
def test_the_examples_of_the_page_are_accepted(text):
    plan = builders.plan(builders.fresh_hosts("s1", "a1"), yaml.safe_load(text))
    assert (plan.faults, plan.warnings) == ([], [])
