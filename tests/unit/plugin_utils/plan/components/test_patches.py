"""From a directory of patches to a plan. Those that apply a patch need a kubectl, as the lab's cache has."""

import contextlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_steps import ApplyPatches
from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import dump, load
from ansible_collections.slipway.k8s.plugins.module_utils._steps import patching
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons import patch_files
from ansible_collections.slipway.k8s.plugins.plugin_utils._addons.files import Files
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.report import Invalid
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components import patches
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.operations import site
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

KUBECTL = shutil.which("kubectl") or next(map(str, Path.home().glob(".cache/slipway/lab/conda-*/bin/kubectl")), "")
PODS = {"slipway_executor": "static_pod"}
LABEL = "metadata: {labels: {team: %s}}"


def read(directory, files):
    for name, text in files.items():
        (directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return patch_files.survey(".", Files([str(directory)]))


def with_kubectl(spec):
    if not KUBECTL:
        pytest.skip("no kubectl")
    sent = json.dumps(dump(replace(spec, installed=[KUBECTL])))
    return patching.apply(load(ApplyPatches, json.loads(sent)), True).output


@pytest.fixture
def planned(tmp_path):
    def make(files, variables=PODS, call=with_kubectl):
        surveys = {name: builders.fresh(name, patches=read(tmp_path, files)) for name in ("s1", "a1")}
        return patches.settled(site.plan, builders.request(surveys, variables), "s1", call)

    return make


def document(plan, host, name, suffix):
    files = builders.components_of(plan, host)[name].files
    return json.loads(next(file.content for file in files if file.path.endswith(suffix)))


def test_files_and_documents_come_in_order_however_they_were_saved(tmp_path):
    found = read(
        tmp_path,
        {
            "etcd2+json.json": '[{"op": "remove", "path": "/a"}]',
            "etcd10+merge.yaml": b"\xef\xbb\xbf# two\r\n---\r\n---\r\na: yes\r\n---\r\nb: 2\r\n",
            "etcd.yaml": "c: 3".encode("utf-16"),
            "kubeletconfiguration.yaml": "# nothing yet\n",
            "README.md": "Ours.",
            ".etcd.yaml.swp": "",
        },
    )
    assert [(patch["type"], patch["content"]) for patch in found.listed] == [
        ("strategic", {"c": 3}),
        ("merge", {"a": True}),
        ("merge", {"b": 2}),
        ("json", [{"op": "remove", "path": "/a"}]),
    ]
    assert found.faults == []
    assert [text.split()[0] for text in found.warnings] == ["./README.md", "./kubeletconfiguration.yaml"]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("kube-apisever.yaml", "a: 1", "Did you mean kube-apiserver?"),
        ("kubeproxydaemonset.yaml", "a: 1", "names no target"),
        ("etcd+smart.yaml", "a: 1", "strategic, merge, json"),
        ("etcd.old.yaml", "a: 1", "dot in its suffix"),
        ("etcd.yml", "a: 1", "ends in .yml"),
        ("etcd.yaml", "a: [1", "line"),
        ("etcd.json", "[]", "+json"),
        ("etcd+json.yaml", "op: remove", "list of operations"),
        ("etcd+json.yaml", "[{op: add, path: /a}]", "no `value`"),
        ("etcd+json.yaml", "[{op: delete, path: /a}]", "no valid `op`"),
        ("kubeletconfiguration.yaml", "evictionHard: {$patch: replace}", "$patch"),
        pytest.param("etcd.yaml", "#" * (2 << 20), "1 MiB", id="large"),
    ],
)
def test_a_malformed_file_is_named(planned, name, text, words):
    report = builders.report(planned({name: text}, call=None))
    assert name in report
    assert words in report


@given(st.lists(st.sampled_from([*patch_files.TARGETS, *patch_files.TYPES, "+", ".", "0", "-", "é"]), max_size=4))
def test_a_name_is_refused_or_means_what_it_says(parts):
    stem = "".join(parts)
    with contextlib.suppress(Invalid):
        target, kind = patch_files.parse_name(stem, stem)
        assert stem.startswith(target)
        assert stem.endswith(f"+{kind}") or ("+" not in stem and kind == "strategic")


