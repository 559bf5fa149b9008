import json
import socket
from pathlib import Path

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base import urls
from ansible_collections.slipway.k8s.plugins.module_utils._base.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._services import balancer
from hypothesis import given
from hypothesis import strategies as st

A, B, C, V6 = "192.0.2.1:6443", "192.0.2.2:6443", "192.0.2.3:6443", "[2001:db8::1]:6443"


class Haproxy:
    """The admin socket's part of haproxy, started from a rendered configuration."""

    def __init__(self, config):
        servers = [line.split() for line in config.splitlines() if line.startswith("  server ")]
        self.slots = {words[1]: [words[2], "MAINT" if "disabled" in words else "UP"] for words in servers}
        self.disturbed = set()

    def ask(self, settings, *commands):
        if commands[0].startswith("show stat"):
            rows = [f"servers,{name},{status},{address}" for name, (address, status) in self.slots.items()]
            return "\n".join(["# pxname,svname,status,addr", *rows, ""])
        for words in map(str.split, commands):
            slot = self.slots[words[words.index("server") + 1].removeprefix("servers/")]
            if slot[1] == "UP":
                self.disturbed.add(slot[0])
            if "addr" in words:
                slot[0] = urls.join(words[4], words[6])
            slot[1] = {"maint": "MAINT", "ready": "DOWN 1/2"}.get(words[-1], slot[1])
        return "\n"


@pytest.fixture
def settings(tmp_path):
    return {
        "port": 6444,
        "own": None,
        **{k: str(tmp_path / k) for k in ("ca_file", "servers_file", "config_file", "socket")},
    }


@pytest.fixture
def start(settings, monkeypatch):
    def start(servers):
        haproxy = Haproxy(balancer.render(settings, servers))
        monkeypatch.setattr(balancer, "_ask", haproxy.ask)
        return haproxy

    return start


@given(st.ip_addresses(), st.integers(1, 65535))
def test_addresses_are_spelled_one_way(address, port):
    assert balancer.split(urls.join(str(address).upper(), port)) == (str(address), port)


@given(st.text("a1.:[]; \n#%", max_size=6), st.sampled_from(["{}:1", "[{}]:1", "a:1{}"]))
def test_no_server_can_carry_a_command(text, shape):
    try:
        host, _ = balancer.split(shape.format(text))
    except SlipwayError:
        return
    assert set(host) <= set("0123456789abcdef.:")


@pytest.mark.parametrize(("own", "expected"), [(B, [[B], [A, "backup"]]), (None, [[A], [B]])])
def test_a_server_prefers_itself_and_an_agent_spreads(settings, tmp_path, own, expected):
    (tmp_path / "settings").write_text(json.dumps({**settings, "own": own}))
    Path(settings["servers_file"]).write_text(json.dumps([A, B]))
    balancer.prepare(str(tmp_path / "settings"))
    lines = [line.split() for line in Path(settings["config_file"]).read_text().splitlines()]
    assert [words[2:] for words in lines if words[:1] == ["server"] and "disabled" not in words] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "lists no API server"), ("[", "not valid JSON"), ("7", "not a JSON list"), ("[7]", "form")],
)
def test_a_bad_list_is_explained(settings, tmp_path, text, message):
    (tmp_path / "settings").write_text(json.dumps(settings))
    Path(settings["servers_file"]).write_text(text)
    with pytest.raises(SlipwayError, match=message):
        balancer.prepare(str(tmp_path / "settings"))


def test_without_haproxy_the_list_is_only_stored_and_never_emptied(settings):
    assert [balancer.set_servers(settings, servers) for servers in ([B, A], [A, B], [])] == [True, False, False]
    assert balancer.stored_servers(settings) == [A, B]
    assert balancer.backends(settings) == {}


def test_servers_that_stay_are_not_disturbed(settings, start):
    settings["own"] = A
    haproxy = start([A, B, C])
    assert balancer.set_servers(settings, [C, V6])
    assert balancer.backends(settings) == {A: "UP", C: "UP", V6: "DOWN"}
    assert haproxy.disturbed == {B}
    assert not balancer.set_servers(settings, [C, V6])


def test_slots_are_reused_and_running_out_is_reported(settings, start, monkeypatch):
    monkeypatch.setattr(balancer, "SPARE_SLOTS", 1)
    start([A])
    balancer.set_servers(settings, [B, C])
    assert set(balancer.backends(settings)) == {B, C}
    with pytest.raises(SlipwayError, match="no slot left"):
        balancer.set_servers(settings, [A, B, C])
    assert balancer.stored_servers(settings) == [A, B, C]


def test_a_name_keeps_its_slot_while_dns_is_down(settings, start, monkeypatch):
    def unknown(*_):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [(0, 0, 0, "", ("192.0.2.1", 6443))])
    start(["api.example:6443"])
    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    balancer.set_servers(settings, ["api.example:6443", B])
    assert set(balancer.backends(settings)) == {A, B}
