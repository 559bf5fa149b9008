"""One chart's life: installed, left alone, repaired, upgraded after a killed run, and removed."""

import base64
import gzip
import json

import yaml
from cluster.harness import lab
from cluster.harness.addons import (
    addon,
    chart,
    claim,
    config_map,
    custom,
    definition,
    get,
    kubectl,
    recorded,
    site,
    thing,
    uids,
    versions,
    workload,
)

TOKEN = "chart-token-5512"
KINDS = "configmaps,secrets,persistentvolumeclaims,deployments"


def while_first(one):
    return f"{{{{ if .Values.first }}}}\n{yaml.safe_dump(one)}{{{{ end }}}}\n"


FILES = {
    "crds/sprockets.yaml": definition("Sprocket"),
    "templates/sprocket.yaml": custom("Sprocket", "one"),
    "templates/cogs.yaml": definition("Cog"),
    "templates/web.yaml": workload("Deployment", "web"),
    "templates/page.yaml": config_map("page", greeting="{{ .Values.greeting }}"),
    "templates/token.yaml": thing("Secret", "token", stringData={"token": "{{ .Values.token }}"}),
    "templates/data.yaml": claim("data"),
    "templates/leaving.yaml": config_map("leaving", text="x"),
    "templates/early.yaml": while_first(config_map("early")),
    "templates/early-data.yaml": while_first(claim("early-data")),
}


def publish(*numbers):
    entries = []
    for version in numbers:
        lab.publish(f"cafe/cafe-{version}.tgz", chart("cafe", version, FILES))
        entries.append({"apiVersion": "v2", "name": "cafe", "version": version, "urls": [f"cafe-{version}.tgz"]})
    lab.publish("cafe/index.yaml", json.dumps({"apiVersion": "v1", "entries": {"cafe": entries}}).encode())


def cafe(greeting, first=True):
    source = {"chart": "cafe", "repo": f"{lab.PRIVATE_MIRROR}/files/cafe", "ca": lab.CA.read_text()}
    login = dict(zip(("username", "password"), lab.LOGIN))
    values = {"greeting": greeting, "token": TOKEN, "first": first}
    return {"name": "cafe", "namespace": "cafe", "values": values, **source, **login}


def revisions():
    return get("cafe", "secrets", "--selector=owner=helm")["items"]


def content(secret):
    return json.loads(gzip.decompress(base64.b64decode(base64.b64decode(secret["data"]["release"]))))


def test_a_chart_is_installed_from_a_private_repository(scenario):
    publish("1.0.0")
    run = site(scenario, [cafe("good-morning")], "--diff")
    assert get("cafe", "deployment", "web")["status"]["availableReplicas"] == 1
    assert get("cafe", "configmap", "page")["data"] == {"greeting": "good-morning"}
    secrets = (TOKEN, base64.b64encode(TOKEN.encode()).decode(), lab.LOGIN[1])
    assert not [word for word in secrets if word in run.output]
    assert not [word for word in (*secrets, "good-morning") if word in recorded("cafe")[0]]


def test_a_second_run_writes_nothing_and_needs_no_repository(scenario):
    before = versions("cafe")
    lab.publish("cafe/index.yaml", b"out of order")
    site(scenario, [cafe("good-morning")]).assert_quiet()
    assert versions("cafe") == before


def test_drift_is_repaired_without_a_new_revision(scenario):
    kubectl("-ncafe", "patch", "configmap", "page", "--patch", json.dumps({"data": {"greeting": "edited"}}))
    kubectl("-ncafe", "delete", "secret/token")
    site(scenario, [cafe("good-morning")])
    assert get("cafe", "configmap", "page")["data"] == {"greeting": "good-morning"}
    assert get("cafe", "secret", "token")["data"] == {"token": base64.b64encode(TOKEN.encode()).decode()}
    assert len(revisions()) == 1


def test_check_mode_shows_what_a_changed_value_would_do(scenario):
    publish("1.0.0", "2.0.0")
    before = versions("cafe")
    run = site(scenario, [cafe("good-evening", first=False)], "--check", "--diff")
    for text in ('+    "greeting": "good-evening"', "delete ConfigMap cafe/early"):
        assert text in run.output
    assert "Deployment cafe/web" not in run.output
    assert versions("cafe") == before


def test_a_changed_value_upgrades_a_release_that_a_killed_run_left_pending(scenario):
    [secret] = revisions()
    release = content(secret)
    release["info"]["status"] = "pending-install"
    packed = base64.b64encode(gzip.compress(json.dumps(release).encode())).decode()
    patch = {"metadata": {"labels": {"status": "pending-install"}}, "stringData": {"release": packed}}
    kubectl("-ncafe", "patch", "secret", secret["metadata"]["name"], "--patch", json.dumps(patch))

    site(scenario, [cafe("good-evening", first=False)])
    assert get("cafe", "configmap", "page")["data"] == {"greeting": "good-evening"}
    release = content(revisions()[-1])
    assert (release["info"]["status"], release["chart"]["metadata"]["version"]) == ("deployed", "1.0.0")
    found = uids("cafe", KINDS)
    assert "ConfigMap/early" not in found
    assert "PersistentVolumeClaim/early-data" in found


def test_a_dropped_chart_is_uninstalled_but_for_data_and_what_another_addon_takes(scenario):
    before = uids("cafe", KINDS)
    site(scenario, [addon("heir", config_map("leaving", text="y"), namespace="cafe")])
    kept = ["ConfigMap/kube-root-ca.crt", "ConfigMap/leaving", "PersistentVolumeClaim/data"]
    assert uids("cafe", f"{KINDS},sprockets") == {
        name: before[name] for name in (*kept, "PersistentVolumeClaim/early-data")
    }
    definitions = {f"CustomResourceDefinition/{plural}.lab.example" for plural in ("sprockets", "cogs")}
    assert {"Namespace/cafe", *definitions} <= uids("", "namespaces,crds").keys()
