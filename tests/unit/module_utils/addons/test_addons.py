"""Runs over addons against an API in memory: what is recorded, applied, pruned and waited for."""

import base64
import gzip
import itertools
import random

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._addons import client, readiness, record
from ansible_collections.slipway.k8s.plugins.module_utils._addons.step import apply as converge
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._kube import objects
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import ApiError
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.addon_steps import ApplyAddons, WaitForDns
from ansible_collections.slipway.k8s.plugins.module_utils._steps import dns_check
from unit.support.api_server import ApiServer, Killed

MAPS = "/api/v1/namespaces/default/configmaps"
RECORD = "/api/v1/namespaces/kube-system/configmaps/slipway-addon-"


@pytest.fixture
def api(monkeypatch, machine):
    server = ApiServer()
    monkeypatch.setattr(client, "admin_api", lambda access: server)
    monkeypatch.setattr(client, "time", machine)
    return server


def thing(kind, name, version="v1", **body):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **body}


def config(name, **data):
    return thing("ConfigMap", name, data=data)


def workload(kind, name, **pod):
    return thing(kind, name, "apps/v1", spec={"selector": {}, "template": {"spec": pod}})


def addon(name, *objects, **options):
    origins = [f"{name}.yaml, document {number + 1}" for number in range(len(objects))]
    return {"name": name, "namespace": "", "objects": list(objects), "origins": origins, **options}


def run(*addons, check=False, complete=True, **fields):
    return converge(ApplyAddons(Access(), 5, addons, complete=complete, **fields), check)


def names(api):
    return {body["metadata"]["name"] for path, body in api.objects.items() if not path.startswith(RECORD)}


def by_hand(api, name):
    api.objects.pop(f"{MAPS}/{name}", None)
    api.apply(f"{MAPS}/{name}", config(name), manager="kubectl")


WIDGETS = thing(
    "CustomResourceDefinition",
    "widgets.example.org",
    "apiextensions.k8s.io/v1",
    spec={
        "group": "example.org",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": True}],
    },
)
WIDGET = thing("Widget", "widget", "example.org/v1")


def test_the_record_comes_first_then_definitions_then_what_uses_them(api):
    run(addon("a", WIDGET, config("one"), WIDGETS))
    written = [path.rpartition("/")[2] for path in api.writes]
    assert written[:4] == ["slipway-addon-a", "widgets.example.org", "one", "widget"]


def test_a_quiet_run_writes_nothing_and_asks_little(api):
    many = addon("a", thing("Secret", "s", stringData={"k": "v"}), *(config(f"c{number}") for number in range(300)))
    run(many)
    api.writes, api.requests = [], 0
    assert (run(many).changes, api.writes) == ([], [])
    assert api.requests < 10


def test_check_mode_foretells_the_changes_and_writes_nothing(api):
    run(addon("a", config("stays", v="1"), config("moves"), config("goes")), addon("b", config("too")))
    later = addon("a", config("stays", v="2"), WIDGET, WIDGETS), addon("c", config("moves"))
    api.writes = []
    foretold = run(*later, check=True).changes
    assert not api.writes
    assert sorted(foretold) == sorted(run(*later).changes)
    assert len(foretold) == 7


@pytest.mark.parametrize("order", [1, -1])
def test_an_object_that_moves_is_kept_and_stays_ours(api, order):
    run(addon("a", config("one")))
    uid = api.objects[f"{MAPS}/one"]["metadata"]["uid"]
    run(*[addon("a"), addon("b", config("one"))][::order])
    assert api.objects[f"{MAPS}/one"]["metadata"]["uid"] == uid
    run()
    assert not api.objects


def test_what_others_made_is_never_pruned(api):
    by_hand(api, "adopted")
    run(addon("a", config("adopted", v="1"), config("replaced"), config("own")))
    by_hand(api, "replaced")
    run()
    assert names(api) == {"adopted", "replaced"}


def test_objects_from_before_the_record_count_as_ours_only_if_slipway_wrote_them(api):
    api.apply(f"{MAPS}/old", config("old"))
    by_hand(api, "theirs")
    for version in "12":
        run(addon("dns", config("old"), config("theirs", v=version), adopt_as_own=True))
    run()
    assert names(api) == {"theirs"}


