import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import argument_specs
from unit.docs import pages


@pytest.mark.parametrize("role", sorted(pages.roles()))
def test_the_spec_is_current_and_adds_no_task(role):
    directory = pages.ROOT / "roles" / role
    written = (directory / "meta/argument_specs.yml").read_text()
    assert written == argument_specs.render(role, (directory / "meta/main.yml").read_text()), (
        "Run scripts/options-page."
    )
    # Ansible validates an entry point whenever the tasks of that name run.
    assert not yaml.safe_load(written)["argument_specs"].keys() & {path.stem for path in directory.glob("tasks/*")}
