import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host import selinux


@pytest.mark.parametrize(
    ("option", "disable", "expected"),
    [(None, None, False), (True, None, True), (False, None, False), (None, True, False), (None, False, True)],
)
def test_one_option_decides(option, disable, expected):
    assert selinux.enabled(option, disable) is expected


@pytest.mark.parametrize("option", [True, False])
@pytest.mark.parametrize("disable", [True, False])
def test_both_options_are_an_error(option, disable):
    with pytest.raises(SlipwayError, match="Remove disable-selinux"):
        selinux.enabled(option, disable)


@pytest.mark.parametrize(("state", "mode"), [("1", "enforcing"), ("0", "permissive"), (None, "disabled")])
def test_the_mode_is_the_kernels(tmp_path, monkeypatch, state, mode):
    monkeypatch.setattr(selinux, "ENFORCE_FILE", str(tmp_path / "enforce"))
    if state:
        (tmp_path / "enforce").write_text(state)
    assert selinux.host_mode() == mode
