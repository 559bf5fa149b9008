"""Compiled code is kept, on the controller and on hosts, and never stands in for another text."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import paths
from ansible_collections.slipway.k8s.plugins.module_utils._steps import launcher

ROOT = Path(__file__).parents[4]


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(launcher, "BYTECODE", str(tmp_path / "bytecode"))
    return tmp_path / "bytecode/slipway._base.sample"


def load(text, keep=True):
    module = ModuleType("slipway._base.sample")
    launcher.Sources(lambda name: text, keep).exec_module(module)
    return module.value


def test_a_host_keeps_it_where_a_reset_removes_it():
    assert os.path.dirname(launcher.BYTECODE) == paths.RUN


def test_a_host_compiles_a_text_once_and_another_text_anew(saved, monkeypatch):
    assert load("value = 1") == 1
    assert saved.parent.stat().st_mode & 0o777 == 0o700
    with monkeypatch.context() as patch:
        patch.setattr(launcher, "compile", None, raising=False)
        assert load("value = 1") == 1
    assert load("value = 2") == 2
    assert list(saved.parent.iterdir()) == [saved]


def test_saved_code_that_is_cut_short_anywhere_is_passed_over(saved):
    load("value = 1")
    whole = saved.read_bytes()
    for length in range(len(whole)):
        saved.write_bytes(whole[:length])
        assert load("value = 1") == 1


def test_nothing_is_written_in_check_mode_or_on_a_fresh_host(saved, tmp_path, monkeypatch):
    assert load("value = 1", keep=False) == 1
    monkeypatch.setattr(launcher, "BYTECODE", str(tmp_path / "absent/bytecode"))
    assert load("value = 1") == 1
    assert list(tmp_path.iterdir()) == []


def test_the_controller_keeps_it_under_ansibles_loader(tmp_path):
    collection = tmp_path / "ansible_collections/slipway/k8s"
    shutil.copytree(ROOT / "plugins", collection / "plugins", ignore=shutil.ignore_patterns("__pycache__"))
    script = (
        "from ansible.plugins.loader import init_plugin_loader\n"
        f"init_plugin_loader([{str(tmp_path)!r}])\n"
        "import ansible_collections.slipway.k8s.plugins.lookup._planned"
    )
    subprocess.run([sys.executable, "-I", "-c", script], check=True)
    assert list(collection.glob("plugins/plugin_utils/_ansible/__pycache__/run_state.*.pyc"))
    assert list(collection.glob("plugins/module_utils/_model/__pycache__/survey.*.pyc"))
