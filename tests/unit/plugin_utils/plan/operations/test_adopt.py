import json
from dataclasses import replace

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._model.adoption import ADOPTING, SWITCHED, SWITCHING
from ansible_collections.slipway.k8s.plugins.module_utils._model.cluster import ClusterView, NodeSummary
from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import dump, load
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats.faults import describe
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations.playbooks import OPERATIONS
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders, kubeadm

NAMES = ("s1", "s2", "s3", "a1")
ENCRYPTION = "/etc/kubernetes/pki/encryption.yaml"


def check(surveys, variables=None, **keywords):
    return OPERATIONS["adopt"].plan(replace(builders.request(surveys, variables, **keywords), check_mode=True))


def printed(surveys):
    return yaml.safe_load(check(surveys).report[0])["all"]


def adopt(surveys, basis=None, **variables):
    """With the inventory that a check of `basis` prints."""
    inventory = printed(basis or surveys)
    given = {**inventory["vars"], "slipway_confirm": "default", **variables}
    return OPERATIONS["adopt"].plan(builders.request(surveys, given, host_variables=inventory.get("hosts")))


def faults(plan):
    assert not plan.steps
    return "\n".join(describe(plan.faults))


def unit(plan, host, name):
    [component] = (each for each in plan.steps[host][Task.TAKE_OVER].spec.components if each.name == name)
    return component.files[-1].content


def test_kubeadms_defaults_need_only_the_ranges_the_endpoint_and_no_pod_network():
    assert printed(kubeadm.cluster(*NAMES)) == {
        "vars": {
            "slipway_version": "1.33.4",
            "slipway_versions": {"etcd": "3.5.21"},
            "slipway_api_endpoint": "api.example:8443",
            "slipway_server_config": {
                "cluster-cidr": ["10.244.0.0/16"],
                "service-cidr": ["10.96.0.0/12"],
                "cluster-dns": ["10.96.0.10"],
                "cluster-domain": "cluster.local",
                "flannel-backend": "none",
                "tls-san": ["api.example"],
            },
        }
    }


def test_a_check_accepts_a_bare_inventory_and_a_run_does_not():
    surveys = kubeadm.cluster(*NAMES)
    assert not check(surveys).faults and not check(surveys).steps
    refusal = faults(OPERATIONS["adopt"].plan(builders.request(surveys, {"slipway_confirm": "default"})))
    assert "service-cidr is 10.96.0.0/12 in this cluster, not 10.43.0.0/16" in refusal


def test_a_check_ends_with_what_the_inventory_still_lacks():
    surveys = kubeadm.cluster(*NAMES)
    variables = printed(surveys)["vars"]
    assert "lacks nothing" in check(surveys, variables).report[-1]
    del variables["slipway_server_config"]["cluster-cidr"]
    heading, only = check(surveys, variables).report[-1].splitlines()
    assert "still lacks" in heading and "cluster-cidr is 10.244.0.0/16" in only


def test_every_step_reaches_its_host_whole():
    plan = adopt(kubeadm.cluster(*NAMES))
    assert plan.groups["adopt_servers"] == ["s1", "s2", "s3"] and plan.groups["adopt_agents"] == ["a1"]
    assert set(plan.cluster_steps) == {Task.KEYS_SHARE, Task.ADOPT_SNAPSHOT, Task.ADMIT, Task.ADOPT_FINISH}
    for step in (plan.steps["s2"][Task.TAKE_OVER], plan.cluster_steps[Task.ADOPT_FINISH]):
        sent = json.loads(json.dumps(dump(step.spec)))
        assert dump(load(type(step.spec), sent)) == sent
    assert plan.steps["s2"][Task.TAKE_OVER].spec.member_id == "id-s2"


def test_nothing_is_written_or_required_that_kubeadm_cannot_handle():
    plan = adopt(kubeadm.cluster(*NAMES), slipway_packaged=["traefik"])
    api = unit(plan, "s1", "kube-apiserver")
    assert "kubelet-certificate-authority" not in api and "adoption/encryption.json" in api
    during, after = plan.cluster_steps[Task.ADMIT].spec, plan.cluster_steps[Task.ADOPT_FINISH].spec.admit
    assert during.cluster.settings["disable-kube-proxy"] and not after.cluster.settings["disable-kube-proxy"]
    assert ADOPTING not in after.cluster.settings and "packaged" not in after.cluster.settings
    assert during.nodes[0].labels == {"node-role.kubernetes.io/control-plane": ""} and not during.mint
    assert not any("cni-plugins" in each.url for each in plan.steps["a1"][Task.PROVISION].spec.downloads)
    assert "containerd" not in [each.name for each in plan.steps["a1"][Task.TAKE_OVER].spec.components]


