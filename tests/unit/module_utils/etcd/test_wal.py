import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import wal
from ansible_collections.slipway.k8s.plugins.module_utils._etcd.wal import CHECKSUM, ENTRY, METADATA, STATE, crc32c
from hypothesis import given, settings
from hypothesis import strategies as st

START = [(METADATA, b"\x08\x01\x10\x07")]


def entry(term, index, size=0):
    return ENTRY, bytes([8, 0, 16, term, 24, index]) + (b"\x22\x7f" + b"x" * 127) * size


def state(term, commit):
    return STATE, bytes([8, term, 16, 1, 24, commit])


def segment(*records, checksum=0):
    content = wal.frame(CHECKSUM, checksum, b"")
    for kind, data in (*START, *records):
        checksum = crc32c(data, checksum)
        content += wal.frame(kind, checksum, data)
    return content


def test_the_checksum_is_castagnolis():
    assert crc32c(b"6789", crc32c(b"12345")) == 0xE3069283


def test_what_was_stored_becomes_committed_and_a_later_term_overrules_a_longer_log(tmp_path):
    records = entry(2, 5), entry(2, 6), entry(2, 7), state(2, 5), entry(3, 6), state(3, 5)
    (tmp_path / "0.wal").write_bytes(segment(*records) + bytes(4096))
    wal.commit_all(str(tmp_path))
    assert (tmp_path / "0.wal").read_bytes() == segment(*records, state(3, 6))
    log = wal.read(str(tmp_path))
    assert (log.cluster, log.position) == (7, (3, 6))


def test_the_last_entry_may_be_in_an_earlier_file(tmp_path):
    (tmp_path / "0.wal").write_bytes(segment(entry(2, 9), state(2, 8)))
    (tmp_path / "1.wal").write_bytes(segment(state(2, 8), checksum=99))
    wal.commit_all(str(tmp_path))
    assert (tmp_path / "1.wal").read_bytes() == segment(state(2, 8), state(2, 9), checksum=99)


def test_a_torn_write_is_left_out_and_other_damage_is_refused(tmp_path):
    whole = segment(entry(2, 5), state(2, 4), entry(2, 6, size=12))
    for torn in (whole[:512] + bytes(512) + whole[1024:], whole[:700]):
        (tmp_path / "0.wal").write_bytes(torn)
        assert wal.read(str(tmp_path)).position == (2, 5)
    (tmp_path / "0.wal").write_bytes(whole.replace(b"xxx", b"xyx", 1))
    with pytest.raises(SlipwayError, match="damaged"):
        wal.read(str(tmp_path))


@settings(max_examples=60)
@given(tail=st.binary(max_size=60))
def test_no_tail_loses_what_came_before_it(tmp_path_factory, tail):
    directory = tmp_path_factory.mktemp("wal")
    (directory / "0.wal").write_bytes(segment(entry(2, 5), state(2, 4)) + tail)
    try:
        position = wal.read(str(directory)).position
    except SlipwayError:
        return
    assert position == (2, 5)
