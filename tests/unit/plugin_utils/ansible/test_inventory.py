import pytest
from ansible.errors import AnsibleError
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import inventory


def task_vars(groups, selected=None, **variables):
    everyone = list(dict.fromkeys(host for hosts in groups.values() for host in hosts))
    return {
        "groups": {**groups, "all": everyone},
        "hostvars": dict.fromkeys(everyone, variables),
        "ansible_play_hosts_all": selected or everyone,
    }


def test_roles_cover_hosts_outside_the_limit_and_renamed_groups():
    given = task_vars({"masters": ["s1"], "agent": ["a1", "a2"], "web": ["w"]}, ["a2"], server_group="masters")
    assert inventory.roles(given) == {"s1": "server", "a1": "agent", "a2": "agent"}


@pytest.mark.parametrize(
    ("groups", "said"),
    [
        ({"servers": ["s1"]}, "`server` or `agent`"),
        ({"kube_control_plane": ["s1"]}, "kubespray"),
        ({"server": ["s1"], "agent": ["s1"]}, "s1: in both"),
    ],
)
def test_groups_that_cannot_be_used_are_named(groups, said):
    assert inventory.pattern(task_vars(groups))
    with pytest.raises(SlipwayError, match=said):
        inventory.roles(task_vars(groups))


def test_a_variable_that_cannot_be_had_is_a_problem_that_quotes_no_value():
    def template(value):
        if "{{" in str(value):
            raise AnsibleError(f"template error in {value}: 'vault_token' is undefined")
        return value

    loop = []
    loop.append(loop)
    source = {"token": "hunter2{{ vault_token }}", "slipway_config": loop, "k3s_version": "v1.33.1", "other": 1}
    found, problems = inventory.variables_of(source, template)
    assert found == {"k3s_version": "v1.33.1"}
    assert "'vault_token' is undefined" in problems["token"]
    assert "hunter2" not in problems["token"]
    assert "refers to itself" in problems["slipway_config"]
