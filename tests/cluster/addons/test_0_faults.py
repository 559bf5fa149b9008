"""What is wrong with addons is said together, before any host changes."""

import pytest
from cluster.harness import lab
from cluster.harness.addons import config_map

pytestmark = pytest.mark.before_converge

PASSWORD = "never-shown-4471"


def test_every_fault_is_reported_and_nothing_changes(scenario, tmp_path):
    (tmp_path / "broken.yaml").write_text(f"kind: Secret\nstringData:\n  password: {PASSWORD}\n\tother: x\n")
    (tmp_path / "page.j2").write_text(f"password: {PASSWORD}\nname: {{{{ nobody_set_this }}}}\n")
    with (tmp_path / "huge.yaml").open("wb") as huge:
        huge.truncate(64 * 1024 * 1024 + 1)
    url = lab.publish("addons/other.yaml", repr(config_map("other")).encode())
    addons = [
        "treafik",
        {"name": "broken", "src": str(tmp_path / "broken.yaml")},
        {"name": "page", "template": str(tmp_path / "page.j2")},
        {"name": "huge", "src": str(tmp_path / "huge.yaml")},
        {"name": "gone", "url": f"{lab.MIRROR}/files/addons/gone.yaml".replace("//", f"//user:{PASSWORD}@")},
        {"name": "other", "url": url, "checksum": f"sha256:{'0' * 64}"},
    ]
    variables = {"slipway_addons": addons, "extra_manifests": ["absent.yaml"], "slipway_config": {"node-ip": "x"}}
    run = scenario.site("-vvv", overlay={"all": variables}, ok=False)
    server = lab.hosts("server")[0]
    for words in (
        ("treafik", "Did you mean traefik?"),
        ("broken.yaml, line 4", "tab"),
        ("page.j2", "'nobody_set_this' is undefined"),
        ("huge.yaml", "64 MiB"),
        ("gone", "HTTP 404"),
        ("other", "checksum"),
        ("extra_manifests", "absent.yaml does not exist"),
        ("node-ip",),
    ):
        run.assert_fault(server, *words)
    assert PASSWORD not in run.output
    assert not run.changed
    assert not lab.exists(server, lab.DATA)
