"""The lab hosts that the benchmark has made."""

from __future__ import annotations

from collections.abc import Sequence

from lab import ssh
from lab.layout import CHECKOUT, KUBECONFIG, Host
from lab.system import run

LAB = CHECKOUT / "lab/lab"


class Hosts:
    def __init__(self, servers: Sequence[str], agents: Sequence[str]) -> None:
        self.servers = list(servers)
        *self.agents, self.newcomer = agents
        # An earlier run may have left some.
        self.present = [name for name in (*servers, *agents) if Host(name).directory.exists()]

    @property
    def standard(self) -> list[str]:
        return [*self.servers, *self.agents]

    def numbering(self, count: int) -> list[str]:
        """The servers, and agents from a1 up."""
        return [*self.servers, *(f"a{number + 1}" for number in range(count - len(self.servers)))]

    def fresh(self, names: Sequence[str]) -> None:
        """These blank hosts, and no others."""
        if self.present:
            run(LAB, "remove", *self.present)
        self.present = []
        KUBECONFIG.unlink(missing_ok=True)
        self.add(names)

    def add(self, names: Sequence[str]) -> None:
        self.present += names
        run(LAB, "add", *names)
        # What came before must not be written out during the next measure.
        run("sync", "--file-system", Host(names[0]).directory)


def on(name: str, command: str) -> str:
    return run(*ssh.command(Host(name), command))
