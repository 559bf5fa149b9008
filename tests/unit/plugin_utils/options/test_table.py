from pathlib import Path

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.table import BY_SPELLING, OPTIONS
from ansible_collections.slipway.k8s.plugins.plugin_utils._reference import page

CANARY = "canary-0f3a9c1d7e"


def options(**wanted):
    chosen = [option for option in OPTIONS if all(getattr(option, key) == value for key, value in wanted.items())]
    return pytest.mark.parametrize("option", chosen, ids=lambda option: option.name)


def test_the_reference_page_is_current():
    written = (Path(__file__).parents[4] / "docs/reference/options.md").read_text()
    assert written == page.render(), "Run scripts/options-page."
    assert [option.name for option in OPTIONS if f"`{option.name}`" not in written] == []


def test_no_spelling_names_two_options():
    assert len(BY_SPELLING) == sum(1 + len(option.aliases) for option in OPTIONS)


def test_writing_out_every_default_changes_nothing(clean):
    defaults = {
        option.name: list(option.default) if option.is_list else option.default
        for option in OPTIONS
        if not option.deprecated
    }
    spelled, unset = clean(slipway_config=defaults), clean()
    assert [key for key in defaults if spelled[key] != unset[key]] == []


@options(status="refused")
def test_a_refusal_gives_reason_and_alternative(fault, option):
    value = {"bool": "true", "count": "9"}.get(option.type, "x")
    assert option.reason
    assert option.alternative
    said = f"{option.name} is not supported. {option.reason} {option.alternative}"
    assert fault(extra_server_args=f"--{option.name}={value}") == f"extra_server_args: {said}"


@options(status="holds")
def test_a_request_that_holds_is_silent_and_no_other_is(read, option):
    for value in {*option.holds, *{"bool": (True, False), "count": (443,), "text": ("x",)}[option.type]}:
        settings = read(slipway_config={option.name: value})
        assert bool(settings.faults or settings.warnings) == (value not in option.holds)


@options(secret=True)
@pytest.mark.parametrize("role", ["server", "agent"])
def test_a_secret_is_listed_and_never_shown(read, option, role):
    for given in (
        {"slipway_config": {option.name: CANARY}},
        {"slipway_server_config": {option.name: [CANARY, "other"]}},
        {"extra_agent_args": f"--{option.name} {CANARY}"},
        {"server_config_yaml": f"{option.name}: {CANARY}", "slipway_host_config": {option.name: "other"}},
    ):
        settings = read(role, **given)
        assert CANARY in settings.secrets
        assert CANARY not in repr(settings)


@pytest.mark.parametrize(
    "given",
    [
        {"token": f"K10{'a' * 64}::server:{CANARY}"},
        {"slipway_config": {"tokn": "x", "agent_token": CANARY}},
        {"slipway_config": {"server": f"https://node:{CANARY}@a.example"}},
        {"slipway_config": {"datastore-endpoint": f"mysql://k3s:{CANARY}@tcp(db:3306)/k3s"}},
        {"slipway_config": {"vpn-auth": f"name=tailscale,joinKey={CANARY}"}},
        {"slipway_config": {"etcd-s3-proxy": f"http://u:{CANARY}@proxy"}},
        {"slipway_env": {"HTTPS_PROXY": f"u:{CANARY.replace('-', '%2D')}@proxy:3128"}},
        {"extra_service_envs": [f"AWS_SECRET_ACCESS_KEY={CANARY}"]},
        {"extra_install_envs": {"K3S_TOKEN": CANARY}},
        {"slipway_mirror": f"https://{CANARY}@m.example"},
        {"slipway_backup_passphrase": CANARY},
        {"slipway_registries": {"configs": {"r.example": {"auth": {"username": "u", "password": CANARY}}}}},
        {"slipway_registries": {"confgs": {"r.example": {"auth": {"password": CANARY}}}}},
    ],
)
def test_a_secret_inside_a_value_is_listed_and_never_shown(read, given):
    settings = read(**given)
    assert CANARY in settings.secrets
    assert CANARY not in repr(settings)


@pytest.mark.parametrize(
    "given",
    [
        {"slipway_config": f"token:{CANARY}"},
        {"slipway_config": f"{{token:{CANARY}}}"},
        {"slipway_config": f'token: "{CANARY}'},
        {"slipway_config": {f"token={CANARY}": None}},
        {"extra_server_args": f"--token first {CANARY}"},
        {"extra_server_args": f"--token '{CANARY}"},
        {"extra_server_args": f"'--token {CANARY}'"},
        {"extra_service_envs": [f"K3S_TOKEN {CANARY}"]},
    ],
)
def test_a_mistyped_secret_is_not_quoted(fault, given):
    assert CANARY not in fault(**given)


def test_ordinary_values_are_not_taken_for_secrets(clean):
    config = {"pause-image": f"pause:3.10@sha256:{'a' * 64}", "kube-apiserver-arg": ["oidc-username-prefix=a:b@"]}
    assert clean(slipway_config=config, slipway_env={"NO_PROXY": "a:1"}).secrets == ()