def test_arguments_are_carried_in_their_order_with_the_hosts_paths():
    flags = [
        "service-account-issuer=https://old.example",
        "audit-policy-file=/audit/policy.yaml",
        "anonymous-auth=true",
    ]
    api = {"mounts": {"/audit": "/srv/audit"}, "env": [{"name": "HTTPS_PROXY", "value": "hidden"}]}
    surveys = kubeadm.cluster("s1", api_flags=flags, api=api)
    issuers = ["https://kubernetes.default.svc.cluster.local", "https://old.example"]
    assert printed(surveys)["vars"]["slipway_server_config"]["kube-apiserver-arg"] == [
        *(f"service-account-issuer={issuer}" for issuer in issuers),
        "audit-policy-file=/srv/audit/policy.yaml",
    ]
    warnings = "\n".join(adopt(surveys).warnings)
    assert "--anonymous-auth" in warnings and "HTTPS_PROXY (use slipway_env)" in warnings and "hidden" not in warnings


def test_the_report_hides_secrets_and_keeps_text_from_being_a_template():
    report = check(kubeadm.cluster("s1", api_flags=["some-password=hunter22", "note={{ x }}"])).report[0]
    assert "hunter22" not in report and "!unsafe 'note={{ x }}'" in report


def test_a_node_that_has_another_name_than_its_host_keeps_it():
    surveys = builders.changed(kubeadm.cluster("s1", "a1"), "a1", hostname="renamed")
    assert printed(surveys)["hosts"] == {"a1": {"slipway_host_config": {"node-name": "a1"}}}
    assert adopt(surveys).steps["a1"][Task.TAKE_OVER].spec.node == "a1"


def test_another_static_pod_keeps_its_directory_and_its_files():
    vip = kubeadm.manifest("kube-vip", [], "vip", {"/conf": "/etc/kubernetes/admin.conf"})
    plan = adopt(kubeadm.cluster(*NAMES, others=vip))
    turn = plan.steps["s1"][Task.TAKE_OVER].spec
    assert "/etc/kubernetes/admin.conf" in turn.in_use and not set(vip) & set(turn.paths)
    assert "--pod-manifest-path=/etc/kubernetes/manifests" in unit(plan, "s1", "kubelet")


def test_a_corefile_of_the_operators_is_not_replaced_unasked():
    surveys = kubeadm.cluster("s1", corefile=kubeadm.COREFILE + "corp.example:53 {\n forward . 10.0.0.1\n}\n")
    assert printed(surveys)["vars"]["slipway_dns"] == {"provider": "none"}
    assert "slipway_dns" in faults(adopt(surveys, kubeadm.cluster("s1")))


def test_kubeadms_encryption_key_is_kept():
    providers = [{"secretbox": {"keys": [{"name": "one", "secret": "c2VjcmV0"}]}}]
    text = yaml.safe_dump({"resources": [{"resources": ["secrets"], "providers": providers}]})
    surveys = kubeadm.cluster("s1", api_flags=[f"encryption-provider-config={ENCRYPTION}"], texts={ENCRYPTION: text})
    plan = adopt(surveys)
    assert "c2VjcmV0" in plan.cluster_steps[Task.KEYS_SHARE].spec.encryption
    assert "pki/encryption.json" in unit(plan, "s1", "kube-apiserver")
    assert "c2VjcmV0" not in "".join(check(surveys).report)


