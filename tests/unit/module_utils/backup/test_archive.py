import io
import tarfile

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._backup import age, snapshot_archive
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from hypothesis import given, settings
from hypothesis import strategies as st
from unit.support.archives import DATABASE, KEYS, members, tar


def encrypted(data, passphrase="right"):
    return b"".join(age.encrypt(io.BytesIO(data), passphrase))


def decrypted(data, passphrase="right"):
    return b"".join(age.decrypt(io.BytesIO(data), passphrase))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    directory = tmp_path_factory.mktemp("archive")

    def read(data, passphrase="right"):
        (directory / "archive").write_bytes(data)
        contents = snapshot_archive.read(f"{directory}/archive", passphrase, f"{directory}/db")
        assert (contents.keys, (directory / "db").read_bytes()) == (KEYS, DATABASE)
        return contents

    return read


@pytest.mark.parametrize("size", [0, 1, age.CHUNK - 1, age.CHUNK, age.CHUNK + 1, 2 * age.CHUNK])
def test_encryption_gives_back_what_went_in(size):
    assert decrypted(encrypted(b"x" * size)) == b"x" * size


def test_a_cut_between_two_chunks_is_noticed():
    with pytest.raises(SlipwayError, match="cut short"):
        decrypted(encrypted(bytes(2 * age.CHUNK))[: -age.CHUNK - age.TAG])


def test_a_header_cannot_ask_for_any_amount_of_memory():
    with pytest.raises(SlipwayError, match="1 GiB"):
        decrypted(encrypted(b"").replace(b" %d\n" % age.WORK, b" 30\n", 1))


@pytest.mark.parametrize(("passphrase", "said"), [("wrong", "not the passphrase"), ("", "Set slipway_backup")])
def test_the_passphrase_is_checked(read, passphrase, said):
    with pytest.raises(SlipwayError, match=said):
        read(encrypted(tar(members())), passphrase)


@pytest.mark.parametrize("mode", ["w", "w:gz"])
@pytest.mark.parametrize("wrap", [bytes, encrypted])
def test_an_early_archive_without_digests_is_read(read, mode, wrap):
    assert read(wrap(tar(members(), mode))).cluster == {"name": "default"}


def test_an_archive_that_was_packed_again_by_hand_is_read(read):
    read(tar([(".", {"type": tarfile.DIRTYPE}), *((f"./{name}", content) for name, content in members()[::-1])]))


@settings(max_examples=60)
@given(st.sampled_from(["w", "w:gz"]), st.booleans(), st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_anywhere_is_refused_or_changes_nothing(read, mode, encrypt, place, cut):
    digests = snapshot_archive._digests(KEYS)
    data = bytearray((encrypted if encrypt else bytes)(tar(members(sha256=digests), mode)))
    position = int(place * len(data))
    data[position:] = b"" if cut else bytes([data[position] ^ 1]) + data[position + 1 :]
    try:
        read(bytes(data))
    except SlipwayError:
        return
    assert not encrypt


@pytest.mark.parametrize(
    ("entries", "said"),
    [
        ([("../escape", b"x")], "not a file that a snapshot has"),
        ([("/etc/passwd", b"x")], "not a file that a snapshot has"),
        ([("pki/../../escape", b"x")], "not a file that a snapshot has"),
        ([("pki/..", b"x")], "not a file that a snapshot has"),
        ([("pki/link", {"type": tarfile.SYMTYPE, "linkname": "/etc/shadow"})], "not a file that a snapshot has"),
        ([("pki/link", {"type": tarfile.LNKTYPE, "linkname": "etcd.db"})], "not a file that a snapshot has"),
        ([("pki/device", {"type": tarfile.CHRTYPE})], "not a file that a snapshot has"),
        ([("pki/ca.key", b"a second one")], "not a file that a snapshot has"),
        ([("etcd.db", DATABASE)], "not a file that a snapshot has"),
        ([("pki/large", bytes(2 << 20))], "not a file that a snapshot has"),
        ([("pki/x", {"pax_headers": {"comment": "x" * (3 << 20)}})], "belong to none of its files"),
        ([(f"pki/{number}", b"") for number in range(300)], "more than 256 members"),
    ],
)
def test_odd_members_are_refused(read, entries, said):
    with pytest.raises(SlipwayError, match=said):
        read(tar([*members(), *entries], "w:gz"))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "cut short"),
        (DATABASE, "not one of Slipway's"),
        (tar(members()[:-1]), "lacks etcd.db"),
        (tar(members(format=2)), "Update Slipway"),
        (tar(members(cluster=[])), "snapshot.json is damaged"),
        (tar(members(sha256={})), "keys are damaged"),
        (tar([*members()[:-1], ("etcd.db", DATABASE[1:])]), "checksum"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_sound_snapshot_is_named(read, data, said):
    with pytest.raises(SlipwayError, match=said):
        read(data)