@pytest.mark.parametrize(("prune", "left"), [("safe", 3), ("all", 0)])
def test_data_goes_only_with_prune_all(api, prune, left):
    run(addon("a", thing("Namespace", "n"), WIDGETS, thing("PersistentVolumeClaim", "p"), WIDGET, prune=prune))
    why, *kept = run().notices
    assert why.startswith("The inventory no longer has the addon a,")
    assert len(kept) == len(names(api)) == left


def test_prune_all_spares_what_another_addon_stands_on(api):
    tenant = addon("b", WIDGET, namespace="n")
    run(addon("a", thing("Namespace", "n"), WIDGETS, prune="all"), tenant)
    run(tenant)
    assert names(api) == {"n", "widgets.example.org", "widget"}


def test_a_namespace_goes_after_what_other_addons_have_in_it(api):
    run(addon("a", thing("Namespace", "n"), prune="all"), addon("b", config("tenant"), namespace="n"))
    api.writes = []
    run()
    assert [path.rpartition("/")[2] for path in api.writes if RECORD not in path] == ["tenant", "n"]


def test_each_owner_removes_only_its_own(api):
    run(addon("listed", config("one")))
    run(addon("called", config("two")), owner="module", complete=False)
    with pytest.raises(SlipwayError, match="listed belongs to the inventory"):
        run(owner="module", complete=False, absent=["listed"])
    run(complete=False)
    assert names(api) == {"one", "two"}
    run()
    assert names(api) == {"two"}
    run(owner="module", complete=False, absent=["called"])
    assert not api.objects


@pytest.mark.parametrize("finish_first", [True, False])
def test_a_run_killed_at_any_write_leaves_nothing_behind(api, monkeypatch, finish_first):
    monkeypatch.setattr(record, "PART_BYTES", 150)
    later = addon("c", config("new")), addon("b", config("moves"), config("foreign"))
    for count in itertools.count():
        api.objects, api.writes_left = {}, None
        by_hand(api, "foreign")
        run(addon("a", config("moves"), config("goes")))
        uid = api.objects[f"{MAPS}/moves"]["metadata"]["uid"]
        api.writes, api.writes_left = [], count
        try:
            run(*later)
            break
        except Killed:
            api.writes_left = None
        if finish_first:
            run(*later)
            assert names(api) == {"new", "moves", "foreign"}
            assert api.objects[f"{MAPS}/moves"]["metadata"]["uid"] == uid
        run()
        assert set(api.objects) == {f"{MAPS}/foreign"}, count
    assert count > 10


def test_a_name_that_we_failed_to_create_may_be_taken_by_someone_else(api):
    with pytest.raises(SlipwayError, match=r"Addon a: ConfigMap default/bad \(a.yaml, document 1\).*\.invalid$"):
        run(addon("a", thing("ConfigMap", "bad", invalid=True)))
    by_hand(api, "bad")
    run()
    assert names(api) == {"bad"}


def test_a_secret_reaches_neither_the_record_nor_a_diff(api):
    def secret(text):
        body = thing("Secret", "s", stringData={"key": text})
        body["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": text}
        return addon("a", body)

    run(secret("hunter-one"))
    seen = str(run(secret("hunter-two")).diffs)
    assert "(hidden, changed)" in seen
    seen += gzip.decompress(base64.b64decode(api.objects[f"{RECORD}a"]["binaryData"]["record.json.gz"])).decode()
    assert "hunter" not in seen
    assert base64.b64encode(b"hunter").decode() not in seen
    with pytest.raises(SlipwayError, match=r"value of pin is not text\. Quote it\.$"):
        run(addon("a", thing("Secret", "s", stringData={"pin": 1234})))


def test_a_large_record_is_split_and_read_back(api):
    large = addon("a", config("one", text=random.Random(1).randbytes(1024 * 1024).hex()))
    run(large)
    sizes = [len(body["binaryData"]["record.json.gz"]) for path, body in api.objects.items() if RECORD in path]
    assert len(sizes) > 1
    assert max(sizes) < 1024 * 1024
    assert not run(large).changes


