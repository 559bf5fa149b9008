import errno
import io
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._backup import age, s3, snapshot_archive, snapshots
from ansible_collections.slipway.k8s.plugins.module_utils._base import files
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._etcd.client import Etcd
from ansible_collections.slipway.k8s.plugins.module_utils._model import stored
from ansible_collections.slipway.k8s.plugins.module_utils._model.backup_steps import SnapshotSettings
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.components.snapshots import bucket as bucket_of
from unit.support import builders
from unit.support.archives import DATABASE, KEYS

OLD = ["e-me-1.tar", "on-demand-me-1.tar"]
LOGIN = {"etcd-s3-access-key": "canary-id", "etcd-s3-secret-key": "canary-key"}


def bucket(**options):
    config = {"etcd-s3-bucket": "b", **{f"etcd-s3-{key.replace('_', '-')}": value for key, value in options.items()}}
    return bucket_of(builders.host("s1", builders.fresh("s1"), {"slipway_config": {**LOGIN, **config}}))


@pytest.fixture
def timer(machine, monkeypatch):
    directory = machine.root / "snapshots"
    for name in OLD:
        files.write(f"{directory}/{name}", "old")
    for name, data in KEYS.items():
        files.write(machine.layout.key(name), data)
    files.write(f"{machine.layout.etcd}/member/snap/db", DATABASE)
    monkeypatch.setattr(Etcd, "call", lambda etcd, *words, **_: files.write(words[2], DATABASE))
    monkeypatch.setattr(snapshots, "run", lambda argv, **_: None)

    def fire(**more):
        settings = SnapshotSettings(machine.access, {}, str(directory), "e", compress=True, retention=1, **more)
        stored.write(f"{machine.root}/settings.json", settings)
        snapshots.main(f"{machine.root}/settings.json")

    return SimpleNamespace(fire=fire, directory=directory, names=lambda: sorted(os.listdir(directory)))


def test_a_new_snapshot_replaces_the_oldest_scheduled_one_and_what_a_killed_job_left(timer):
    files.write(f"{timer.directory}/.slipway-me+abc/etcd.db", "half")
    timer.fire()
    new, kept = timer.names()
    assert kept == OLD[1]
    assert snapshot_archive.read(f"{timer.directory}/{new}").keys == KEYS
    assert files.mode_of(f"{timer.directory}/{new}") == 0o600


def disk_fills(descriptor):
    if os.readlink(f"/proc/self/fd/{descriptor}").endswith(".archive"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ((os, "fsync", disk_fills), "No space left"),
        ((shutil, "disk_usage", lambda path: SimpleNamespace(free=len(DATABASE))), "No space is left"),
        ((Etcd, "call", lambda etcd, *words, **_: files.write(words[2], DATABASE[:-1])), "checksum"),
    ],
)
def test_a_failure_keeps_the_older_ones_and_leaves_nothing(timer, monkeypatch, fault, said):
    monkeypatch.setattr(*fault)
    with pytest.raises(SlipwayError, match=said):
        timer.fire()
    assert timer.names() == OLD


@pytest.mark.parametrize("cut_short", [False, True])
@pytest.mark.parametrize("name", KEYS)
def test_without_one_of_the_keys_nothing_is_saved_and_nothing_removed(timer, machine, name, cut_short):
    files.remove(machine.layout.key(name))
    if cut_short:
        files.write(machine.layout.key(name), KEYS[name][:-5])
    with pytest.raises(SlipwayError, match=f"not saved.*lacks the keys {name},"):
        timer.fire()
    assert timer.names() == OLD


