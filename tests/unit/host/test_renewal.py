"""Renewal between runs, and on demand."""

import os
import time
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils import (
    _certificates,
    _converge,
    _files,
    _identity,
    _installed,
    _keys,
    _layout,
    _lifetime,
    _pem,
    _rotation,
    _stamps,
    _systemd,
    _upkeep,
    _x509,
)
from ansible_collections.slipway.k8s.plugins.module_utils._component import Component
from ansible_collections.slipway.k8s.plugins.module_utils._errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host_lock import host_lock
from unit.plan import builders

HOUR = 3600
SPEC = builders.plan(builders.blanks("s1"), {"slipway_certificate_lifetime": "100h"}).steps["s1"]["certificates"].spec


@pytest.fixture
def server(machine, monkeypatch):
    share = {"create": True, "founding": None, "encryption_provider": "aescbc", "receivers": {}}
    _keys.share({**share, "data_dir": machine.layout.data}, False)
    machine.spec = {
        **SPEC,
        "data_dir": machine.layout.data,
        "leaves": {name: SPEC["leaves"][name] for name in ("admin", "etcd")},
        "kubeconfig": {"path": f"{machine.root}/admin.kubeconfig", "mode": 0o600, "gid": 0},
        "personal_kubeconfigs": [],
    }
    machine.started = []
    monkeypatch.setattr(_systemd, "start", machine.started.extend)
    monkeypatch.setattr(_systemd, "stop", lambda unit: None)
    _certificates.ensure(machine.spec, False)
    return machine


def age(server, hours_left):
    """As if time had passed since the last renewal."""
    leaves = {name: {**leaf, "lifetime": hours_left * HOUR} for name, leaf in server.spec["leaves"].items()}
    _certificates.converge({**server.spec, "leaves": leaves}, _lifetime.ON_DEMAND)
    _files.write_json(server.layout.leaf(_certificates.RECORD), server.spec)


def hours_left(path):
    return round((_pem.expiry(path) - time.time()) / HOUR)


def run_is_quiet(server):
    return _stamps.holding(server.layout).get("certificates") == _stamps.digest(server.spec)


@pytest.mark.parametrize(("left", "renewed"), [(100, False), (51, False), (49, True), (0, True), (101, True)])
def test_the_service_renews_at_half_and_keeps_every_key(server, left, renewed):
    age(server, left)
    before = server.files("data/stamps")
    _upkeep.renew(server.layout)
    changed = {os.path.basename(name) for name, found in server.files("data/stamps").items() if before[name] != found}
    assert changed == ({"admin.crt", "etcd.crt", "admin.kubeconfig"} if renewed else set())
    assert hours_left(server.layout.leaf("etcd.crt")) == (100 if renewed else left)


@pytest.mark.parametrize(("left", "renewed"), [(26, False), (24, True)])
def test_a_run_leaves_the_service_time_to_do_it(server, left, renewed):
    age(server, left)
    assert bool(_certificates.ensure(server.spec, False).changes) == renewed


def test_a_run_steps_in_when_the_service_has_not(server, monkeypatch):
    now = time.time()
    for hours, quiet in ((74, True), (76, False)):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * HOUR)
        assert run_is_quiet(server) == quiet


def test_a_renewal_killed_anywhere_is_finished_and_leaves_the_next_run_quiet(server):
    age(server, 10)
    for _ in server.killed_at_each_write(lambda: _upkeep.renew(server.layout)):
        _upkeep.renew(server.layout, unfinished=True)
        assert run_is_quiet(server)
        assert _certificates.ensure(server.spec, False).changes == []


def test_renewal_does_not_wait_for_a_long_step(server):
    age(server, 10)
    with host_lock():
        assert "issue the certificate etcd" in _upkeep.renew(server.layout)
    with _certificates.lock(), pytest.raises(SlipwayError, match="another renewal"):
        _upkeep.renew(server.layout)


@pytest.mark.parametrize(("left", "replaced"), [(1, False), (-0.5, True)])
def test_the_own_kubelet_is_helped_only_once_it_cannot_ask(server, left, replaced):
    _identity.sign_own(server.layout, {**SPEC["kubelet"], "lifetime": left * HOUR})
    server.set(_upkeep.KUBELET, active=True)
    _upkeep.renew(server.layout)
    assert hours_left(_layout.KUBELET_CLIENT) == (100 if replaced else left)
    assert server.started == [_upkeep.KUBELET] * replaced


@pytest.mark.parametrize("trouble", ["has expired", "damaged"])
def test_a_ca_that_cannot_sign_is_named_and_never_replaced(server, monkeypatch, trouble):
    age(server, 10)
    monkeypatch.setattr(_x509, "AUTHORITY_LIFETIME", -60)
    expired = _x509.authority("slipway-ca", _files.read_text(server.layout.key("ca.key")))
    _files.write(server.layout.key("ca.crt"), expired if trouble == "has expired" else "")
    before = server.files()
    with pytest.raises(SlipwayError, match=f"ca.crt.*{trouble}"):
        _upkeep.renew(server.layout)
    assert server.files() == before


def test_rotation_in_check_mode_names_every_certificate_and_writes_none(server):
    before = server.files()
    assert len(_rotation.leaves({"access": server.access}, True).changes) == len(server.spec["leaves"])
    assert server.files() == before
    os.remove(server.layout.leaf(_certificates.RECORD))
    with pytest.raises(SlipwayError, match="Run site"):
        _rotation.leaves({"access": server.access}, True)


def test_a_kubelet_that_gets_no_new_certificate_has_its_old_one_back(server, monkeypatch):
    monkeypatch.setattr(_installed, "manifest", lambda layout, name: Component(name, _upkeep.KUBELET, ()))
    monkeypatch.setattr(_converge, "await_health", lambda *_: None)
    _identity.sign_own(server.layout, SPEC["kubelet"])
    before = _files.read_text(_layout.KUBELET_CLIENT)
    with pytest.raises(SlipwayError, match=r"has not been issued.*previous certificates"):
        _rotation.kubelet({"data_dir": server.layout.data, "token": "abcdef.secret", "timeout": 5}, False)
    assert _files.read_text(_layout.KUBELET_CLIENT) == before
    assert server.started == [_upkeep.KUBELET] * 2


def test_a_kubelet_certificate_from_a_clock_that_was_ahead_is_replaced(server, monkeypatch):
    _identity.sign_own(server.layout, SPEC["kubelet"])
    _upkeep.renew(server.layout)
    assert server.started == []
    server.set(_upkeep.KUBELET, active=True)
    earlier = _pem.start(_layout.KUBELET_CLIENT) - 1
    monkeypatch.setattr(_upkeep, "time", SimpleNamespace(time=lambda: earlier))
    _upkeep.renew(server.layout)
    assert server.started == [_upkeep.KUBELET]
