import json
from dataclasses import replace
from typing import get_args

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._components import health_checks
from ansible_collections.slipway.k8s.plugins.module_utils._model import checks, stored
from ansible_collections.slipway.k8s.plugins.module_utils._model.access import Access, Datastore, KubeletAccess
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import Component, File
from ansible_collections.slipway.k8s.plugins.module_utils._model.downloads import Download
from ansible_collections.slipway.k8s.plugins.module_utils._model.node_steps import DrainForUpgrade
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import Bootstrap, NodeRecord
from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import WrongShapeError, dump, load
from hypothesis import given
from hypothesis import strategies as st

TEXT = st.text(max_size=4)
TEXTS = st.lists(TEXT, max_size=2)
MAPPINGS = st.dictionaries(TEXT, TEXT, max_size=2)
DATASTORES = st.builds(Datastore, TEXTS, TEXT, TEXT, TEXT)
ACCESSES = st.builds(Access, TEXT, etcd_endpoints=TEXTS, api_port=st.integers(0, 65535), datastore=DATASTORES)
CHECKS = {
    checks.UnitRuns: (),
    checks.UrlAnswers: (TEXT, TEXT),
    checks.FileExists: (TEXT,),
    checks.SocketAccepts: (TEXT,),
    checks.DatastoreAnswers: (DATASTORES,),
    checks.ContainerdServes: (TEXT,),
    checks.ApiAllows: (st.lists(MAPPINGS, max_size=2), TEXTS),
    checks.SyncReports: (TEXT, TEXT, TEXT),
    checks.EtcdHasData: (TEXT, TEXT),
}
ANY_CHECK = st.one_of(st.builds(kind, *arguments) for kind, arguments in CHECKS.items())
COMPONENTS = st.builds(
    Component,
    TEXT,
    TEXT,
    st.tuples(st.builds(File, TEXT, TEXT)),
    st.tuples(ANY_CHECK, ANY_CHECK),
    ANY_CHECK,
    disabled=st.booleans(),
    run_by=TEXTS.map(tuple),
)
RECORDS = st.builds(
    NodeRecord,
    data_dir=TEXT,
    taints=st.none() | TEXTS,
    follows_selinux=st.none() | st.booleans(),
    listed=TEXTS,
    cluster=MAPPINGS,
    access=ACCESSES,
)
DRAINS = st.builds(DrainForUpgrade, ACCESSES | st.builds(KubeletAccess, TEXT, TEXT), TEXT, st.integers())
ETCD = Component("etcd", "slipway-etcd.service", (File("/config", "text"),))


def test_every_kind_of_check_is_generated():
    assert set(CHECKS) == set(get_args(checks.Check))


@given(COMPONENTS | RECORDS | DRAINS)
def test_what_is_dumped_comes_back_through_json(value):
    assert load(type(value), json.loads(json.dumps(dump(value)))) == value


def test_an_optional_field_is_left_out_only_while_it_has_its_default():
    assert dump(Download({}, url="u")) == {"files": {}, "url": "u"}
    assert "follows_selinux" not in dump(NodeRecord())
    assert dump(NodeRecord(follows_selinux=False))["follows_selinux"] is False
    assert dump(NodeRecord())["taints"] is None


def test_renamed_fields_keep_their_stored_names():
    data = dump(replace(ETCD, start_conditions=(checks.EtcdHasData("/wal", "/marker"),), disabled=True))
    assert (data["gates"], data["parked"]) == ([{"wal": "/wal", "formed": "/marker"}], True)
    assert not {"start_conditions", "disabled"} & set(data)
    assert dump(NodeRecord(listed=["/a"]))["list"] == ["/a"]


@given(RECORDS)
def test_keys_of_a_later_release_are_passed_over(record):
    data = {**dump(record), "later": 1, "access": {**dump(record.access), "later": []}}
    assert load(NodeRecord, data) == record


@pytest.mark.parametrize(
    ("kind", "data", "said"),
    [
        (NodeRecord, [], "a list stands in the place of a dict"),
        (NodeRecord, {"access": None}, "a NoneType stands in the place of a dict"),
        (NodeRecord, {"versions": ["1"]}, "a list stands in the place of a dict"),
        (NodeRecord, {"list": "/a"}, "a str stands in the place of a list"),
        (Bootstrap, {"token": "t"}, "a Bootstrap lacks some of its fields"),
    ],
)
def test_a_wrong_shape_is_refused(kind, data, said):
    with pytest.raises(WrongShapeError, match=said):
        load(kind, data)


@pytest.mark.parametrize("check", [{"ping": "h"}, {"url": "u", "file": "f"}, {"ca_file": "c"}, {"sync": "s"}, "url"])
def test_an_unknown_check_is_refused(check):
    for place in ({"health": check}, {"gates": [check]}):
        with pytest.raises(WrongShapeError):
            load(Component, {**dump(ETCD), **place})


def test_an_unknown_check_never_passes():
    with pytest.raises(SlipwayError, match="not a health check"):
        health_checks.problem({"ping": "h"})


def test_a_missing_file_is_nothing_and_a_damaged_one_is_named(tmp_path):
    path = tmp_path / "founding.json"
    assert stored.read(Bootstrap, str(path)) is None
    path.write_text('{"token": "t"}')
    with pytest.raises(SlipwayError, match=r"founding\.json is damaged"):
        stored.read(Bootstrap, str(path))
