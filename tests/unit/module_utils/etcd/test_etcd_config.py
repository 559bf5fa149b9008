import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._base.go_duration import nanoseconds
from ansible_collections.slipway.k8s.plugins.module_utils._etcd.config_file import parse_etcd_args, render, write
from hypothesis import given
from hypothesis import strategies as st

TEXT = st.text(st.characters(codec="utf-8")) | st.sampled_from(["no", "Null", "012", "1e3", "a:", "a,b", "a #b", "~"])
SCALARS = TEXT | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False)


def test_empty_keys_are_omitted_except_those_always_written():
    security = {"cert-file": "", "key-file": "", "client-cert-auth": False, "trusted-ca-file": ""}
    text = render({"name": "", "snapshot_count": 0, "force_new_cluster": False, "initial_cluster": [""]})
    assert yaml.safe_load(text) == {
        "heartbeat-interval": 500,
        "election-timeout": 5000,
        "logger": "zap",
        "log-outputs": ["stderr"],
        "client-transport-security": security,
        "peer-transport-security": security,
    }


def test_lists_of_members_become_one_plain_line():
    assert "initial-cluster: a=https://a:2380,b=https://b:2380\n" in render(
        {"initial_cluster": ["a=https://a:2380", " b=https://b:2380"]}
    )


def test_extra_wins_merges_and_removes():
    extra = {"name": "b", "logger": None, "max_wals": 3, "peer-transport-security": {"auto_tls": True}}
    document = yaml.safe_load(render({"name": "a", "peer_transport_security": {"cert_file": "/c"}, "extra": extra}))
    assert (document["name"], document["max-wals"], "logger" in document) == ("b", 3, False)
    assert document["peer-transport-security"].items() >= {"cert-file": "/c", "auto-tls": True}.items()


def test_retention_brings_the_mode_that_etcd_needs():
    extra = {"auto-compaction-retention": "1"}
    assert "auto-compaction-mode: periodic" in render({"extra": extra})
    assert "auto-compaction-mode: revision" in render({"extra": {**extra, "auto-compaction-mode": "revision"}})


@given(SCALARS | st.lists(SCALARS))
def test_any_value_reads_back_from_one_line(value):
    text = render({"extra": {"key": value}})
    assert yaml.safe_load(text.splitlines()[-1]) == {"key": value}


def test_writing_is_private_quiet_and_repairs_modes(tmp_path):
    directory = tmp_path / "db" / "etcd"
    options = {"data_dir": str(directory), "name": "a"}
    assert write(options, check_mode=True).changed
    assert not directory.parent.exists()
    assert write(options).path == str(directory / "config")
    assert not write(options).changed

    directory.chmod(0o755)
    (directory / "config").chmod(0o644)
    assert [entry["before"] for entry in write(options).diff] == ["mode 0755\n", "mode 0644\n"]
    assert [path.stat().st_mode & 0o777 for path in (directory, *directory.iterdir())] == [0o700, 0o600]

    (entry,) = write({**options, "name": "b"}, check_mode=True).diff
    assert entry["before"] == (directory / "config").read_text() == entry["after"].replace("name: b", "name: a")


def test_unusable_directories_are_explained(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "config").mkdir()
    for directory, said in [
        ("relative", "absolute"),
        (tmp_path / "file", "not a directory"),
        (tmp_path / "file" / "below", "Cannot write"),
        (tmp_path, "is a directory"),
    ]:
        with pytest.raises(SlipwayError, match=said):
            write({"data_dir": str(directory)})


@pytest.mark.parametrize(
    ("item", "value"),
    [
        ("--quota-backend-bytes=8589934592", 8589934592),
        ("grpc-keepalive-interval=1m30s", 90 * 10**9),
        ("heartbeat-interval=1s", 1000),
        ("auto-compaction-retention=1h", "1h"),
        ("initial-cluster-token=007", "007"),
        ("log-outputs=stderr", ["stderr"]),
        ("cipher-suites=[A, 'B']", ["A", "B"]),
        ("enable-pprof=True", True),
        ("log-level=5m", "5m"),
        ("listen-metrics-urls=http://a:1,http://[::1]:1", "http://a:1,http://[::1]:1"),
    ],
)
def test_etcd_args_get_the_type_that_etcd_reads(item, value):
    assert list(parse_etcd_args([item]).values()) == [value]


def test_the_last_etcd_arg_wins():
    assert parse_etcd_args(["max-wals=1", "--max-wals=2"]) == {"max-wals": 2}


@pytest.mark.parametrize("item", ["enable-pprof", "=1", "max-wals+=1", "peer-cert-file=/c", 5])
def test_etcd_args_without_effect_are_refused(item):
    with pytest.raises(SlipwayError, match="etcd-arg"):
        parse_etcd_args([item])


@given(st.integers(0, 999), st.integers(0, 999))
def test_duration_terms_add_up(hours, milliseconds):
    assert nanoseconds(f"-{hours}.5h{milliseconds}ms") == -((hours * 3600 + 1800) * 1000 + milliseconds) * 10**6


@pytest.mark.parametrize("text", ["", "5", "1d", "h", "1h ", "9999999h"])
def test_other_text_is_not_a_duration(text):
    assert nanoseconds(text) is None
