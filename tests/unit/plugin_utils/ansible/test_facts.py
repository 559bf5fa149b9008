import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import facts
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("value", "used"),
    [
        ("--node-ip={{ ansible_default_ipv4.address }}", True),
        ("{{ ansible_facts['hostname'] }}", True),
        ("{{ ansible_hostname | default('x') }}", True),
        ("{% if ansible_os_family == 'Debian' %}a{% endif %}", True),
        ("{{ vars['ansible_' + card].ipv4.address }}", True),
        ({"node-label": ["a={{ {'b': {'c': 1}}[ansible_architecture] }}"]}, True),
        ({"{{ ansible_hostname }}": 1}, True),
        ("{{ through }}", True),
        ("{{ hostvars[groups.server[0]].only_there }}", True),
        ("{{ hostvars[groups['server'][0]]['ansible_host'] | default(groups['server'][0]) }}", False),
        ("{{ ansible_user }} {{ ansible_ssh_host }} {{ ansible_play_hosts }} {{ ansible_check_mode }}", False),
        ("{{ ansible_site }}", False),
        ("--node-label=ansible_hostname={{ 1 }} ansible_hostname", False),
        ("{{ circle }}", False),
    ],
)
def test_facts_are_gathered_for_templates_that_can_reach_one(value, used):
    shared = {"ansible_facts": {}, "ansible_site": "a", "unread": "{{ ansible_kernel }}", "circle": "{{ circle }}"}
    own = {**shared, "read": value, "through": "{{ further }}", "further": ["{{ ansible_hostname }}"]}
    assert facts.used(["read"], [own, {**shared, "only_there": "{{ ansible_eth1.ipv4.address }}"}]) == used


@given(st.text(), st.text())
def test_no_text_around_a_template_hides_its_fact(before, after):
    assert facts.used(["read"], [{"read": f"{before} {{{{ ansible_hostname }}}} {after}"}])
