"""A pod network that is an addon; every kind of source, as people save them; and the module `addon`."""

import hashlib
import json
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret
from cluster.harness import lab, workload
from cluster.harness.addons import chart, config_map, get, listed, records, thing

HERE = Path(__file__).parent
WORD = "kept-from-output-6190"
BRACES = "{{ $value }} and {% raw %}\nsecond line\n"
CHART_FILE = yaml.safe_dump(config_map("{{ .Release.Name }}", value="{{ .Values.value }}{{ .Values.more }}"))


def text(*objects):
    return yaml.safe_dump_all(objects)


def odd_files():
    block = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: windows\ndata:\n  value: |\n"
    block += "".join(f"    {line}\n" for line in BRACES.splitlines())
    listing = {"apiVersion": "v1", "kind": "List", "items": [config_map("listed", value="é")]}
    return {
        "windows.yaml": f"\ufeff# Saved on Windows\n---\n---\n{block}---\n# nothing\n".replace("\n", "\r\n").encode(),
        "wide.yml": text(config_map("wide", value="é")).encode("utf-16"),
        "below/list.yaml": text(listing).encode(),
        "tabs.json": json.dumps(config_map("json", value="\U0001f680"), indent="\t").encode(),
        "bare.yaml": b"{apiVersion: v1, kind: ConfigMap, metadata: {name: bare}, data: {value: 2024-01-31, sign: =}}",
        "README.md": b"Not a manifest.",
    }


def helm_charts():
    url = lab.publish("addons/plain-1.0.0.tgz", chart("plain", "1.0.0", {"templates/map.yaml": CHART_FILE}))
    spec = {"chart": url, "targetNamespace": "sources", "valuesContent": "value: first\n", "set": {"more": "+set"}}
    return text(
        thing("HelmChartConfig", "from-k3s", "helm.cattle.io/v1", spec={"valuesContent": "value: config\n"}),
        thing("HelmChart", "from-k3s", "helm.cattle.io/v1", spec=spec),
    )


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """The arguments that give a run the sources."""
    made = tmp_path_factory.mktemp("sources")
    secret = text(thing("Secret", "vaulted", stringData={"word": WORD}))
    files = {
        **{f"odd/{name}": data for name, data in odd_files().items()},
        "vault-password": b"open",
        "vaulted.yaml": VaultLib().encrypt(secret, VaultSecret(b"open")),
        "template.json.j2": json.dumps(config_map("template", value="{{ groups.agent[0] }}")).encode(),
        "chart/Chart.yaml": b"{apiVersion: v2, name: local, version: 1.0.0}",
        "chart/templates/map.yaml": CHART_FILE.encode(),
        "From_K3s.yaml": helm_charts().encode(),
    }
    for name, data in files.items():
        (made / name).parent.mkdir(parents=True, exist_ok=True)
        (made / name).write_bytes(data)
    manifest = text(config_map("url", value="published", dropped="x")).encode()
    url = lab.publish("addons/manifest.yaml", manifest)
    variables = {"made": str(made), "url": url, "checksum": hashlib.sha256(manifest).hexdigest(), "word": WORD}
    (made / "variables.json").write_text(json.dumps(variables))
    return [f"--extra-vars=@{made}/variables.json", f"--vault-password-file={made}/vault-password"]


def with_sources(scenario, given, *arguments):
    return scenario.site(*given, f"--extra-vars=@{HERE}/sources.yml", *arguments)


def module(scenario, given, state, *arguments):
    environment = {"ANSIBLE_COLLECTIONS_PATH": str(lab.ROOT / "collections")}
    arguments = (*given, f"--extra-vars=state={state}", *arguments)
    return scenario.start(HERE / "module.yml", *arguments, environment=environment).wait()


def values():
    found = {item["metadata"]["name"]: item.get("data", {}).get("value") for item in listed("sources", "configmaps")}
    return {name: value for name, value in found.items() if value}


def recorded_names():
    return {item["data"]["name"] for item in records()}


def test_the_network_arrives_as_an_addon_and_dns_answers_pods_through_it(scenario, kube):
    assert not scenario.first_run.warnings_but_for_versions
    assert kube.ready_nodes() == set(lab.hosts())
    assert recorded_names() == {"cluster-dns", "network", "packaged.local-storage"}
    assert not lab.exists(lab.hosts("server")[0], "/opt/slipway/helm")
    server, agent = lab.hosts()
    with workload.web_pods(kube, [server, agent]) as (namespace, pods):
        assert kube.execute(namespace, agent, f"timeout 9 wget -qO- http://{pods[server]}:{workload.PORT}") == server
        assert "10.43.0.1" in kube.execute(namespace, agent, "nslookup -type=a kubernetes.default.svc.cluster.local")


def test_every_source_arrives_intact_with_the_tag_alone(scenario, given):
    run = with_sources(scenario, given, "--tags=addons", "--diff", "-vvv")
    assert values() == {
        "text": "{{ $labels.job }}",
        "mapping": lab.hosts("server")[0],
        "windows": BRACES,
        "wide": "é",
        "listed": "é",
        "json": "\U0001f680",
        "bare": "2024-01-31",
        "template": lab.hosts("agent")[0],
        "url": "patched",
        "local-chart": "local",
        "from-k3s": "config+set",
    }
    assert get("sources", "configmap/url")["data"] == {"value": "patched"}
    encoded = get("sources", "secret/vaulted")["data"]["word"]
    assert WORD not in run.output
    assert encoded not in run.output


def test_the_module_keeps_addons_of_its_own(scenario, given):
    before = values()
    assert module(scenario, given, "present", "--check").changed
    assert values() == before
    run = module(scenario, given, "present", "--diff")
    assert WORD not in run.output
    assert values() == {**before, "by-task": "task", "chart-by-task": "task"}
    module(scenario, given, "present").assert_quiet()


def test_a_second_run_is_quiet_and_leaves_the_modules_addons(scenario, given):
    run = with_sources(scenario, given)
    run.assert_quiet()
    assert max(run.calls.values()) <= 5
    assert {"by-task", "chart-by-task"} <= values().keys()


def test_a_run_that_cannot_see_the_list_prunes_nothing(scenario):
    before = values()
    for argument in ("--skip-tags=addons", f"--limit={lab.hosts('agent')[0]}"):
        scenario.site(argument).assert_quiet()
    assert values() == before


def test_what_leaves_the_list_or_is_absent_leaves_the_cluster(scenario, given):
    assert module(scenario, given, "absent").changed
    assert {"by-task", "chart-by-task", "url"} & values().keys() == {"url"}
    scenario.site("--tags=addons")
    assert values() == {}
    assert get("sources", "namespace/sources")
    assert recorded_names() == {"cluster-dns", "network", "packaged.local-storage"}
