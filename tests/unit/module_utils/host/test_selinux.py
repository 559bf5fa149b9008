import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host import selinux as selinux_module


@pytest.mark.parametrize(
    ("selinux", "disable", "expected"),
    [(None, None, False), (True, None, True), (False, None, False), (None, True, False), (None, False, True)],
)
def test_one_option_decides(selinux, disable, expected):
    assert selinux_module.enabled(selinux, disable) is expected


@pytest.mark.parametrize("selinux", [True, False])
@pytest.mark.parametrize("disable", [True, False])
def test_both_options_are_an_error(selinux, disable):
    with pytest.raises(SlipwayError, match="Remove disable-selinux"):
        selinux_module.enabled(selinux, disable)


@pytest.mark.parametrize(("state", "mode"), [("1", "enforcing"), ("0", "permissive"), (None, "disabled")])
def test_the_mode_is_the_kernels(tmp_path, monkeypatch, state, mode):
    monkeypatch.setattr(selinux_module, "ENFORCE_FILE", str(tmp_path / "enforce"))
    if state:
        (tmp_path / "enforce").write_text(state)
    assert selinux_module.host_mode() == mode
