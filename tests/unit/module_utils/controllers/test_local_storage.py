import os
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._controllers import local_claims, local_storage
from ansible_collections.slipway.k8s.plugins.module_utils._host import volume_directories
from ansible_collections.slipway.k8s.plugins.module_utils._kube import volumes
from ansible_collections.slipway.k8s.plugins.module_utils._model.packaged import (
    MADE,
    REMOVED,
    TO_MAKE,
    TO_REMOVE,
    LocalVolume,
    VolumeRecord,
)
from hypothesis import given
from hypothesis import strategies as st

UID = "01234567-89ab-cdef-0123-456789abcdef"
NAME = f"pvc-{UID}"
NOTHING = dict.fromkeys((TO_MAKE, MADE, TO_REMOVE, REMOVED), {})  # noqa: RUF024


def claim(name="db", **changes):
    wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, **changes}
    metadata = {"namespace": "default", "name": name, "uid": UID, "resourceVersion": "1"}
    return local_claims.claim_summary({"metadata": metadata, "spec": wanted})


def volume_in(root):
    return VolumeRecord(NAME, "default/db", f"{root}/{NAME}_default_db")


@pytest.fixture
def made(tmp_path):
    layout, volume = Layout(str(tmp_path / "data")), volume_in(tmp_path / "volumes")
    volume_directories.make(layout, str(tmp_path / "volumes"), volume)
    return layout, volume


@given(st.from_regex(r"[a-z0-9][a-z0-9.-]{0,252}", fullmatch=True))
def test_every_claim_gets_a_directory_directly_in_the_root(name):
    volume = local_claims.volume_for(claim(name), local_claims.StorageClass("Delete", ""), "/srv/volumes")
    root, directory = os.path.split(volume["spec"]["local"]["path"])
    assert root == "/srv/volumes" and directory.startswith(f"{NAME}_") and len(directory) <= 255


@pytest.mark.parametrize(
    "change", [{"volumeMode": "Block"}, {"accessModes": ["ReadWriteMany"]}, {"dataSource": {"name": "other"}}]
)
def test_what_a_directory_cannot_give_is_refused(change):
    assert claim(**change).refusal and not claim().refusal


@pytest.mark.parametrize(
    ("phase", "policy", "reference", "doomed"),
    [
        ("Released", "Delete", {"uid": UID}, True),
        ("Released", "Delete", {"name": "db"}, False),
        ("Released", "Retain", {"uid": UID}, False),
        ("Bound", "Delete", {"uid": UID}, False),
    ],
)
def test_only_a_released_volume_with_the_policy_delete_is_removed(phase, policy, reference, doomed):
    metadata = {"name": NAME, "uid": "1", "resourceVersion": "1"}
    wanted = {"claimRef": reference, "persistentVolumeReclaimPolicy": policy}
    assert volumes.summary({"metadata": metadata, "spec": wanted, "status": {"phase": phase}}).to_delete == doomed


def test_removal_waits_until_the_order_to_make_has_gone():
    volume = LocalVolume(NAME, "1", "1", "default/db", "a", "/srv/x", made=False, to_delete=True)
    assert local_storage.orders_for([volume], {**NOTHING, TO_MAKE: {"1": {}}}) == {TO_MAKE: {}, TO_REMOVE: {}}
    assert list(local_storage.orders_for([volume], NOTHING)[TO_REMOVE]) == ["1"]


def test_orders_that_keep_failing_do_not_crowd_out_a_new_one():
    waiting = [LocalVolume(f"{n:03}", str(n), "1", "", "a", "/srv/x", made=False, to_delete=False) for n in range(150)]
    failed = {str(number): "no room" for number in range(149)}
    assert "149" in local_storage.orders_for(waiting, {**NOTHING, MADE: failed})[TO_MAKE]


def test_a_killed_node_finishes_making_the_directory(machine):
    volume = volume_in(machine.root / "volumes")
    machine.assert_converges(
        lambda: volume_directories.make(machine.layout, f"{machine.root}/volumes", volume),
        lambda: (os.listdir(f"{machine.root}/volumes"), volume_directories.existing(machine.layout)),
    )
    assert volume_directories.existing(machine.layout) == [volume]


def test_a_directory_is_made_once(made):
    layout, volume = made
    os.rmdir(volume.path)
    with pytest.raises(SlipwayError, match="not made again"):
        volume_directories.make(layout, os.path.dirname(volume.path), volume)
    assert not os.path.exists(volume.path)


@pytest.mark.parametrize("path", ["{root}", "{root}/..", "{root}/other", "{own}/..", "{own}/", "{root}/../precious"])
def test_no_other_path_is_made_or_removed(made, tmp_path, path):
    layout, volume = made
    root = os.path.dirname(volume.path)
    for kept in (tmp_path / "precious", tmp_path / "volumes/other"):
        kept.mkdir()
    before, forged = set(tmp_path.rglob("*")), replace(volume, path=path.format(root=root, own=volume.path))
    with pytest.raises(SlipwayError):
        volume_directories.make(layout, root, forged)
    with pytest.raises(SlipwayError):
        volume_directories.remove(layout, forged)
    assert set(tmp_path.rglob("*")) == before


def test_a_directory_that_has_become_a_link_is_left(made, tmp_path):
    layout, volume = made
    os.rename(volume.path, tmp_path / "moved")
    os.symlink(tmp_path / "moved", volume.path)
    with pytest.raises(SlipwayError, match="has become a link"):
        volume_directories.remove(layout, volume)
    assert (tmp_path / "moved").is_dir()


def test_a_directory_that_was_there_before_is_used_and_never_removed(tmp_path):
    layout, volume = Layout(str(tmp_path / "data")), volume_in(tmp_path)
    os.mkdir(volume.path)
    volume_directories.make(layout, str(tmp_path), volume)
    with pytest.raises(SlipwayError, match="not a directory that this node made"):
        volume_directories.remove(layout, volume)


def test_removal_can_be_asked_twice(made):
    for __ in range(2):
        volume_directories.remove(*made)
    assert not os.path.exists(made[1].path)
