import shlex

import yaml
from ansible_collections.slipway.k8s.plugins.plugin_utils._options import flags, names, variables
from ansible_collections.slipway.k8s.plugins.plugin_utils._options.table import BY_SPELLING, OPTIONS
from hypothesis import given
from hypothesis import strategies as st

WORDS = st.sampled_from(["no", "null", "012345", "1e3", "0x1f", "on", "a-b"])
AWKWARD = st.text("ab01 '\"\\$%*<>,:=#{}é", max_size=12)
ADDRESSES = st.integers(1, 254).map("192.0.2.{}".format)
VALUES = {
    "bool": st.booleans(),
    "count": st.integers(0, 99),
    "port": st.integers(20000, 20100),
    "mode": st.sampled_from(["0644", "600"]),
    "token": WORDS | AWKWARD,
    "path": AWKWARD.map("/srv/{}".format),
    "socket": WORDS.map("/run/{}.sock".format),
    "cron": st.just("15 */6 * * *"),
    "url": ADDRESSES.map("https://{}:6443".format),
    "node-name": WORDS,
    "word": WORDS,
    "address": ADDRESSES,
    "host": ADDRESSES | st.just("[2001:db8::1]"),
    "label": st.builds("{}={}".format, WORDS, WORDS),
    "taint": WORDS.map("{}:NoSchedule".format),
    "argument": AWKWARD.map("name={}".format),
}
USABLE = [
    option
    for option in OPTIONS
    if option.status == "effect" and option.item_type in VALUES and option.applies_to("server")
    if option.name not in ("disable-selinux", "etcd-arg", "lb-server-port", "node-ip", "cluster-dns", "etcd-s3")
    if not option.name.startswith("datastore-")
]
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=20)
    | AWKWARD
    | st.one_of(VALUES.values()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=4,
)


@st.composite
def configs(draw):
    config = {}
    for option in draw(st.lists(st.sampled_from(USABLE), max_size=8, unique=True)):
        value = VALUES[option.item_type]
        spelling = draw(st.sampled_from((option.name, *option.aliases)))
        config[spelling] = draw(st.lists(value, max_size=3) if option.is_list else value)
    return config


@given(config=configs(), joined=st.booleans())
def test_mapping_text_and_flags_give_the_same_settings(clean, config, joined):
    words = []
    for key, value in config.items():
        for item in value if isinstance(value, list) else [value]:
            words += [f"--{key}={item}"] if joined or isinstance(item, bool) else [f"--{key}", str(item)]
    expected = clean(slipway_config=config)
    assert clean(slipway_config=yaml.safe_dump(config)) == expected
    assert clean(extra_server_args=shlex.join(words)) == expected
    assert clean(slipway_config=config, slipway_host_config={"v": 100}) != expected


@given(st.text("ab '\"\\\t=*", max_size=20))
def test_words_are_split_as_by_the_standard_library(text):
    def outcome(split):
        try:
            return split(text)
        except (ValueError, flags.Invalid):
            return None

    assert outcome(flags.split_words) == outcome(shlex.split)


@given(st.text(max_size=80))
def test_the_suggested_node_name_is_valid(text):
    spelling = names.valid_spelling(text)
    assert names.node_name(spelling) == spelling


@given(
    config=st.dictionaries(st.sampled_from(list(BY_SPELLING)), JSON, max_size=8),
    others=st.dictionaries(st.sampled_from(variables.NAMES), JSON, max_size=8),
    role=st.sampled_from(["server", "agent"]),
)
def test_any_input_gives_settings_of_the_right_types(read, config, others, role):
    settings = read(role, **{**others, "slipway_config": config})
    assert [option.name for option in OPTIONS if type(settings[option.name]) is not type(option.default)] == []
    assert all(fault.variable and fault.problem for fault in settings.faults)
