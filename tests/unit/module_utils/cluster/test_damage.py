"""What a survey makes of a server's files, and what the host puts back by itself."""

import json
import os
import shutil

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import files, paths, stamps
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.paths import Layout
from ansible_collections.slipway.k8s.plugins.module_utils._cluster import etcd_info, keys, mending
from ansible_collections.slipway.k8s.plugins.module_utils._components import installed
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import wal
from ansible_collections.slipway.k8s.plugins.module_utils._kube import access
from ansible_collections.slipway.k8s.plugins.module_utils._model import stored
from ansible_collections.slipway.k8s.plugins.module_utils._model.key_steps import ReceiveKeys, RequestKeys, ShareKeys
from ansible_collections.slipway.k8s.plugins.module_utils._model.own_state import SHARED, Damage, MendFiles, Remedy
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import Bootstrap, NodeRecord
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Survey
from ansible_collections.slipway.k8s.plugins.module_utils._steps import survey
from unit.support import etcd_data

NAMES = ("etcd", "kube-apiserver", "kubelet")


def share(layout, **receivers):
    create = not os.path.exists(layout.keys)
    return keys.share(ShareKeys(layout.data, create, Bootstrap("first", {}), "aescbc", receivers), False).output


@pytest.fixture
def server(machine, monkeypatch):
    def no_api(*arguments, **keywords):
        raise SlipwayError("no answer")

    monkeypatch.setattr(access, "Api", no_api)
    monkeypatch.setattr(etcd_info, "members_at", lambda *_: [])
    layout = machine.layout
    for path in (layout.record, layout.record_copy):
        stored.write(path, NodeRecord(role="server", data_dir=layout.data, access=machine.access))
    files.write(paths.POINTER, f"{layout.data}\n")
    share(layout)
    etcd_data.put(layout)
    files.write_json(layout.member, {"id": wal.member(layout.wal)})
    files.write(layout.bootstrapped, paths.BOOTSTRAPPED_TEXT)
    files.write_json(layout.known_servers, ["192.0.2.11:6443"])
    ca, key = (files.read_text(layout.key(name)) for name in ("ca.crt", "ca.key"))
    files.write(layout.node_ca, ca)
    files.write(paths.KUBELET_CLIENT, ca + key)
    machine.components = [machine.component(name) for name in NAMES]
    machine.converge(machine.components)
    for component in machine.components:
        files.link(f"{paths.UNITS}/multi-user.target.wants/{component.unit}", f"{paths.UNITS}/{component.unit}")
    stamps.leave(layout, "provision", None, [layout.record, layout.record_copy, paths.POINTER])
    machine.memory.calls.clear()
    return machine


def look(server):
    return survey._with_own_state(Survey(python="python3"), server.layout.data)


def mend(server):
    damage = look(server).damaged(Remedy.REBUILD)
    return mending.mend(MendFiles(server.layout.data, "", damage), False).changes


def test_each_file_is_named_when_it_alone_is_lost_and_the_server_stays_what_it_was(server):
    whole, layout = look(server), server.layout
    assert not whole.damage
    found = server.files("run/", "data/stamps/")
    assert len(found) > 30
    for name, (mode, content) in found.items():
        path = f"{server.root}/{name}"
        for left in (None, b"", content[: len(content.rstrip(b"\0")) // 2]):
            # A record of a bootstrap that has ended is not needed, and a log may end anywhere.
            if ".wants/" in path or (path, left) == (layout.bootstrap, None) or (left and path.endswith(".wal")):
                continue
            if path.endswith(".snap") and left is None:
                continue
            files.remove(path)
            if left is not None:
                files.write(path, left, mode)
            now = look(server)
            compared = left is not None and ("/config/" in path or path.startswith(paths.UNITS))
            if compared:
                assert now.components != whole.components, path
            else:
                named = f"{layout.wal}/*.wal" if path.endswith(".wal") and left is None else path
                assert named in [each.path for each in now.damage if each.missing == (left is None)], (path, left)
            assert (now.record, now.ca, now.member_id) == (whole.record, whole.ca, whole.member_id), path
            assert now.bootstrapped
            files.write(path, content, mode)


def test_the_marker_the_member_and_what_a_component_goes_back_to_are_rebuilt(server):
    layout, before = server.layout, server.files()
    link = f"{paths.UNITS}/multi-user.target.wants/slipway-etcd.service"
    for path in (layout.bootstrapped, layout.member, installed.good_file(layout, "etcd"), link):
        os.unlink(path)
    assert look(server).components["etcd"].last_healthy
    assert len(mend(server)) == 4
    assert server.files() == before
    assert not server.memory.calls


def test_a_component_that_has_lost_all_its_records_is_not_restarted(server):
    before = server.files()
    shutil.rmtree(server.layout.components)
    named = {each.path for each in look(server).damage}
    assert named == {installed.manifest_file(server.layout, name) for name in NAMES}
    server.converge(server.components)
    assert server.files() == before
    assert not server.memory.calls


def test_a_server_without_its_whole_directory_is_not_blank(server):
    shutil.rmtree(os.path.dirname(server.layout.keys))
    now = look(server)
    assert len(now.damaged(Remedy.COPY_FROM_SERVER)) == len(SHARED)
    assert Damage(server.layout.database, True, Remedy.REJOIN) in now.damage


def test_a_host_without_its_record_and_the_copy_is_not_blank(server):
    os.unlink(server.layout.record_copy)
    os.truncate(server.layout.record, 9)
    assert look(server).damage == [Damage(server.layout.record, False, Remedy.REFUSE)]


def test_a_restored_server_has_no_member_file_to_lose(server):
    os.unlink(server.layout.member)
    files.write(server.layout.bootstrapped, "This server is a member of a cluster that was restored.\n")
    assert not look(server).damage


def test_a_users_kubeconfig_counts_only_if_slipway_wrote_it_and_it_is_cut_short(server):
    ours, theirs = (f"{server.root}/{home}/.kube/config" for home in ("ours", "theirs"))
    files.write(theirs, "")
    stamps.leave(server.layout, "certificates", None, [], present=[ours])
    for text, damaged in (("{}", False), ("kind: Config\n", False), ('{"kind', True), ("", True)):
        files.write(ours, text)
        assert look(server).damage == [Damage(ours, False, Remedy.REWRITE)] * damaged


def hand_on(giver, taker):
    public = keys.request(RequestKeys(), False).output["public_key"]
    return keys.receive(ReceiveKeys(taker.data, None, (), share(giver, s2=public)["s2"]), False).changes


def test_lost_keys_come_from_a_server_that_has_the_same_set_and_from_no_other(machine):
    giver, taker, stranger = machine.layout, Layout(f"{machine.root}/taker"), Layout(f"{machine.root}/stranger")
    share(giver)
    share(stranger)
    hand_on(giver, taker)
    before = machine.files("run/")
    os.unlink(taker.key("encryption.json"))
    os.truncate(taker.key("ca.key"), 50)
    with pytest.raises(SlipwayError, match="not the same as on the other servers"):
        hand_on(stranger, taker)
    assert not os.path.exists(taker.key("encryption.json"))
    machine.assert_converges(lambda: hand_on(giver, taker), lambda: machine.files("run/"))
    assert machine.files("run/") == before

    files.write(taker.key("encryption.json"), json.dumps({"edited": True})[:-1])
    assert "aside" in hand_on(giver, taker)[0]
