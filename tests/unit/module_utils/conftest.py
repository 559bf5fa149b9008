import os
import subprocess

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files, paths, systemd, waiting
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import etcd_member
from ansible_collections.slipway.k8s.plugins.module_utils._components import converge, health_checks
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import cluster_lock
from ansible_collections.slipway.k8s.plugins.module_utils._etcd.client import Etcd
from ansible_collections.slipway.k8s.plugins.module_utils._host import binaries
from unit.support.machine import Machine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """No program can be run, and no file written outside the machine's directory."""
    root = tmp_path / "machine"
    root.mkdir()
    fake = Machine(root)
    for name, value in vars(paths).items():
        if name.isupper() and str(value).startswith("/") and not value.startswith("/api"):
            monkeypatch.setattr(paths, name, f"{root}{value}")
    for name in ("units", "reload", "enable", "disable", "start", "stop", "last_lines", "lines_since"):
        monkeypatch.setattr(systemd, name, getattr(fake, name))
    for module in (waiting, converge, etcd_member, binaries):
        monkeypatch.setattr(module, "time", fake)
    monkeypatch.setattr(health_checks, "problem", fake.problem)
    monkeypatch.setattr(cluster_lock, "probe", lambda url, ca_file: "")
    monkeypatch.setattr(Etcd, "call", lambda etcd, *words, **_: fake.etcdctl(etcd.endpoints, words))
    monkeypatch.setattr(subprocess, "Popen", lambda argv, **_: pytest.fail(f"{argv} would have run"))
    monkeypatch.setenv("INVOCATION_ID", "")
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    if os.geteuid():
        monkeypatch.setattr(os, "fchown", lambda *_: None)
        monkeypatch.setattr(os, "chown", lambda *_, **__: None)
        monkeypatch.setattr(files, "owner_of", lambda path: (0, 0))

    def guard(name, counts):
        real = getattr(files, name)

        def guarded(path, *arguments):
            assert str(path).startswith(str(root)), f"{name} of {path}"
            if counts(path):
                fake.writing()
            return real(path, *arguments)

        monkeypatch.setattr(files, name, guarded)

    guard("replace", lambda path: True)
    guard("remove", os.path.lexists)
    guard("make_directory", lambda path: False)
    return fake
