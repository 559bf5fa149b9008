"""Renewal between runs, and on demand."""

import os
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files, paths, stamps, systemd
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.host_lock import host_lock
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import certificates, identity, keys
from ansible_collections.slipway.k8s.plugins.module_utils._components import converge, installed
from ansible_collections.slipway.k8s.plugins.module_utils._model import stored
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import Component
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_steps import (
    RenewKubeletCertificates,
    RenewServerCertificates,
    SharedKubeconfig,
    ShareKeys,
)
from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import dump
from ansible_collections.slipway.k8s.plugins.module_utils._pki import lifetime, pem, x509
from ansible_collections.slipway.k8s.plugins.module_utils._services import upkeep
from ansible_collections.slipway.k8s.plugins.module_utils._steps import rotate_certs
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders

HOUR = 3600
SPEC = (
    builders.plan(builders.fresh_hosts("s1"), {"slipway_certificate_lifetime": "100h"})
    .steps["s1"][Task.CERTIFICATES]
    .spec
)


@pytest.fixture
def server(machine, monkeypatch):
    keys.share(
        ShareKeys(machine.layout.data, create=True, bootstrap=None, encryption_provider="aescbc", receivers={}), False
    )
    machine.spec = replace(
        SPEC,
        data_dir=machine.layout.data,
        leaves={name: SPEC.leaves[name] for name in ("admin", "etcd")},
        kubeconfig=SharedKubeconfig(f"{machine.root}/admin.kubeconfig", 0o600, 0),
        personal_kubeconfigs=[],
    )
    machine.started = []
    monkeypatch.setattr(systemd, "start", machine.started.extend)
    monkeypatch.setattr(systemd, "stop", lambda unit: None)
    certificates.ensure(machine.spec, False)
    return machine


def age(server, hours_left):
    """As if time had passed since the last renewal."""
    leaves = {name: replace(leaf, lifetime=hours_left * HOUR) for name, leaf in server.spec.leaves.items()}
    certificates.converge(replace(server.spec, leaves=leaves), lifetime.ON_DEMAND)
    stored.write(server.layout.leaf(certificates.RECORD), server.spec)


def hours_left(path):
    return round((pem.expiry(path) - time.time()) / HOUR)


def run_is_quiet(server):
    return stamps.holding(server.layout).get("certificates") == stamps.digest(dump(server.spec))


@pytest.mark.parametrize(("left", "renewed"), [(100, False), (51, False), (49, True), (0, True), (101, True)])
def test_the_service_renews_at_half_and_keeps_every_key(server, left, renewed):
    age(server, left)
    before = server.files("data/stamps")
    upkeep.renew(server.layout)
    changed = {os.path.basename(name) for name, found in server.files("data/stamps").items() if before[name] != found}
    assert changed == ({"admin.crt", "etcd.crt", "admin.kubeconfig"} if renewed else set())
    assert hours_left(server.layout.leaf("etcd.crt")) == (100 if renewed else left)


@pytest.mark.parametrize(("left", "renewed"), [(26, False), (24, True)])
def test_a_run_leaves_the_service_time_to_do_it(server, left, renewed):
    age(server, left)
    assert bool(certificates.ensure(server.spec, False).changes) == renewed


def test_a_run_steps_in_when_the_service_has_not(server, monkeypatch):
    now = time.time()
    for hours, quiet in ((74, True), (76, False)):
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * HOUR)
        assert run_is_quiet(server) == quiet


def test_a_renewal_killed_anywhere_is_finished_and_leaves_the_next_run_quiet(server):
    age(server, 10)
    for _ in server.killed_at_each_write(lambda: upkeep.renew(server.layout)):
        upkeep.renew(server.layout, unfinished=True)
        assert run_is_quiet(server)
        assert certificates.ensure(server.spec, False).changes == []


def test_renewal_does_not_wait_for_a_long_step(server):
    age(server, 10)
    with host_lock():
        assert "issue the certificate etcd" in upkeep.renew(server.layout)
    with certificates.lock(), pytest.raises(SlipwayError, match="another renewal"):
        upkeep.renew(server.layout)


@pytest.mark.parametrize(("left", "replaced"), [(1, False), (-0.5, True)])
def test_the_own_kubelet_is_helped_only_once_it_cannot_ask(server, left, replaced):
    identity.sign_own(server.layout, replace(SPEC.kubelet, lifetime=left * HOUR))
    server.set(upkeep.KUBELET, active=True)
    upkeep.renew(server.layout)
    assert hours_left(paths.KUBELET_CLIENT) == (100 if replaced else left)
    assert server.started == [upkeep.KUBELET] * replaced


@pytest.mark.parametrize("trouble", ["has expired", "damaged"])
def test_a_ca_that_cannot_sign_is_named_and_never_replaced(server, monkeypatch, trouble):
    age(server, 10)
    monkeypatch.setattr(x509, "AUTHORITY_LIFETIME", -60)
    expired = x509.authority("slipway-ca", files.read_text(server.layout.key("ca.key")))
    files.write(server.layout.key("ca.crt"), expired if trouble == "has expired" else "")
    before = server.files()
    with pytest.raises(SlipwayError, match=f"ca.crt.*{trouble}"):
        upkeep.renew(server.layout)
    assert server.files() == before


def test_rotation_in_check_mode_names_every_certificate_and_writes_none(server):
    before = server.files()
    assert len(rotate_certs.renew_server(RenewServerCertificates(server.access, 5), True).changes) == len(
        server.spec.leaves
    )
    assert server.files() == before
    os.remove(server.layout.leaf(certificates.RECORD))
    with pytest.raises(SlipwayError, match="Run site"):
        rotate_certs.renew_server(RenewServerCertificates(server.access, 5), True)


def test_a_kubelet_that_gets_no_new_certificate_has_its_old_one_back(server, monkeypatch):
    monkeypatch.setattr(installed, "manifest", lambda layout, name: Component(name, upkeep.KUBELET, ()))
    monkeypatch.setattr(converge, "await_health", lambda *_: None)
    identity.sign_own(server.layout, SPEC.kubelet)
    before = files.read_text(paths.KUBELET_CLIENT)
    with pytest.raises(SlipwayError, match=r"has not been issued.*previous certificates"):
        rotate_certs.renew_kubelet(RenewKubeletCertificates(server.layout.data, 5, "abcdef.secret"), False)
    assert files.read_text(paths.KUBELET_CLIENT) == before
    assert server.started == [upkeep.KUBELET] * 2


def test_a_kubelet_certificate_from_a_clock_that_was_ahead_is_replaced(server, monkeypatch):
    identity.sign_own(server.layout, SPEC.kubelet)
    upkeep.renew(server.layout)
    assert server.started == []
    server.set(upkeep.KUBELET, active=True)
    earlier = pem.start(paths.KUBELET_CLIENT) - 1
    monkeypatch.setattr(upkeep, "time", SimpleNamespace(time=lambda: earlier))
    upkeep.renew(server.layout)
    assert server.started == [upkeep.KUBELET]
