from pathlib import Path
from subprocess import CompletedProcess

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._base.outcome import Outcome
from ansible_collections.slipway.k8s.plugins.module_utils._host import firewall, kernel
from ansible_collections.slipway.k8s.plugins.module_utils._model.host_steps import Firewall


class StoredRules:
    """The stored rules of a ufw or a firewalld in which eth1 is in the zone `internal`."""

    def __init__(self):
        self.rules, self.policy = set(), ""

    def run(self, argv, check=True):
        line, output, status = " ".join(argv), "", 0
        rule = line.replace(" delete", "").replace("--remove-", "--add-").replace("--query-", "--add-")
        if line == "ufw show added":
            output = "".join(f"{each} comment 'mine'\n" for each in self.rules)
        elif "--reload" in argv:
            self.policy = Path(firewall.POLICY_FILE).read_text()
        elif "--list-rich-rules" in argv:
            output = self.policy
        elif "--get-" in line:
            output, status = "internal\n" if "eth1" in line else "public\n", 2 * ("eth0" in line)
        elif "--query-" in line:
            status = int(rule not in self.rules)
        elif argv[0] == "ufw" or "--permanent" in argv:
            (self.rules.add if rule == line else self.rules.discard)(rule)
        return CompletedProcess(argv, status, output, "")


@pytest.fixture
def stored(monkeypatch):
    found = StoredRules()
    monkeypatch.setattr(firewall, "run", found.run)
    return found


@pytest.fixture
def open_up(tmp_path):
    def call(kind, *extra, check_mode=False, host_routes=False):
        spec = Firewall(
            kind=kind,
            ports=["6443/tcp"],
            interfaces=["eth1"],
            extra_ports=extra,
            extra_interfaces=["eth0", "eth1"],
            sources=["fd00:42::/56"],
            pods=["fd00:42::/56"],
            host_routes=host_routes,
            opened_file=str(tmp_path / "opened.json"),
        )
        outcome = Outcome()
        firewall.open_up(spec, outcome, check_mode)
        return outcome.changes

    return call


@pytest.mark.parametrize("kind", ["ufw", "firewalld"])
def test_only_ports_that_were_opened_here_are_closed(stored, open_up, tmp_path, kind):
    open_up(kind, "22/tcp")
    (tmp_path / "opened.json").unlink()
    before = set(stored.rules)
    said = open_up(kind, "22/tcp", "80-89/udp", check_mode=True)
    assert (stored.rules, list(tmp_path.iterdir())) == (before, [])
    assert open_up(kind, "22/tcp", "80-89/udp") == said != []
    assert open_up(kind, "22/tcp", "80-89/udp") == []
    open_up(kind)
    assert stored.rules == before


def test_the_clusters_ports_stay_in_the_zone_of_its_card(stored, open_up):
    assert [change.removeprefix("firewall-cmd --zone=") for change in open_up("firewalld", "80/tcp")] == [
        "internal --add-port=6443/tcp",
        "trusted --add-source=fd00:42::/56",
        "internal --add-port=80/tcp",
        "public --add-port=80/tcp",
    ]


def test_host_routes_get_a_policy_even_if_a_run_died_before_the_reload(stored, open_up, tmp_path, monkeypatch):
    monkeypatch.setattr(firewall, "POLICY_FILE", str(tmp_path / "policy.xml"))
    open_up("firewalld", host_routes=True)
    assert '<rule family="ipv6"><destination address="fd00:42::/56"/><accept/>' in stored.policy
    assert open_up("firewalld", host_routes=True) == []
    stored.policy = ""
    assert open_up("firewalld", host_routes=True) == ["firewall-cmd --reload"]


def test_routers_are_accepted_before_forwarding_begins():
    outcome, name = Outcome(), "net.ipv6.conf.absent/7.accept_ra"
    kernel.apply({"net.ipv6.conf.absent.forwarding": "1", name: "2"}, outcome, check_mode=True)
    assert outcome.changes[0] == f"set {name}=2"
    assert kernel.setting_path(name) == "/proc/sys/net/ipv6/conf/absent.7/accept_ra"
