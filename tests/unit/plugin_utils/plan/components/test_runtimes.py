import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats import toml_writer
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state import survey_request
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from hypothesis import given
from hypothesis import strategies as st
from unit.support import builders

tomllib = pytest.importorskip("tomllib")

CRI = "io.containerd.cri.v1.runtime"
FOUND = {"nvidia": "/usr/bin/nvidia-container-runtime", "spin": "/usr/local/bin/containerd-shim-spin-v2"}
RUNC = f'[plugins."{CRI}".containerd.runtimes.runc'
RUNSC = "/opt/containerd-shim-runsc-v1"


def plan(**variables):
    listings = {RUNSC: {"kind": "file", "entries": {}, "executable": True}}
    surveys = {
        "s1": builders.fresh("s1", listings=listings),
        "a1": builders.fresh("a1", runtimes=FOUND, listings=listings),
    }
    return builders.plan(surveys, variables)


def config_file(found, host="a1"):
    assert not found.faults
    return next(each for each in builders.components_of(found, host)["containerd"].files if each.path.endswith(".toml"))


def config(found, host="a1"):
    return tomllib.loads(config_file(found, host).content)


def classes(found):
    return [each["handler"] for each in found.cluster_steps[Task.ADMIT].spec.runtime_classes]


def test_found_and_declared_runtimes_get_a_handler_and_a_class():
    gvisor = {"path": RUNSC, "type": "io.containerd.runsc.v1", "options": {"ConfigPath": '/etc/"x".toml'}}
    found = plan(slipway_runtimes={"gvisor": gvisor})
    handlers = config(found)["plugins"][CRI]["containerd"]["runtimes"]
    assert handlers["nvidia"]["options"] == {"BinaryName": FOUND["nvidia"], "SystemdCgroup": True}
    assert handlers["spin"] == {"runtime_type": "io.containerd.spin.v2", "runtime_path": FOUND["spin"]}
    assert handlers["gvisor"] == {"runtime_type": gvisor["type"], "runtime_path": RUNSC, "options": gvisor["options"]}
    assert list(config(found, "s1")["plugins"][CRI]["containerd"]["runtimes"]) == ["runc", "gvisor"]
    assert classes(found) == ["gvisor", "nvidia", "spin"]
    assert classes(plan(slipway_config={"disable": ["runtimes"]})) == []


def test_text_and_a_mapping_are_merged_alike():
    text = f'\ufeff# mine\r\n[plugins."{CRI}"]\r\nenable_cdi = true\r\n[plugins."{CRI}".cni]\r\nmax_conf_num = 2\r\n'
    mapping = {"plugins": {CRI: {"enable_cdi": True, "cni": {"max_conf_num": 2}}}}
    merged = config(plan(slipway_containerd_config=text))
    assert merged == config(plan(slipway_containerd_config=mapping))
    assert merged["plugins"][CRI]["cni"] == {**config(plan())["plugins"][CRI]["cni"], "max_conf_num": 2}


def test_a_program_that_it_names_is_looked_for_on_the_host():
    text = f'{RUNC}.options]\nBinaryName = "{RUNSC}"'
    host = builders.host("a1", builders.fresh("a1"), {"slipway_containerd_config": text})
    assert RUNSC in survey_request.wanted(host).listed
    handlers = config(plan(slipway_containerd_config=text))["plugins"][CRI]["containerd"]["runtimes"]
    assert handlers["runc"]["options"]["BinaryName"] == RUNSC


def test_a_login_in_it_stays_out_of_diffs():
    login = {"registry": {"configs": {"r.example": {"auth": {"password": "hunter22"}}}}}
    assert config_file(plan(slipway_containerd_config={"plugins": {"io.containerd.cri.v1.images": login}})).secret


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"slipway_config": {"default-runtime": "nvidia"}}, "s1: slipway_config: This host has no runtime nvidia"),
        ({"slipway_runtimes": {"kata": "/opt/kata"}}, "no program on this host"),
        ({"slipway_runtimes": {"Kata": RUNSC}}, "lower-case"),
        ({"slipway_runtimes": {"kata": {}}}, "names no program"),
        ({"slipway_runtimes": {"kata": {"path": RUNSC, "option": {}}}}, "Did you mean `options`"),
        ({"slipway_runtimes": ["crun"]}, "not a mapping"),
        ({"slipway_runtimes": f"one: {RUNSC}\n---\ntwo: {RUNSC}\n"}, "2 YAML documents"),
        ({"slipway_containerd_config": f'{RUNC}.options]\nBinaryName = "/opt/nope"'}, "/opt/nope, which is no program"),
        ({"slipway_containerd_config": f'{RUNC}]\nruntime_path = "/opt/nope"'}, "/opt/nope, which is no program"),
        ({"slipway_containerd_config": "a = 1\n[b\n"}, "line 2"),
        ({"slipway_containerd_config": "a = 2026-01-01"}, "cannot be written as TOML"),
        ({"slipway_containerd_config": {"debug": None}}, "has no value"),
        ({"slipway_containerd_config": {"version": 2}}, "Use version 3"),
        ({"slipway_containerd_config": {"root": "/srv"}}, "It sets root"),
        ({"slipway_containerd_config": {"grpc": {"address": "/run/c.sock"}}}, "grpc.address"),
        ({"slipway_containerd_config": {"plugins": 1}}, "must be tables"),
        ({"slipway_containerd_config": "[plugins.io.containerd.cri]\na = 1"}, "Quote a name with dots"),
        ({"slipway_containerd_config": {"plugins": {"io.containerd.grpc.v1.cri": {"cni": {}}}}}, "does not read"),
        (
            {"slipway_containerd_config": {"plugins": {CRI: {}}}, "slipway_versions": {"containerd": "1.7.30"}},
            "has no plugin",
        ),
    ],
)
def test_what_cannot_work_is_refused(variables, words):
    assert words in builders.report(plan(**variables))


scalars = st.text() | st.integers(-(2**63), 2**63 - 1) | st.booleans() | st.floats(allow_nan=False)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@given(st.dictionaries(st.text(), values, max_size=4))
def test_any_configuration_is_written_as_it_was_given(document):
    assert tomllib.loads(toml_writer.dumps(document)) == document