def test_a_missing_directory_is_a_fault(tmp_path):
    assert "does not exist" in patch_files.survey("nowhere", Files([str(tmp_path)])).faults[0][0]


def test_each_type_and_each_kind_of_target_is_applied(planned):
    plan = planned(
        {
            "etcd0.yaml": "spec: {containers: [{name: etcd, image: r.example/etcd:own}]}",
            "etcd1+merge.yaml": f"{LABEL % 'first'}\n---\n{LABEL % 'second'}",
            "etcd2+json.yaml": "[{op: add, path: /spec/containers/0/command/-, value: --log-level=warn}]",
            "kubeletconfiguration.yaml": "maxPods: 77\nevictionHard: {imagefs.available: null}",
            "corednsdeployment.yaml": "spec: {replicas: 5}",
        }
    )
    assert plan.faults == []
    pod = document(plan, "s1", "etcd", ".pod.json")
    assert pod["metadata"]["labels"] == {"component": "etcd", "team": "second", "tier": "control-plane"}
    assert pod["spec"]["containers"][0]["command"][::2] == ["etcd", "--log-level=warn"]
    assert "r.example/etcd:own" in plan.steps["s1"][Task.PULL].spec.images
    for host in ("s1", "a1"):
        kubelet = document(plan, host, "kubelet", "kubelet.json")
        assert (kubelet["maxPods"], list(kubelet["evictionHard"])) == (77, ["memory.available", "nodefs.available"])
    assert plan.cluster_steps[Task.ADDONS].spec.addons[0]["objects"][-1]["spec"]["replicas"] == 5


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("etcd1+json.yaml", "[{op: replace, path: /spec/none/0, value: 1}]", "/spec/none/0"),
        ("etcd1.yaml", "spec: {contianers: [{name: etcd}]}", "no field spec.contianers"),
        ("etcd1.yaml", "spec: {priority: high}", "priority"),
        ("etcd1.yaml", "spec: {containers: [{name: ectd, env: [{name: A, value: b}]}]}", "ectd without an image"),
        ("etcd1+merge.yaml", "spec: {volumes: [{name: own, emptyDir: {}}]}", "not a volume"),
        ("etcd1.yaml", "spec: {volumes: [{name: own, secret: {secretName: a}}]}", "cannot use secret"),
        ("etcd1.yaml", "spec: {restartPolicy: Always}", "spec.restartPolicy"),
        ("etcd1+merge.yaml", "kind: Deployment", "kind"),
        ("kubeletconfiguration.yaml", "staticPodPath: /etc/pods", "staticPodPath"),
        ("corednsdeployment.yaml", "metadata: {name: other}", "metadata.name"),
    ],
)
def test_a_patch_that_does_not_fit_is_named_and_its_neighbours_are_not(planned, name, text, words):
    report = builders.report(planned({"etcd0.yaml": LABEL % "a", name: text, "etcd2.yaml": LABEL % "b"}))
    assert f"{name} cannot be applied" in report
    assert words in report
    assert "etcd0" not in report
    assert "etcd2" not in report


def test_a_patch_with_no_object_to_patch_is_refused(planned):
    report = builders.report(planned({"kube-scheduler.yaml": LABEL % "a"}, {}, None))
    assert report.startswith("s1: slipway_patches: ./kube-scheduler.yaml patches a pod")
    assert "kube-scheduler-arg" in report
    without = {**PODS, "slipway_dns": {"provider": "none"}}
    assert "provider is none" in builders.report(planned({"corednsdeployment.yaml": "spec: {}"}, without))


def test_a_kubectl_that_cannot_be_had_is_a_fault(planned):
    def call(spec):
        raise SlipwayError(f"Cannot download {spec.download.url}.")

    assert "/bin/linux/amd64/kubectl" in builders.report(planned({"etcd.yaml": LABEL % "a"}, call=call))
