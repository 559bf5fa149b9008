from ansible_collections.slipway.k8s.plugins.module_utils._base import process
from ansible_collections.slipway.k8s.plugins.module_utils._host import runtimes


def test_a_runtime_is_found_on_the_path_and_then_where_an_operator_installs_it(tmp_path, monkeypatch):
    for name in ("bin/crun", "toolkit/crun", "toolkit/nvidia-container-runtime"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch(mode=0o755)
    (tmp_path / "bin/containerd-shim-spin-v2").touch(mode=0o644)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(process, "SYSTEM_DIRECTORIES", ())
    monkeypatch.setattr(runtimes, "OPERATOR_DIRECTORIES", (str(tmp_path / "toolkit"),))
    assert runtimes.found() == {
        "crun": str(tmp_path / "bin/crun"),
        "nvidia": str(tmp_path / "toolkit/nvidia-container-runtime"),
    }
