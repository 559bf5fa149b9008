import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.plugin_utils._reference import argument_specs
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


def test_a_link_inside_a_sentence_keeps_its_words():
    text = "Addresses of an [external etcd](../guides/external-etcd.md). See [air gap](../guides/air-gap.md)."
    assert (
        argument_specs._markup(text)
        == "Addresses of an external etcd (docs/guides/external-etcd.md). See docs/guides/air-gap.md."
    )
