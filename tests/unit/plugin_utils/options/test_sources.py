import pytest

CONFIG = "/etc/rancher/k3s/config.yaml"
REGISTRIES = "/etc/rancher/k3s/registries.yaml"
MIRROR = "mirrors:\n  docker.io:\n    endpoint: [https://{}.example]\n"


def test_each_source_wins_over_those_below(clean):
    ladder = [
        ("K3S_TOKEN on the controller", "environ", {"K3S_TOKEN": "t0"}),
        ("K3S_TOKEN in slipway_env", "slipway_env", {"K3S_TOKEN": "t1"}),
        ("K3S_TOKEN", "K3S_TOKEN", "t2"),
        (CONFIG, "files", {CONFIG: "token: t3"}),
        ("token", "token", "t4"),
        ("server_config_yaml", "server_config_yaml", "token: t5"),
        ("extra_server_args", "extra_server_args", "-t t6"),
        ("slipway_config", "slipway_config", {"cluster-secret": "t7"}),
        ("slipway_server_config", "slipway_server_config", "t: t8"),
        ("slipway_host_config", "slipway_host_config", {"token": "t9"}),
    ]
    given = {}
    for step, (origin, name, value) in enumerate(ladder):
        given[name] = value
        settings = clean(**given)
        assert (settings["token"], settings.origin("token")) == (f"t{step}", origin)


def test_plus_and_flags_append_and_a_plain_key_replaces(clean):
    given = {"server_config_yaml": "tls-san: a", "extra_server_args": "--tls-san b", "slipway_config": "tls-san+: c"}
    assert clean(**given)["tls-san"] == ("a", "b", "c")
    assert clean(**given, slipway_host_config={"tls-san+": "e", "tls-san": "d"})["tls-san"] == ("d", "e")
    assert not clean(**given, slipway_host_config={"tls-san": []}).is_set("tls-san")


def test_a_higher_source_corrects_a_refused_value(clean):
    clean(files={CONFIG: "flannel-backend: wireguard-native"}, slipway_config={"flannel-backend": "vxlan"})


def test_only_names_for_all_hosts_count_from_the_controller(clean):
    environ = {"K3S_NODE_NAME": "laptop", "K3S_URL": "https://a.example:6443", "K3S_TOKEN_FILE": "/t"}
    agent = clean("agent", environ=environ)
    assert (agent["node-name"], agent["server"], agent.wanted) == ("", "https://a.example:6443", ())
    assert clean("server", environ=environ)["server"] == ""


def test_options_of_the_other_role_are_skipped_where_shared_and_refused_where_not(clean, fault):
    shared = {"disable-kube-proxy": True, "disable-apiserver-lb": True}
    assert [key for key in shared if clean("agent", slipway_config=shared)[key]] == ["disable-apiserver-lb"]
    assert [key for key in shared if clean("server", slipway_config=shared)[key]] == ["disable-kube-proxy"]
    assert not clean("agent", slipway_server_config={"debug": True}, extra_server_args="--debug")["debug"]
    for name in ("slipway_agent_config", "slipway_host_config", "agent_config_yaml"):
        assert "Move it to slipway_server_config" in fault("agent", **{name: "tls-san: a"})
    assert "Move it to slipway_agent_config" in fault(extra_server_args="--disable-apiserver-lb")


def test_drop_ins_are_read_in_name_order(clean):
    drop_ins = {"20.YML": "node-label+: c=3", "10.yaml": "node-label+: b=2", "30.yaml.bak": "x", "40.yaml": {}}
    settings = clean(files={CONFIG: "node-label: a=1", f"{CONFIG}.d": drop_ins})
    assert settings["node-label"] == ("a=1", "b=2", "c=3")


def test_a_file_saved_on_windows_reads_the_same(clean):
    saved = "\ufeff---\r\n# mine\r\ntoken: 012345 # short\r\nnode-name: no\r\n---\r\n---\r\ndebug: yes\r\n"
    expected = clean(slipway_config={"token": "012345", "node-name": "no", "debug": True})
    assert clean(files={CONFIG: saved}) == expected


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("a: b\n\tc: d", "line 2"),
        ("- debug", "a mapping belongs"),
        (OSError("not UTF-8"), "not UTF-8"),
        ({}, "directory"),
    ],
)
def test_a_bad_file_is_named(fault, content, said):
    line = fault(files={CONFIG: content})
    assert line.startswith(CONFIG)
    assert said in line


def test_files_are_asked_for_until_all_are_read(clean):
    given = {"slipway_config": {"config": "/srv/k.yaml"}}
    files = {CONFIG: "debug: true"}
    assert clean(files=files, **given).wanted == ("/srv/k.yaml", "/srv/k.yaml.d")
    files |= {"/srv/k.yaml": None, "/srv/k.yaml.d": {"a.yaml": "token-file: /t\ntoken: loses\nflannel-conf: /f"}}
    assert clean(files=files, **given).wanted == ("/t", "/f")
    settings = clean(files=files | {"/t": "\ufeffs3cret\r\n", "/f": "\ufeff{}\r\n"}, **given)
    assert (settings.wanted, settings["debug"], settings["token"]) == ((), False, "s3cret")
    assert settings.file_text("flannel-conf") == "{}\n"
    assert "s3cret" in settings.secrets


@pytest.mark.parametrize(
    ("key", "content", "said"),
    [
        ("config", None, "does not exist"),
        ("private-registry", None, "does not exist"),
        ("token-file", None, "does not exist"),
        ("agent-token-file", "\n", "is empty"),
        ("flannel-conf", "{\n,}", "line 2"),
        ("flannel-cni-conf", "[]", "JSON object"),
    ],
)
def test_a_named_file_must_be_usable(fault, key, content, said):
    assert said in fault(slipway_config={key: "/x"}, files={"/x": content, "/x.d": None})


def test_an_options_file_cannot_name_another(fault):
    assert "cannot be set in an options file" in fault(files={CONFIG: "config: /other.yaml"})


def test_registries_come_from_the_highest_source(clean):
    given = {}
    for word, name, value in (
        ("file", "files", {REGISTRIES: MIRROR.format("file")}),
        ("theirs", "registries_config_yaml", MIRROR.format("theirs")),
        ("ours", "slipway_registries", {"mirrors": {"docker.io": {"endpoint": ["https://ours.example"]}}}),
    ):
        given[name] = value
        assert clean(**given).registries.mirrors["docker.io"][0].host == f"{word}.example"


@pytest.mark.parametrize("name", ["slipway_config", "extra_server_args", "slipway_registries", "token"])
def test_text_over_the_limit_is_refused(fault, name):
    assert "1 MiB" in fault(**{name: "é" * (2**19 + 1)})


def test_data_that_expands_past_the_limit_is_refused(fault):
    text = "a0: &a0 [xxxxxxxx]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    assert "1 MiB" in fault(slipway_config=text)
    data = ["x" * 1000]
    for _ in range(40):
        data = [data, data]
    assert "1 MiB" in fault(slipway_config={"tls-san": data})
