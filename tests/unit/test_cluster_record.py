from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._survey_cluster import cluster_record


def holding(**data):
    return SimpleNamespace(get=lambda path: {"data": data} if data else None)


def test_this_format_is_read_and_so_is_a_cluster_with_no_record_yet():
    assert cluster_record(holding(format="1", settings='{"name": "default"}'))["settings"] == {"name": "default"}
    assert cluster_record(holding()) == {"settings": {}, "servers": {}}


def test_a_later_format_is_refused_before_its_content_is_read():
    with pytest.raises(SlipwayError, match=r"later Slipway \(format 2\)"):
        cluster_record(holding(format="2", settings="another notation"))
