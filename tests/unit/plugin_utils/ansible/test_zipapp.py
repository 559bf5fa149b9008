import io
import os
import shutil
import subprocess
import sys
import zipfile

from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import sources, zipapp

IMPORT_ALL = """
import importlib, pkgutil, sys
sys.path.insert(0, sys.argv[1])
import slipway
for name in ("_services.start_condition", "_services.balancer", "_services.sync", "_backup.snapshots"):
    importlib.import_module(f"slipway.{name}")
assert "cryptography" not in sys.modules, "agents have no cryptography"
for module in pkgutil.walk_packages(slipway.__path__, "slipway."):
    importlib.import_module(module.name)
assert "slipway._services.approval" in sys.modules
assert not [name for name in sys.modules if name.startswith(("ansible", "yaml", "jinja2"))]
"""


def python(*arguments):
    return subprocess.run([sys.executable, "-I", *arguments], capture_output=True, text=True, check=False)


def test_the_bytes_depend_on_the_sources_alone(tmp_path, monkeypatch):
    built = zipapp.build()
    assert {entry.date_time for entry in zipfile.ZipFile(io.BytesIO(built)).infolist()} == {(1980, 1, 1, 0, 0, 0)}
    monkeypatch.setattr(sources, "DIRECTORY", shutil.copytree(sources.DIRECTORY, tmp_path / "copy"))
    os.utime(tmp_path / "copy/_services/start_condition.py", (1e9, 1e9))
    (tmp_path / "copy/_steps/rolling_restart.py").write_text("# No unit runs this.\n")
    assert zipapp.build() == built
    (tmp_path / "copy/_services/start_condition.py").write_text("# Every unit runs this.\n")
    assert zipapp.build() != built


def test_every_command_imports_without_ansible(tmp_path):
    tool = tmp_path / "node.pyz"
    tool.write_bytes(zipapp.build())
    assert python("-c", IMPORT_ALL, tool).stderr == ""
    assert python(tool, "gate", tmp_path, "etcd").stderr == f"etcd is not recorded in {tmp_path}. Run site.yml.\n"


def test_a_start_condition_that_asks_no_server_does_not_pay_for_http_and_tls(tmp_path):
    tool = tmp_path / "node.pyz"
    tool.write_bytes(zipapp.build())
    imports = python("-X", "importtime", tool, "gate", tmp_path, "etcd").stderr.split()
    assert "slipway._components.health_checks" in imports
    assert not {"ssl", "http.client"} & set(imports)