def _view(**nodes):
    known = kubeadm.cluster(*NAMES)["s1"].kubeadm.server.view.nodes
    return ClusterView(answered=True, nodes={**known, **nodes})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"version": "1.29.1"}, "The cluster has kubernetes 1.29.1"),
        ({"problem": "Its etcd is not healthy."}, "Its etcd is not healthy"),
        ({"view": _view(a9=NodeSummary(True))}, "a9: This node is not in the inventory"),
        ({"view": _view(a1=NodeSummary(why="PLEG is not healthy"))}, "Node a1 is not Ready (PLEG"),
        ({"view": _view(a1=NodeSummary(True, version="v1.32.0"))}, "Its kubelet is 1.32.0"),
        ({"digests": {}}, "It lacks /etc/kubernetes/pki/ca.key"),
        ({"leaves_its_disk": True}, "Bind-mount"),
        ({"api_flags": ["kubelet-certificate-authority=/ca"]}, "would refuse the kubelets"),
        ({"api_flags": ["etcd-prefix=/other"]}, "etcd-prefix"),
        ({"others": {"/etc/kubernetes/manifests/notes": "a: [b"}}, "/etc/kubernetes/manifests/notes, line"),
        ({"others": {"/etc/kubernetes/manifests/notes": "a: b"}}, "is not a pod's manifest"),
        ({"kubelet": {"staticPodPath": "/srv/pods"}}, "/srv/pods"),
    ],
)
def test_a_cluster_is_refused(changes, words):
    plain = kubeadm.cluster(*NAMES)
    if "others" in changes:
        manifests = {**plain["s1"].kubeadm.manifests, **changes["others"]}
        assert words in faults(check(kubeadm.changed(plain, "s1", manifests=manifests)))
    else:
        assert words in faults(check(kubeadm.cluster(*NAMES, **changes)))


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"slipway_version": "1.34.3"}, "has kubernetes 1.33.4, not 1.34.3"),
        ({"slipway_config": {"flannel-backend": "host-gw"}}, "flannel-backend is none in this cluster"),
        ({"slipway_config": {"disable-kube-proxy": True}}, "disable-kube-proxy is false"),
        ({"slipway_config": {"datastore-endpoint": "https://etcd.example:2379"}}, "datastore-endpoint is unset"),
        ({"slipway_config": {"container-runtime-endpoint": "unix:///run/crio.sock"}}, "container-runtime-endpoint is"),
        ({"slipway_executor": "static_pod"}, "set it once the cluster is adopted"),
    ],
)
def test_an_inventory_that_contradicts_the_cluster_is_refused_by_a_check_too(variables, words):
    assert words in faults(check(kubeadm.cluster(*NAMES), variables))


def test_two_servers_a_limit_a_fresh_host_and_k3s_are_refused():
    surveys = kubeadm.cluster(*NAMES)
    assert "two servers" in faults(check(kubeadm.cluster("s1", "s2")))
    assert "a1: It is outside --limit" in faults(check(surveys, limit=["s1", "s2", "s3"]))
    assert "a2: kubelet.service does not run" in faults(check({**surveys, "a2": builders.fresh("a2")}))
    assert "coming-from-k3s.md" in faults(check({"s1": builders.fresh("s1", rivals=["k3s (k3s.service)"])}))


def test_a_turn_that_was_cut_off_goes_on_without_the_api():
    whole = kubeadm.cluster("s1", "a1")
    silent = replace(whole["s1"].kubeadm.server, view=ClusterView())
    plan = adopt(kubeadm.changed(whole, "s1", stage=SWITCHING, server=silent), whole)
    assert not {Task.ADMIT, Task.ADOPT_SNAPSHOT} & set(plan.cluster_steps) and Task.TAKE_OVER in plan.steps["s1"]


def test_a_host_that_is_adopted_has_no_second_turn():
    plan = adopt(kubeadm.changed(kubeadm.cluster(*NAMES), "s1", stage=SWITCHED))
    assert plan.groups["adopt_servers"] == ["s2", "s3"] and Task.ADOPT_SNAPSHOT not in plan.cluster_steps


@pytest.mark.parametrize("operation", sorted(OPERATIONS.keys() - {"adopt", "status", "support"}))
def test_no_other_playbook_changes_a_half_adopted_cluster(operation):
    surveys = kubeadm.cluster("s1", "a1")
    record = adopt(surveys).steps["s1"][Task.PROVISION].spec.record
    request = builders.request(builders.changed(surveys, "s1", record=record), {"slipway_confirm": "default"})
    assert "half adopted" in faults(OPERATIONS[operation].plan(request))