@pytest.mark.parametrize(("data", "said"), [({"format": "2"}, "has format 2"), ({"parts": "3"}, "is damaged")])
def test_a_record_that_cannot_be_read_stops_the_run(api, data, said):
    run(addon("a", config("one")))
    api.objects[f"{RECORD}a"]["data"].update(data)
    with pytest.raises(SlipwayError, match=said):
        run()
    assert names(api) == {"one"}


def test_an_api_that_is_not_ready_is_tried_until_the_limit(api):
    api.troubles = [ApiError("starting", 503)] * 4
    assert run(addon("a", config("one"))).changes
    api.troubles = [ApiError("starting", 503)] * 99
    with pytest.raises(SlipwayError, match=r"starting \(tried for 5 s\)"):
        run()


def test_two_forms_of_one_object_are_refused_but_namespaces_are_merged(api):
    with pytest.raises(SlipwayError, match=r"b\.yaml.* differs from .*a\.yaml"):
        run(addon("a", config("one", v="1")), addon("b", config("one", v="2")))
    assert not api.writes
    both = [addon(n, {**thing("Namespace", "n"), "metadata": {"name": "n", "labels": {n: ""}}}) for n in "ab"]
    run(*both)
    assert api.objects["/api/v1/namespaces/n"]["metadata"]["labels"] == {"a": "", "b": ""}
    assert not run(*both).changes


@pytest.mark.parametrize("check", [True, False])
def test_an_unknown_kind_is_named(api, check):
    with pytest.raises(SlipwayError, match=r"no kind Widget in example\.org/v1, for .*a\.yaml, document 1"):
        run(addon("a", WIDGET), check=check)


def make_ready(api, path):
    counts = ("replicas", "updatedReplicas", "availableReplicas", "observedGeneration")
    api.objects[f"/apis/apps/v1/namespaces/default/{path}"]["status"] = dict.fromkeys(counts, 1)


def test_every_run_fails_until_a_workload_has_been_ready_once(api):
    web = addon("a", workload("Deployment", "web"))
    for _ in range(2):
        with pytest.raises(SlipwayError, match=r"Addon a: not ready after 5 s\. Deployment default/web"):
            run(web)
    make_ready(api, "deployments/web")
    run(web)
    api.objects["/apis/apps/v1/namespaces/default/deployments/web"]["status"] = {}
    assert not run(web).changes


def test_waits_are_put_off_until_the_network_has_been_applied(api, monkeypatch):
    web = addon("web", workload("Deployment", "web"))
    [notice] = run(web, network_pending=True).notices
    assert "web" in notice
    assert "a pod network" in notice
    monkeypatch.setattr(readiness, "network_problem", lambda client: "")
    with pytest.raises(SlipwayError, match="Addon cni: not ready"):
        run(web, addon("cni", workload("DaemonSet", "cni", hostNetwork=True)), network_pending=True)
    make_ready(api, "daemonsets/cni")
    with pytest.raises(SlipwayError, match="Addon web: not ready"):
        run(web, addon("cni", workload("DaemonSet", "cni", hostNetwork=True)), network_pending=True)


def test_the_inventory_does_not_take_over_an_addon_of_the_module(api):
    run(addon("web", config("one")), owner="module", complete=False)
    with pytest.raises(SlipwayError, match="installed by the module"):
        run(addon("web", config("two")))
    assert names(api) == {"one"}


def test_an_export_of_our_dns_that_an_addon_holds_is_no_leftover(api, monkeypatch):
    def labelled(name):
        metadata = {"name": name, "namespace": "default", "labels": {"app.kubernetes.io/managed-by": "slipway"}}
        return {**config(name), "metadata": metadata}

    run(addon("own-dns", labelled("exported")))
    api.apply(f"{MAPS}/old", labelled("old"))
    deleted = []
    monkeypatch.setattr(dns_check, "admin_api", lambda access: api)
    monkeypatch.setattr(objects, "delete", lambda api, item, *_: deleted.append(item["metadata"]["name"]))
    leftovers = [labelled("exported"), labelled("old")]
    dns_check.check(WaitForDns(Access(), 5, service=None, needs="", awaited=[], leftovers=leftovers), Outcome(), True)
    assert deleted == ["old"]
