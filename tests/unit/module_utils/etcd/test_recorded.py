"""Files that a real etcd wrote, beside what that etcd said of itself. scripts/record-etcd-log makes them."""

import gzip
import hashlib
import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._backup import snapshots, survivor
from ansible_collections.slipway.k8s.plugins.module_utils._base import files, wholeness
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import etcd_files
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import backend, wal
from ansible_collections.slipway.k8s.plugins.module_utils._model.backup_steps import SnapshotSettings
from ansible_collections.slipway.k8s.plugins.plugin_utils._formats import version_table
from hypothesis import given, settings
from hypothesis import strategies as st
from unit.support import etcd_data

MINORS = sorted(os.listdir(etcd_data.RECORDED))


@pytest.fixture(params=MINORS)
def member(request, machine):
    etcd_data.put(machine.layout, request.param)
    said = json.loads((etcd_data.RECORDED / request.param / "status.json").read_text())
    [log], [snap] = Path(machine.layout.wal).iterdir(), Path(machine.layout.snaps).glob("*.snap")
    return SimpleNamespace(layout=machine.layout, said=said, log=log, snap=snap, database=Path(machine.layout.database))


def lost(member):
    return [(Path(each.path).name, each.missing) for each in etcd_files.lost(member.layout)]


def test_the_rescue_is_allowed_with_the_minors_that_were_recorded():
    assert [f"{major}.{minor}" for (major, minor), row in version_table.ETCD.items() if row.known_log] == MINORS


def test_the_log_says_what_etcd_said_and_holds_the_write_that_was_not_committed(member):
    said, log = member.said, wal.read(member.layout.wal)
    assert (log.cluster, log.commit) == (said["header"]["cluster_id"], said["raftIndex"])
    assert log.position == (said["raftTerm"], said["raftIndex"] + 1)
    assert wal.member(member.layout.wal) == f"{said['header']['member_id']:x}"
    assert backend.applied_index(member.layout.database) == said["raftAppliedIndex"]
    assert not lost(member)


def test_our_record_has_the_bytes_that_etcd_gives_its_own(member):
    content = member.log.read_bytes()
    start, end = next(
        (start - 8, end)
        for start, size, end in reversed(list(wal._frames(content)))
        if wal._fields(content[start : start + size])[1] == wal.STATE
    )
    member.log.write_bytes(content[:start])
    wal.commit_all(member.layout.wal)
    assert member.log.read_bytes() == content[:end]


def test_a_log_that_ends_anywhere_is_read_up_to_there(member):
    content, indexes = member.log.read_bytes(), []
    for size in range(8, len(content), 211):
        member.log.write_bytes(content[:size])
        indexes.append(wal.read(member.layout.wal).index)
        assert not lost(member)
    assert indexes == sorted(indexes)
    assert indexes[-1] == member.said["raftIndex"] + 1


def test_a_log_that_was_cut_short_under_a_running_etcd_is_found(member):
    content = member.log.read_bytes()
    *__, last = wal._frames(content)
    for size in range(0, last[0] // 2, 97):
        member.log.write_bytes(content[:size].ljust(last[0] - 8, b"\0") + content[last[0] - 8 :])
        assert lost(member) == [(member.log.name, False)]


def test_only_the_last_file_of_the_log_may_be_short_and_none_may_be_left_out(member):
    later = member.log.with_name(f"{2:016x}-{99:016x}.wal")
    later.write_bytes(member.log.read_bytes())
    assert lost(member) == [(f"{1:016x}-*.wal", True), (member.log.name, False)]
    os.truncate(member.log, wholeness.WAL_SEGMENT)
    assert lost(member) == [(f"{1:016x}-*.wal", True)]
    member.log.unlink()
    assert not lost(member)
    member.snap.unlink()
    assert lost(member) == [("*.snap", True)]


def test_a_snap_file_is_missed_only_where_the_log_lacks_the_entries_before_it(member):
    member.snap.unlink()
    assert not lost(member)
    content = member.log.read_bytes()
    without_entries = [
        content[start - 8 : end]
        for start, size, end in wal._frames(content)
        if wal._fields(content[start : start + size])[1] != wal.ENTRY
    ]
    member.log.write_bytes(b"".join(without_entries))
    assert lost(member) == [("*.snap", True)]


@pytest.mark.parametrize("which", ["database", "snap"])
@pytest.mark.parametrize("size", [0, 3, 100])
def test_a_short_database_or_snap_file_is_found(member, which, size):
    path = getattr(member, which)
    os.truncate(path, size)
    assert lost(member) == [(path.name, False)]


def test_a_database_that_is_ahead_of_its_log_is_rescued_without_force_new_cluster(member, machine, monkeypatch):
    os.truncate(member.log, member.log.stat().st_size // 2)
    monkeypatch.setattr(snapshots, "pack", lambda settings, database: files.read_bytes(database))
    wanted = SnapshotSettings(machine.access, {}, f"{machine.root}/snapshots", "survivor", compress=False, retention=0)
    database = member.database.read_bytes()
    assert survivor.rescue(wanted, 1) == database + hashlib.sha256(database).digest()
    os.truncate(member.database, len(database) - 1)
    with pytest.raises(SlipwayError, match="cut short"):
        survivor.rescue(wanted, 1)


@settings(max_examples=60)
@given(page=st.integers(0, 8), place=st.integers(0, 80), noise=st.binary(min_size=1, max_size=8))
def test_no_damage_to_a_database_ends_in_a_traceback(tmp_path_factory, page, place, noise):
    content = bytearray(gzip.decompress((etcd_data.RECORDED / MINORS[0] / "db.gz").read_bytes()))
    content[page * 4096 + place : page * 4096 + place + len(noise)] = noise
    path = tmp_path_factory.getbasetemp() / "damaged.db"
    path.write_bytes(content)
    assert backend.applied_index(str(path)) >= 0
