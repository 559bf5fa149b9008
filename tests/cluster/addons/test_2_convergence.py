"""Manifests: their order, drift, pruning, failures, size, and the Job runner."""

import base64
import json
import random

from cluster.harness import lab
from cluster.harness.addons import (
    addon,
    claim,
    config_map,
    custom,
    definition,
    get,
    job,
    kubectl,
    recorded,
    records,
    site,
    thing,
    uids,
    versions,
    workload,
)
from cluster.harness.waiting import until

PASSWORD = "first-hunter-2291"
NEXT_PASSWORD = "second-hunter-8830"
KINDS = "configmaps,secrets,persistentvolumeclaims,deployments,daemonsets,statefulsets,jobs"


def secret(password):
    return thing("Secret", "login", stringData={"password": password})


def leaks(text):
    words = (PASSWORD, NEXT_PASSWORD)
    return [word for word in (*words, *(base64.b64encode(word.encode()).decode() for word in words)) if word in text]


def noise(seed, size):
    return base64.b64encode(random.Random(seed).randbytes(size * 3 // 4)).decode()


def shop(*objects, **options):
    return addon("shop", *objects, namespace="shop", **options)


def stock():
    """A custom resource ahead of its 400 KiB CRD and its Namespace, in over 1.5 MiB that do not compress."""
    return [
        custom("Widget", "first"),
        *(config_map(f"bulk-{number}", text=noise(number, 400 * 1024)) for number in range(3)),
        *(workload(kind, kind.lower()) for kind in ("Deployment", "DaemonSet", "StatefulSet")),
        job("once", "true"),
        secret(PASSWORD),
        claim("data"),
        config_map("settings", colour="blue"),
        config_map("moving"),
        config_map("replaced"),
        definition("Widget", noise(9, 400 * 1024)),
        thing("Namespace", "shop"),
    ]


def test_check_mode_shows_objects_whose_namespace_and_crd_are_yet_to_come(scenario):
    before = versions()
    run = site(scenario, [shop(*stock())], "--check", "--diff")
    for text in ("create Widget shop/first", '"size": 1', "create Secret shop/login", '"password": "(hidden)"'):
        assert text in run.output
    assert not leaks(run.output)
    assert (versions(), get("", "namespace", "shop")) == (before, None)


def test_a_large_manifest_in_the_wrong_order_is_applied_and_waited_for(scenario):
    site(scenario, [shop(*stock())])
    assert get("shop", "widget", "first")["size"] == 1
    assert get("shop", "deployment", "deployment")["status"]["availableReplicas"] == 1
    assert get("shop", "statefulset", "statefulset")["status"]["availableReplicas"] == 1
    assert get("shop", "daemonset", "daemonset")["status"]["numberAvailable"] == len(lab.hosts())
    assert get("shop", "job", "once")["status"]["succeeded"] == 1
    text, parts = recorded("shop")
    assert parts > 1
    assert noise(0, 400 * 1024) in text
    assert not leaks(text)


def test_a_second_run_writes_nothing(scenario):
    before = versions("shop")
    site(scenario, [shop(*stock())]).assert_quiet()
    assert versions("shop") == before


def test_drift_is_repaired_and_only_our_own_dropped_objects_are_pruned(scenario):
    kubectl("-nshop", "patch", "configmap", "settings", "--patch", json.dumps({"data": {"colour": "red"}}))
    kubectl("-nshop", "delete", "configmap/replaced", "widget/first")
    for name in ("foreign", "replaced", "adopted"):
        kubectl("-nshop", "create", "configmap", name)
    before = uids("shop", KINDS)
    kept = [custom("Widget", "first"), definition("Widget"), thing("Namespace", "shop"), secret(NEXT_PASSWORD)]
    kept += [config_map("settings", colour="blue"), config_map("adopted", owner="us"), job("once", "echo again")]
    addons = [shop(*kept), addon("annex", config_map("moving"), namespace="shop")]

    check_run = site(scenario, addons, "--check", "--diff")
    for text in ('-    "colour": "red"', '+    "colour": "blue"', "(hidden, changed)", "delete ConfigMap shop/bulk-0"):
        assert text in check_run.output
    assert not leaks(check_run.output)
    assert not [
        name for name in ("moving", "replaced", "foreign") if f"delete ConfigMap shop/{name}" in check_run.output
    ]
    assert uids("shop", KINDS) == before

    run = site(scenario, addons)
    after = uids("shop", KINDS)
    assert before.keys() - after.keys() == {
        *(f"ConfigMap/bulk-{number}" for number in range(3)),
        *(f"{kind}/{kind.lower()}" for kind in ("Deployment", "DaemonSet", "StatefulSet")),
    }
    assert {name for name in after if after[name] != before[name]} == {"Job/once"}
    assert get("shop", "configmap", "settings")["data"] == {"colour": "blue"}
    assert get("shop", "widget", "first")
    assert any("PersistentVolumeClaim shop/data" in warning for warning in run.warnings)
    assert recorded("shop")[1] == 1


def test_a_dropped_addon_leaves_its_namespace_its_crd_and_what_it_did_not_create(scenario):
    site(scenario, [])
    names = ("foreign", "replaced", "adopted", "kube-root-ca.crt")
    assert uids("shop", f"{KINDS},widgets").keys() == {"PersistentVolumeClaim/data", *(f"ConfigMap/{n}" for n in names)}
    assert {"Namespace/shop", "CustomResourceDefinition/widgets.lab.example"} <= uids("", "namespaces,crds").keys()
    assert not [item for item in records() if item["data"]["name"] in ("shop", "annex")]


def test_an_invalid_object_is_named_with_its_file_and_the_reason(scenario):
    invalid = thing("Service", "odd", spec={"ports": [{"port": 99999}]})
    run = site(scenario, [addon("faulty", config_map("fine"), invalid, namespace="shop")], ok=False)
    [fault] = run.faults
    for text in ("faulty", "Service shop/odd", "faulty.yaml", "must be between 1 and 65535"):
        assert text in fault


def test_a_deployment_that_never_gets_ready_fails_with_the_reason_of_its_pod(scenario):
    stuck = workload("Deployment", "stuck", "docker.io/library/absent:1")
    run = site(scenario, [addon("faulty", stuck, namespace="shop", timeout=8)], ok=False)
    [fault] = run.faults
    for text in ("faulty", "after 8 s", "Deployment shop/stuck", "ImagePull", "absent:1"):
        assert text in fault
    assert get("shop", "configmap", "fine") is None


def test_a_thousand_objects_take_a_handful_of_calls(scenario):
    many = [config_map(f"many-{number}", number=str(number)) for number in range(1000)]
    listed = addon("many", *many, thing("Namespace", "many"), definition("Gadget"), namespace="many", prune="all")
    run = site(scenario, [listed])
    assert len(uids("many", "configmaps").keys() - {"ConfigMap/kube-root-ca.crt"}) == 1000
    assert max(run.calls.values()) <= 5
    site(scenario, [listed]).assert_quiet()


def test_prune_all_takes_the_namespace_and_the_crd_too(scenario):
    site(scenario, [])
    assert not {"Namespace/many", "CustomResourceDefinition/gadgets.lab.example"} & uids("", "namespaces,crds").keys()


def by_job(scenario, *objects, **options):
    return site(scenario, [addon("by-job", *objects, namespace="by-job")], slipway_addon_runner="job", **options)


def job_pods():
    """The nodes on which the runner's containers have started, by pod."""
    events = get("kube-system", "events", "--field-selector=reason=Started")["items"]
    pods = {event["involvedObject"]["name"]: event["source"]["host"] for event in events}
    return {name: node for name, node in pods.items() if name.startswith("slipway-addon-by-job")}


def assert_no_runner_is_left():
    assert not [name for name in uids("", "clusterrolebindings") if "slipway-addon" in name]
    until("the Job to go", lambda: "by-job-" not in "".join(uids("kube-system", "jobs,serviceaccounts,configmaps")))


def test_the_job_runner_applies_from_a_server_and_only_when_there_is_work(scenario):
    objects = [custom("Gizmo", "first"), secret(PASSWORD), definition("Gizmo"), thing("Namespace", "by-job")]
    objects += [config_map(f"bulk-{number}", text=noise(number, 500 * 1024), plain="é 😀") for number in range(2)]
    by_job(scenario, *objects)
    assert get("by-job", "gizmo", "first")
    assert get("by-job", "secret", "login")
    assert get("by-job", "configmap", "bulk-1")["data"] == objects[-1]["data"]
    pods = job_pods()
    assert set(pods.values()) == set(lab.hosts("server")[:1])
    assert_no_runner_is_left()
    by_job(scenario, *objects).assert_quiet()
    assert job_pods() == pods


def test_a_failed_job_shows_its_log(scenario):
    [fault] = by_job(scenario, thing("Service", "odd", spec={"ports": [{"port": 99999}]}), ok=False).faults
    for text in ("by-job", "Service by-job/odd", "must be between 1 and 65535"):
        assert text in fault
    assert_no_runner_is_left()
