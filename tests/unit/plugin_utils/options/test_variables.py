import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import k3s_ansible, variables

SAMPLE = {
    "k3s_version": "v1.31.12+k3s1",
    "token": "changeme!",
    "api_endpoint": "192.0.2.1",
    "api_port": 6443,
    "extra_server_args": "",
    "extra_agent_args": "",
    "extra_manifests": [],
    "extra_install_envs": {},
    "k3s_server_location": "/var/lib/rancher/k3s",
    "systemd_dir": "/etc/systemd/system/",
    "use_external_database": "false",
}


def test_a_k3s_ansible_inventory_gets_its_own_defaults(clean):
    settings = clean(**SAMPLE)
    assert settings.from_k3s_ansible
    assert settings["data-dir"] == "/var/lib/slipway"
    assert settings.variables == variables.Variables(
        version="1.31.12",
        api_endpoint="192.0.2.1",
        api_endpoint_port=6443,
        merge_kubeconfig=True,
        context="k3s-ansible",
        user_kubectl=True,
        manage_firewall=True,
    )
    (warning,) = settings.warnings
    assert "weak" in warning


def test_all_of_its_variables_are_read():
    assert len(set(k3s_ansible.NAMES) & set(variables.NAMES)) == 22


def test_a_token_alone_turns_on_none_of_its_defaults(clean):
    settings = clean(token="changeme!")
    assert not settings.from_k3s_ansible
    assert settings.variables == clean().variables


@pytest.mark.parametrize(
    ("given", "field", "value"),
    [
        ({"slipway_version": "1.34.3"}, "version", "1.34.3"),
        ({"slipway_versions": {"helm": "v4.1.0"}}, "versions", {"helm": "4.1.0"}),
        ({"slipway_versions": {"etcd": "v3.5.21", "helm": ""}}, "versions", {"etcd": "3.5.21"}),
        ({"api_endpoint": "2001:db8::10"}, "api_endpoint", "2001:db8::10"),
        ({"api_endpoint": "[2001:db8::10]"}, "api_endpoint", "2001:db8::10"),
        ({"slipway_api_endpoint": "https://[2001:db8::10]:443"}, "api_endpoint_port", 443),
        ({"kubeconfig": "./out/lab.yaml"}, "kubeconfig", "./out/lab.yaml"),
        ({"kubeconfig": "./out/lab.yaml"}, "merge_kubeconfig", False),
        ({"slipway_kubeconfig": "/k"}, "merge_kubeconfig", False),
        ({"kubeconfig": "~/.kube/config.new"}, "merge_kubeconfig", True),
        ({"cluster_context": "prod"}, "context", "prod"),
        ({"manage_firewall": "no"}, "manage_firewall", False),
        ({"slipway_remove": "a1, a2,a1"}, "remove", ("a1", "a2")),
        ({"slipway_serial": 2}, "serial", "2"),
        ({"slipway_drain_timeout": "60s"}, "drain_timeout", 60),
        ({"slipway_mirror": "http://m.example:8080/k8s/"}, "mirror", "http://m.example:8080/k8s"),
        (
            {"extra_service_envs": ["A=1", 'B="x=y z"', "K3S_DEBUG=true"], "slipway_env": {"A": "2"}},
            "env",
            {"A": "2", "B": "x=y z"},
        ),
    ],
)
def test_variable_is_read(clean, given, field, value):
    assert getattr(clean(**SAMPLE | given).variables, field) == value


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("slipway_version", 1.3, "in full"),
        ("k3s_version", "v1.31", "in full"),
        ("slipway_addon_runner", "helm", "direct or job"),
        ("slipway_versions", {"ectd": "3.5.1"}, "Did you mean etcd?"),
        ("api_endpoint", "a_b", "DNS name"),
        ("slipway_env", {"A B": "c"}, "environment variable"),
        ("slipway_env", {"A": "b\nc"}, "line break"),
        ("extra_service_envs", ["K3S_TOKN=a"], "Did you mean K3S_TOKEN?"),
        ("slipway_serial", "0%", "batch size"),
        ("slipway_join_phase", "first", "mark-control-plane"),
        ("slipway_cluster_name", "../x", "cluster name"),
        ("slipway_verison", "1.34.3", "Did you mean slipway_version?"),
        ("k3s_server_location", "/var", "system directory"),
        ("extra_server_args", "--etcd-snapshot-schedule-cron '15 */6 * * *", "never closed"),
        ("extra_server_args", "--debug true", "after the flag 'debug'"),
        ("extra_server_args", "--node-name --debug", "--node-name has no value"),
        ("extra_server_args", "--node-nam a", "Did you mean node-name?"),
    ],
)
def test_bad_variable_is_named(fault, name, value, said):
    line = fault(**{name: value})
    assert line.startswith(f"{name}: ")
    assert said in line


@pytest.mark.parametrize(("name", "row"), k3s_ansible.IGNORED.items())
def test_a_variable_with_no_effect_warns_unless_it_is_empty_or_at_its_default(clean, name, row):
    accepted, reason, alternative = row
    for value in (accepted, "", []):
        assert not clean(**{name: value}).warnings
    [warning] = clean(**{name: "yes"}).warnings
    assert warning.endswith(f"{reason} {alternative}")


@pytest.mark.parametrize("value", [{"INSTALL_K3S_EXEC": "--disable=traefik"}, ["K3S_NODE_NAME=a"]])
def test_options_for_the_install_script_are_not_dropped(fault, value):
    assert "would be lost" in fault(extra_install_envs=value)


def test_a_variable_named_after_an_option_is_pointed_to_it(clean):
    (warning,) = clean(slipway_cluster_cidr="10.0.0.0/16", ansible_user="deploy").warnings
    assert "`cluster-cidr`, in slipway_config" in warning


@pytest.mark.parametrize("between", [" ", "\n", " \\\n  ", " \\\r\n", " \\ "])
def test_flags_may_span_lines(clean, between):
    settings = clean(extra_server_args=f"--etcd-snapshot-schedule-cron '15 */6 * * *'{between}--kubelet-arg --v=2")
    assert (settings["etcd-snapshot-schedule-cron"], settings["kubelet-arg"]) == ("15 */6 * * *", ("--v=2",))


def test_groups():
    assert k3s_ansible.group_names({"server_group": "east"}) == ("east", "agent")
    assert k3s_ansible.foreign_inventory_hint(["all", "server", "etcd"]) == ""
    assert "`server` and `agent`" in k3s_ansible.foreign_inventory_hint(["all", "kube_control_plane"])
