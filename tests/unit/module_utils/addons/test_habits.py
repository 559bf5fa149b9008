"""What Helm 3 and kubectl have taught users to expect: of CRDs, of objects that exist, of webhooks and of crashes."""

import io
import tarfile
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._addons import chart_crds, charts, client, crashes
from ansible_collections.slipway.k8s.plugins.module_utils._addons.objects import Key
from ansible_collections.slipway.k8s.plugins.module_utils._addons.record import Entry, Record
from ansible_collections.slipway.k8s.plugins.module_utils._addons.releases import RELEASE
from ansible_collections.slipway.k8s.plugins.module_utils._addons.step import apply as converge
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import ApiError
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access
from ansible_collections.slipway.k8s.plugins.module_utils._model.addon_steps import ApplyAddons
from hypothesis import given
from hypothesis import strategies as st
from unit.support.api_server import ApiServer

GROUP = "admissionregistration.k8s.io/v1"
HOOK = f"/apis/{GROUP}/validatingwebhookconfigurations/guard"
RULES = "/api/v1/namespaces/default/configmaps/rules"
BACKEND = "/apis/apps/v1/namespaces/default/deployments/backend"
SLICE = "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/backend"


class Guarded(ApiServer):
    """Calls the webhook about ConfigMaps. It answers once the Deployment `backend` exists."""

    def _kinds(self):
        return {**super()._kinds(), f"/apis/{GROUP}": {"ValidatingWebhookConfiguration": False}}

    def _admit(self, path):
        failing = [hook for hook in self.objects.get(HOOK, {}).get("webhooks", ()) if hook["failurePolicy"] == "Fail"]
        if failing and "configmaps" in path and BACKEND not in self.objects:
            raise ApiError(f'PATCH {path} failed with HTTP 500: failed calling webhook "{failing[0]["name"]}"', 500)

    def apply(self, path, body, **options):
        self._admit(path)
        return super().apply(path, body, **options)

    def delete(self, path, options):
        self._admit(path)
        return super().delete(path, options)

    def pages(self, path, size):
        if "endpointslices" in path:
            return iter([{"items": [{"endpoints": [{"conditions": {"ready": BACKEND in self.objects}}]}]}])
        return super().pages(path.partition("?labelSelector=app")[0], size)

    def text(self, path):
        assert "container=main&previous=false" in path
        return "starting\nDATABASE_URL is not set\x1b\n"


@pytest.fixture
def api(monkeypatch, machine):
    server = Guarded()
    monkeypatch.setattr(client, "admin_api", lambda access: server)
    monkeypatch.setattr(client, "time", machine)
    return server


def thing(kind, name, version="v1", **body):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **body}


def deployment(name):
    return thing("Deployment", name, "apps/v1", spec={"selector": {"matchLabels": {"app": name}}})


def guard(policy="Fail", by_url=False):
    address = {"url": "https://hook.invalid"} if by_url else {"service": {"namespace": "default", "name": "backend"}}
    hook = {"name": "guard.example.org", "failurePolicy": policy, "clientConfig": address}
    return thing("ValidatingWebhookConfiguration", "guard", GROUP, webhooks=[hook])


def rules(text):
    return thing("ConfigMap", "rules", data={"text": text})


def run(*objects, check=False, wait=False, limit=5):
    addons = [{"name": "a", "objects": list(objects), "wait": wait}] if objects else []
    return converge(ApplyAddons(Access(), limit, addons, complete=True), check)


def lock_out(by_url=False):
    with pytest.raises(SlipwayError, match=r'Addon a: its record.*webhook "guard\.example\.org".*Correct that webhook'):
        run(guard(by_url=by_url), rules("old"))


@pytest.mark.parametrize("by_url", [False, True])
@pytest.mark.parametrize("correction", [[guard("Ignore")], []])
def test_a_broken_webhook_is_changed_or_dropped_before_what_it_would_refuse(api, correction, by_url):
    lock_out(by_url)
    api.writes = []
    foretold = run(*correction, rules("new"), check=True).changes
    assert not api.writes
    assert sorted(run(*correction, rules("new")).changes) == sorted(foretold)
    assert api.objects[RULES]["data"] == {"text": "new"}
    assert not run(*correction, rules("new")).changes


def test_an_addon_with_a_broken_webhook_can_be_removed(api):
    lock_out()
    run()
    assert not api.objects


def test_a_backend_that_is_created_while_the_record_is_refused_is_ours(api):
    lock_out()
    objects = guard(), rules("new"), deployment("backend")
    api.writes = []
    foretold = run(*objects, check=True).changes
    assert not api.writes
    assert sorted(run(*objects).changes) == sorted(foretold)
    assert api.objects[RULES]["data"] == {"text": "new"}
    run()
    assert not api.objects


def test_without_a_correction_the_error_names_the_webhook_and_the_way_out(api):
    lock_out()
    with pytest.raises(SlipwayError, match=r'ConfigMap default/rules.*"guard\.example\.org".*\n.*Policy: Ignore'):
        run(guard(), rules("new"))


def test_a_webhook_that_was_broken_by_hand_is_put_back_first(api):
    run(guard("Ignore"), rules("old"))
    api.objects[HOOK]["webhooks"][0]["failurePolicy"] = "Fail"
    run(guard("Ignore"), rules("new"))
    assert api.objects[RULES]["data"] == {"text": "new"}


