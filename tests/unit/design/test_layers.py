"""The direction of imports, as docs/development/architecture.md describes it."""

import ast
import functools
from collections import Counter

from unit.support.roles import ROOT

PLUGINS = ROOT / "plugins"
ON_HOSTS = "_base _model _pki _kube _etcd _policy _host _components _backup _cluster _adoption _diagnosis "
ON_HOSTS += "_addons _controllers _services _steps"
ON_THE_CONTROLLER = "_formats _options _kubeadm _reference _addons _export _plan.state _plan.components _plan.checks "
ON_THE_CONTROLLER += "_plan.steps _plan.operations _bundle _ansible"
# A package may import only those before it.
ORDER = [
    *(f"module_utils.{name}" for name in ON_HOSTS.split()),
    *(f"plugin_utils.{name}" for name in ON_THE_CONTROLLER.split()),
]
# Besides _base and _model, the plan uses only these of the hosts' code, and only their pure functions.
FOR_THE_PLAN = {
    "module_utils._components.rollback",
    "module_utils._etcd.config_file",
    "module_utils._host.credential_providers",
    "module_utils._host.resolvers",
    "module_utils._kube.kubeconfig",
    "module_utils._pki.lifetime",
}


def imported_by(path):
    package = path.relative_to(PLUGINS).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module
        elif isinstance(node, ast.ImportFrom):
            target = [*package[: len(package) - node.level + 1], *filter(None, (node.module or "").split("."))]
            names = [[alias.name] for alias in node.names] if PLUGINS.joinpath(*target).is_dir() else [[]]
            yield from (".".join([*target, *name]) for name in names)


@functools.cache
def imports():
    """Pairs of importer and imported, by dotted name."""
    paths = [path for path in PLUGINS.glob("*_utils/**/*.py") if path.name != "__init__.py"]
    named = {".".join(path.relative_to(PLUGINS).with_suffix("").parts): path for path in paths}
    return [(name, imported) for name, path in named.items() for imported in imported_by(path)]


def layer(name):
    [place] = (place for place, package in enumerate(ORDER) if name.startswith(f"{package}."))
    return place


def test_a_package_imports_only_from_those_before_it():
    own = [(name, imported) for name, imported in imports() if imported.startswith(("module_utils", "plugin_utils"))]
    assert len(own) > 1000
    assert [(name, imported) for name, imported in own if layer(imported) > layer(name)] == []


def test_only_one_package_imports_ansible():
    users = {name.rpartition(".")[0] for name, imported in imports() if imported.partition(".")[0] == "ansible"}
    assert users == {"plugin_utils._ansible"}


def test_the_services_on_a_node_carry_no_code_for_addons():
    used = {imported for name, imported in imports() if name.startswith("module_utils._services.")}
    assert used and not [name for name in used if name.startswith("module_utils._addons.")]


def test_the_plan_imports_no_code_that_acts_on_a_host():
    used = {imported for name, imported in imports() if name.startswith("plugin_utils._plan.")}
    shared = ("module_utils._base.", "module_utils._model.")
    assert {name for name in used if name.startswith("module_utils.") and not name.startswith(shared)} == FOR_THE_PLAN


def test_no_directory_holds_more_than_30_files():
    sizes = Counter(path.parent for path in PLUGINS.rglob("*.py"))
    assert {directory: size for directory, size in sizes.items() if size > 30} == {}


def test_no_spec_or_survey_is_read_as_a_dictionary():
    texts = {path: path.read_text() for path in PLUGINS.rglob("*.py")}
    assert [path for path, text in texts.items() if 'spec["' in text or 'survey["' in text] == []


def test_each_folder_of_unit_tests_mirrors_a_package():
    folders = {path.parent.relative_to(ROOT / "tests/unit") for path in ROOT.glob("tests/unit/*_utils/**/test_*.py")}
    packages = {"/".join(part.lstrip("_") for part in package.split(".")) for package in ORDER}
    assert set(map(str, folders)) - {"module_utils"} <= packages
