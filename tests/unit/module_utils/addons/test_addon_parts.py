"""When a workload is ready, what the runner's Job is, and what Helm is told."""

import base64
import json
import subprocess
from pathlib import Path

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._addons import helm_cli, jobs, releases
from ansible_collections.slipway.k8s.plugins.module_utils._addons.objects import Key, item_of
from ansible_collections.slipway.k8s.plugins.module_utils._addons.readiness import pod_reason, shortfall
from ansible_collections.slipway.k8s.plugins.module_utils._base import process
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from hypothesis import given, settings
from hypothesis import strategies as st

ONE = {"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1}
DAEMONS = {"desiredNumberScheduled": 3, "updatedNumberScheduled": 2, "numberAvailable": 2}


@pytest.mark.parametrize(
    ("kind", "spec", "status", "away", "said"),
    [
        ("Deployment", {}, ONE, 0, ""),
        ("Deployment", {"replicas": 0}, {}, 0, ""),
        ("Deployment", {}, {**ONE, "observedGeneration": 1}, 0, "has not been seen by its controller"),
        ("Deployment", {}, {**ONE, "replicas": 2}, 0, "still runs its old pods, as the new ones are not ready"),
        ("StatefulSet", {}, {**ONE, "updatedReplicas": 0}, 0, "has 0 of 1 pods updated"),
        ("StatefulSet", {"updateStrategy": {"type": "OnDelete"}}, {**ONE, "updatedReplicas": 0}, 0, ""),
        ("StatefulSet", {"updateStrategy": {"rollingUpdate": {"partition": 1}}}, {**ONE, "updatedReplicas": 0}, 0, ""),
        ("DaemonSet", {}, DAEMONS, 0, "has 2 of 3 pods ready"),
        ("DaemonSet", {}, DAEMONS, 1, ""),
        ("DaemonSet", {}, {"desiredNumberScheduled": 1}, 1, "has 0 of 1 pods ready"),
        ("Job", {}, {}, 0, "has not completed"),
        ("Job", {}, {"conditions": [{"type": "Complete", "status": "True"}]}, 0, ""),
    ],
)
def test_readiness(kind, spec, status, away, said):
    live = {"metadata": {"generation": 2}, "spec": spec, "status": {"observedGeneration": 2, **status}}
    assert shortfall(kind, live, away) == said


def test_a_pod_gives_its_own_reason():
    state = {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 3}}}
    crashing = {"status": {"containerStatuses": [{"name": "web", **state}]}}
    assert pod_reason(crashing) == "CrashLoopBackOff: web exited with status 3"
    unplaced = {"status": {"conditions": [{"status": "False", "reason": "Unschedulable", "message": "no node fits"}]}}
    assert pod_reason(unplaced) == "Unschedulable: no node fits"


def test_blanks_that_a_controller_fills_are_not_applied():
    hooks = [{"clientConfig": {"caBundle": bundle}} for bundle in ("Cg==", "cmVhbA==")]
    body = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "X", "metadata": {"name": "x"}, "webhooks": hooks}
    assert item_of(body, "", False).body["webhooks"] == [{"clientConfig": {}}, hooks[1]]


def test_the_job_needs_no_scheduler_no_pod_network_and_no_shell():
    pod = jobs.job("name", "s1", "kubectl:v1", 2, 60)["spec"]["template"]["spec"]
    assert (pod["nodeName"], pod["hostNetwork"], pod["tolerations"]) == ("s1", True, [{"operator": "Exists"}])
    assert pod["containers"][0]["command"] == ["kubectl"]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, jobs.FILE_BYTES), max_size=6))
def test_the_files_of_a_job_fit_and_keep_the_order(sizes):
    documents = [bytes([65 + number]) * size for number, size in enumerate(sizes)]
    files = jobs.pack(documents)
    assert [document for file in files for document in file.split(b"\n")] == documents
    assert all(len(file) <= jobs.FILE_BYTES for file in files)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(
    st.lists(st.sampled_from(["a: b", "a: |\n  ---\n  b", "a: ---", "---a: b"])), st.sampled_from(["", " # c", "\r"])
)
def test_a_manifest_is_split_only_between_documents(texts, after):
    manifest = "".join(f"---{after}\n{text}\n" for text in texts)
    assert [text.strip() for text in releases.documents(manifest)] == texts


def fake_helm(tmp_path, monkeypatch, version):
    calls = []

    def run(argv, input, env, timeout):
        calls.append((" ".join(argv), input))
        if argv[1] == "pull":
            (tmp_path / "pulled/chart.tgz").touch()
        return subprocess.CompletedProcess(argv, 0, version)

    monkeypatch.setattr(process, "run", run)
    access = Access("/data", api_url="https://192.0.2.11:6443")
    return helm_cli.Helm("helm", str(tmp_path), access, {}, 5), calls


@pytest.mark.parametrize(
    "chart",
    [
        {"chart": "web", "repo": "https://charts.example", "username": "me", "password": "hunter"},
        {"chart": "web", "repo": "https://me:hunter@charts.example"},
        {"chart": "oci://charts.example/web", "username": "me", "password": "hunter"},
    ],
)
@pytest.mark.parametrize("version", ["v3.19.0+g1", "v4.2.0"])
def test_passwords_and_values_are_never_arguments(tmp_path, monkeypatch, chart, version):
    helm, calls = fake_helm(tmp_path, monkeypatch, version)
    archive = helm.fetch(chart, "1.0.0")
    helm.upgrade(Key("", "", "default", "web"), archive, {"token": "hunter"}, "a=b", new_namespace=False)
    assert "hunter" not in "".join(words for words, _ in calls)
    assert json.loads(calls[-1][1]) == {"token": "hunter"}
    assert ("--force-conflicts" in calls[-1][0]) == version.startswith("v4")
    if "repo" in chart:
        assert calls[0][1] == "hunter"
    else:
        assert base64.b64encode(b"me:hunter").decode() in Path(tmp_path, "registry.json").read_text()


@pytest.mark.parametrize("new_namespace", [True, False])
@pytest.mark.parametrize("version", ["v3.19.0+g1", "v4.2.0"])
def test_helm_is_kept_from_crds_and_from_a_namespace_that_exists(tmp_path, monkeypatch, version, new_namespace):
    helm, calls = fake_helm(tmp_path, monkeypatch, version)
    helm.upgrade(Key("", "", "default", "web"), "chart.tgz", {}, "a=b", new_namespace=new_namespace)
    assert "--skip-crds" in calls[-1][0]
    assert ("--create-namespace" in calls[-1][0]) == new_namespace


def test_an_old_helm_is_refused(tmp_path, monkeypatch):
    helm, _ = fake_helm(tmp_path, monkeypatch, "v3.9.4")
    with pytest.raises(SlipwayError, match=r"3\.9\.4 is too old"):
        helm.upgrade(Key("", "", "default", "web"), "chart.tgz", {}, "a=b", new_namespace=False)
