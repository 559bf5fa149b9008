import json
import os
import sys

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import wholeness
from ansible_collections.slipway.k8s.plugins.module_utils._pki import x509
from hypothesis import given, settings
from hypothesis import strategies as st

JUDGES = [
    getattr(wholeness, name)
    for name in (
        *("pem_file", "json_file", "line_file", "key_file", "kubeconfig", "certificate_with_key"),
        *("program", "etcd_database", "etcd_log", "etcd_snap"),
    )
]


@pytest.mark.parametrize(
    ("name", "text"), [("ca.key", x509.new_key()), ("encryption.json", json.dumps({"kind": "EncryptionConfiguration"}))]
)
def test_no_beginning_of_a_key_is_whole(name, text):
    data = text.strip().encode()
    assert [size for size in range(len(data) + 1) if wholeness.is_key(name, data[:size])] == [len(data)]


def test_a_bundle_is_not_whole_if_its_last_block_is_cut_short():
    key = x509.new_key().encode()
    assert wholeness.is_pem(b"Subject: a comment\n" + key + key)
    assert not any(wholeness.is_pem(key + key[:size]) for size in range(1, len(key.strip())))


def test_a_program_is_whole_only_at_its_full_length(tmp_path):
    with open(os.path.realpath(sys.executable), "rb") as stream:
        content = stream.read()
    path, whole = tmp_path / "program", []
    for size in (0, 3, 6, 40, 64, 4096, len(content) // 2, len(content) - 1, len(content)):
        path.write_bytes(content[:size])
        whole += [size] * wholeness.program(str(path))
    assert whole == [len(content)]
    path.write_text("#!/bin/sh\n")
    assert wholeness.program(str(path))


@pytest.mark.parametrize("judge", JUDGES)
def test_what_is_missing_or_empty_or_a_directory_is_not_whole(tmp_path, judge):
    (tmp_path / "empty").touch()
    assert not any(judge(str(path)) for path in (tmp_path / "missing", tmp_path / "empty", tmp_path))


@settings(max_examples=60)
@given(start=st.sampled_from([b"", b"\x7fELF\x02\x01", b"{", b"\x08\x01\x12"]), rest=st.binary(max_size=200))
def test_any_content_gets_a_verdict(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "judged"
    path.write_bytes(start + rest)
    assert {judge(str(path)) for judge in JUDGES} <= {True, False}
