import os
import subprocess

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils import (
    _binaries,
    _cluster_lock,
    _converge,
    _etcd_member,
    _files,
    _health,
    _layout,
    _systemd,
    _waiting,
)
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import Etcd
from unit.host.machine import Machine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """No program can be run, and no file written outside the machine's directory."""
    root = tmp_path / "machine"
    root.mkdir()
    fake = Machine(root)
    for name, value in vars(_layout).items():
        if name.isupper() and str(value).startswith("/") and not value.startswith("/api"):
            monkeypatch.setattr(_layout, name, f"{root}{value}")
    for name in ("units", "reload", "enable", "disable", "start", "stop", "last_lines"):
        monkeypatch.setattr(_systemd, name, getattr(fake, name))
    for module in (_waiting, _converge, _etcd_member, _binaries):
        monkeypatch.setattr(module, "time", fake)
    monkeypatch.setattr(_health, "problem", fake.problem)
    monkeypatch.setattr(_cluster_lock, "probe", lambda url, ca_file: "")
    monkeypatch.setattr(Etcd, "call", lambda etcd, *words, **_: fake.etcdctl(etcd.endpoints, words))
    monkeypatch.setattr(subprocess, "Popen", lambda argv, **_: pytest.fail(f"{argv} would have run"))
    monkeypatch.setenv("INVOCATION_ID", "")
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    if os.geteuid():
        monkeypatch.setattr(os, "fchown", lambda *_: None)
        monkeypatch.setattr(os, "chown", lambda *_, **__: None)
        monkeypatch.setattr(_files, "owner_of", lambda path: (0, 0))

    def guard(name, counts):
        real = getattr(_files, name)

        def guarded(path, *arguments):
            assert str(path).startswith(str(root)), f"{name} of {path}"
            if counts(path):
                fake.writing()
            return real(path, *arguments)

        monkeypatch.setattr(_files, name, guarded)

    guard("replace", lambda path: True)
    guard("remove", os.path.lexists)
    guard("make_directory", lambda path: False)
    return fake
