"""examples/awx names only playbooks and variables that exist, and asks for all that each playbook needs."""

import re

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import variables
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.resolve import CONTROLLER_NAMES, resolve
from unit.docs import pages, snippets
from unit.docs.pages import ROOT

OBJECTS = snippets.load((ROOT / "examples/awx/objects.yml").read_text())
TEMPLATES = {template["name"]: template for template in OBJECTS["awx_templates"]}
# Another name for site, and one whose work would be thrown away with the job.
WITHOUT_TEMPLATE = {"upgrade", "bundle"}
ANSWERS = {"slipway_rotate": "ca", "slipway_version": "1.34.3", "slipway_serial": "2", "slipway_remove": "a1\r\na2\r\n"}


def asked(template, only_required=False):
    return {each["variable"] for each in template.get("questions", ()) if each["required"] or not only_required}


def test_each_playbook_has_a_template():
    covered = {(ROOT / template["playbook"]).stem for template in TEMPLATES.values()}
    assert covered == pages.playbooks() - WITHOUT_TEMPLATE


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_fits_its_playbook(name):
    path = ROOT / TEMPLATES[name]["playbook"]
    text = path.read_text()
    assert re.search(r"^\s*(hosts|ansible\.builtin\.import_playbook):", text, re.M), "AWX would not list it"
    # The opening comment says what a playbook cannot do without.
    named = set(re.findall(r"slipway_\w+", text.partition("\n")[0])) if "Needs" in text else set()
    assert asked(TEMPLATES[name], only_required=True) == named
    role = {"site": "preflight", "kubeconfig": "addons"}.get(path.stem, path.stem)
    spec = yaml.safe_load((ROOT / "roles" / role / "meta/argument_specs.yml").read_text())
    assert asked(TEMPLATES[name]) <= spec["argument_specs"]["variables"]["options"].keys()


@pytest.mark.parametrize("question", OBJECTS["awx_questions"].values(), ids=OBJECTS["awx_questions"])
def test_an_answer_is_read_and_a_blank_one_is_not_sent(question):
    name = question["variable"]
    answer = 77 if question["type"] == "integer" else ANSWERS.get(name, "survivor")
    settings = resolve("s1", "server", {name: answer}, {}, {})
    assert not settings.faults
    assert getattr(settings.variables, name.removeprefix("slipway_")) != getattr(
        variables.Variables, name.removeprefix("slipway_")
    )
    assert question["min"] == 1
    assert "default" not in question


def test_the_workflow_and_the_schedule_start_templates_that_need_no_answer():
    workflow = OBJECTS["awx_workflow"]
    for name in (*workflow["steps"], OBJECTS["awx_schedule"]["template"]):
        assert not asked(TEMPLATES[name], only_required=True)
    assert asked(workflow) <= asked(TEMPLATES["site"])


def test_the_credential_sets_what_slipway_reads():
    kind = OBJECTS["awx_credential_type"]
    injectors = kind["injectors"]
    assert {*injectors["extra_vars"], *OBJECTS["awx_extra_vars"]} <= variables.OWN.keys()
    assert injectors["env"].keys() <= CONTROLLER_NAMES.keys()
    used = {text.strip("{ }") for group in injectors.values() for text in group.values()}
    assert used == {field["id"] for field in kind["inputs"]["fields"] if field["secret"]}


def test_no_playbook_prompts():
    files = [*ROOT.glob("playbooks/*.yml"), *ROOT.glob("roles/*/tasks/*.yml")]
    assert [file for file in files if re.search(r"vars_prompt|builtin\.pause", file.read_text())] == []