def test_a_new_addon_creates_nothing_while_a_strangers_webhook_refuses_its_record(api):
    api.apply(HOOK, guard())
    with pytest.raises(SlipwayError, match=r"Addon a: its record.*Nothing of the addon was applied"):
        run(deployment("web"))
    assert list(api.objects) == [HOOK]


def test_a_webhook_that_works_is_changed_after_its_pods(api):
    run(guard(), deployment("backend"))
    api.writes = []
    run(guard("Ignore"), {**deployment("backend"), "new": True})
    assert api.writes.index(BACKEND) < api.writes.index(HOOK)


def pod(app, restarts=None):
    """Without restarts, it is still starting."""
    status = {"name": "main", "ready": False, "state": {"waiting": {"reason": "ContainerCreating"}}}
    if restarts is not None:
        ended = {"terminated": {"exitCode": 3}}
        status.update(restartCount=restarts, state={"waiting": {"reason": "CrashLoopBackOff"}}, lastState=ended)
    metadata = {"name": app, "namespace": "default", "uid": app, "labels": {"app": app}}
    return {"kind": "Pod", "metadata": metadata, "status": {"phase": "Running", "containerStatuses": [status]}}


@pytest.mark.parametrize(("policy", "failed"), [("Always", True), ("OnFailure", False), ("Never", False)])
def test_an_end_with_status_0_is_a_crash_only_where_the_container_should_last(policy, failed):
    ended = {**pod("web", 2), "spec": {"restartPolicy": policy}}
    ended["status"]["containerStatuses"][0]["lastState"]["terminated"]["exitCode"] = 0
    assert bool(crashes.failed_containers(ended)) == failed


def test_the_first_restart_which_comes_at_once_is_not_counted():
    watch, unready = crashes.Watch(), {Key("apps", "Deployment", "default", "web"): deployment("web")}
    assert [watch.hopeless(unready, [pod("web", restarts)]) for restarts in range(4)] == [False, False, False, True]


@given(st.integers(1, 50), st.lists(st.tuples(st.booleans(), st.booleans()), max_size=12))
def test_only_restarts_since_another_pod_was_last_starting_end_a_wait(restarts, rounds):
    watch, unready, since = crashes.Watch(), {Key("apps", "Deployment", "default", "web"): deployment("web")}, None
    for crashed, database_starts in rounds:
        restarts += crashed
        since = restarts if since is None or database_starts else since
        pods = [pod("web", restarts), *[pod("database")] * database_starts]
        assert watch.hopeless(unready, pods) == (restarts - since >= crashes.RESTARTS)


def test_a_crash_loop_ends_the_wait_and_shows_the_log(api, monkeypatch):
    path, pages, counts = "/api/v1/namespaces/default/pods", api.pages, iter(range(99))

    def crashing(asked, size):
        return iter([{"items": [pod("web", next(counts))]}]) if asked.startswith(path) else pages(asked, size)

    monkeypatch.setattr(api, "pages", crashing)
    with pytest.raises(SlipwayError, match=r"(?s)keep crashing.*status 3\n.*\n  DATABASE_URL is not set$"):
        run(deployment("web"), wait=True, limit=300)
    assert next(counts) < 6


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as target:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            target.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def names_in(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as source:
        nested = [names_in(source.extractfile(name).read()) for name in source.getnames() if name.endswith(".tgz")]
        return {*source.getnames()}.union(*nested)


@pytest.mark.parametrize("has_crds", [True, False])
def test_templates_are_taken_out_of_a_chart_and_its_subcharts(has_crds):
    deep = f"sub/{'crds' if has_crds else 'files'}/templates/a.yaml"
    sub = archive({"sub/Chart.yaml": b"", "sub/templates/crds/b.yaml": b"", deep: b""})
    kept = {"top/Chart.yaml": b"", "top/charts/templates/Chart.yaml": b"", "top/charts/sub-1.tgz": sub}
    whole = archive({**kept, "top/templates/a.yaml": b"", "top/charts/templates/templates/a.yaml": b""})
    bare, found = chart_crds.without_templates(whole)
    assert (names_in(bare), found) == ({*kept, "sub/Chart.yaml", deep}, has_crds)


OURS, THEIRS, PAGE = Key(*RELEASE, "n", "ours"), Key(*RELEASE, "n", "theirs"), Key("", "ConfigMap", "n", "page")


@pytest.mark.parametrize(
    ("metadata", "created", "other_chart", "said"),
    [
        (None, False, "", ""),
        ({}, False, "", "cannot be imported"),
        ({}, True, "", ""),
        (charts._marks(OURS), False, "", ""),
        ({**charts._marks(OURS), "labels": {}}, False, "", "cannot be imported"),
        (charts._marks(THEIRS), False, "", "cannot be imported"),
        (charts._marks(THEIRS), True, "keeps it", "the addon other too"),
        (None, False, "keeps it", "the addon other too"),
        (charts._marks(THEIRS), True, "may drop it", ""),
        ({}, True, "made it beside its release", ""),
    ],
)
def test_which_objects_a_chart_may_take(metadata, created, other_chart, said):
    record = Record("other", "inventory", entries={PAGE: Entry("v1", True, beside="beside" in other_chart)})
    context = SimpleNamespace(
        wanted={"ours": {OURS, PAGE}, **({"other": {THEIRS, PAGE}} if other_chart else {})},
        unknown={"other"} if other_chart == "may drop it" else set(),
        store=SimpleNamespace(records={"other": record}),
        created=lambda key, live: created,
    )
    problem = charts._obstacle(context, OURS, PAGE, None if metadata is None else {"metadata": metadata})
    assert said in problem and bool(said) == bool(problem)