@pytest.mark.parametrize("fault", ["", "Cannot write s3://b/f/", "came back changed"])
def test_the_bucket_gets_only_ciphertext_and_is_pruned_only_after_a_sound_upload(timer, monkeypatch, fault):
    objects = dict.fromkeys(("e-me-1.tar.age", "e-me-2.tar.age", "e-other-1.tar.age"), b"")
    old = dict(objects)

    def rclone(argv, env, timeout):
        assert "canary" not in str(argv)
        source, target = (word.removeprefix(":s3:b/f/") for word in argv[-2:])
        if "copyto" in argv and source in objects:
            Path(target).write_bytes(objects[source])
        elif "copyto" in argv:
            if fault.startswith("Cannot"):
                raise SlipwayError("no route")
            objects[target] = Path(source).read_bytes()[:: -1 if fault else 1]
        elif "deletefile" in argv:
            del objects[target]
        return SimpleNamespace(stdout="\n".join(objects))

    monkeypatch.setattr(s3, "run", rclone)
    settings = {"s3": bucket(folder="f", retention=2), "passphrase": "p"}
    if not fault:
        timer.fire(**settings)
        new = timer.names()[0]
        assert set(objects) == {"e-me-2.tar.age", "e-other-1.tar.age", f"{new}.age"}
        assert b"".join(age.decrypt(io.BytesIO(objects[f"{new}.age"]), "p")) == (timer.directory / new).read_bytes()
    else:
        with pytest.raises(SlipwayError, match=fault):
            timer.fire(**settings)
        assert objects == old
        assert timer.names()[0] != OLD[0]


def test_an_endpoint_without_tls_is_answered_with_its_option(monkeypatch):
    def rclone(argv, env, timeout):
        raise SlipwayError("rclone failed with status 1: http: server gave HTTP response to HTTPS client")

    monkeypatch.setattr(s3, "run", rclone)
    with pytest.raises(SlipwayError, match="set etcd-s3-insecure"):
        s3.Bucket(bucket()).names("s3://b/f")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"RCLONE_S3_PROVIDER": "AWS", "RCLONE_S3_ENDPOINT": None, "RCLONE_S3_SECRET_ACCESS_KEY": "canary-key"}),
        ({"bucket_lookup_type": "path"}, {"RCLONE_S3_PROVIDER": "Other", "RCLONE_S3_FORCE_PATH_STYLE": "true"}),
        ({"endpoint": "s.example"}, {"RCLONE_S3_ENDPOINT": "https://s.example", "RCLONE_S3_FORCE_PATH_STYLE": "true"}),
        ({"endpoint": "s.example", "bucket_lookup_type": "dns"}, {"RCLONE_S3_FORCE_PATH_STYLE": "false"}),
        ({"endpoint": "s.example:9", "insecure": True}, {"RCLONE_S3_ENDPOINT": "http://s.example:9"}),
        ({"endpoint_ca": "/ca"}, {"RCLONE_CA_CERT": "/ca", "RCLONE_NO_CHECK_CERTIFICATE": "false"}),
        ({}, {"RCLONE_IGNORE_CHECKSUM": "true"}),
        ({"skip_ssl_verify": True}, {"RCLONE_NO_CHECK_CERTIFICATE": "true"}),
        ({"region": "r", "session_token": "t"}, {"RCLONE_S3_REGION": "r", "RCLONE_S3_SESSION_TOKEN": "t"}),
        ({"proxy": "http://p.example:1"}, {"HTTPS_PROXY": "http://p.example:1", "NO_PROXY": ""}),
        ({"access_key": "", "secret_key": ""}, {"RCLONE_S3_ENV_AUTH": "true", "RCLONE_S3_ACCESS_KEY_ID": None}),
    ],
)
def test_the_options_reach_rclone(options, expected):
    environment = s3.environment(bucket(**options))
    assert {name: environment.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("config", "kept"),
    [
        ({}, 5),
        ({"etcd-snapshot-retention": 60}, 60),
        ({"etcd-snapshot-retention": 0}, 0),
        ({"etcd-snapshot-retention": 60, "etcd-s3-retention": 5}, 5),
    ],
)
def test_the_bucket_keeps_as_many_as_the_server_unless_told_otherwise(config, kept):
    assert bucket_of(builders.host("s1", builders.fresh("s1"), {"slipway_config": config}))["retention"] == kept
