"""etcd, through etcdctl."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._base.errors import SlipwayError
from .._base.paths import Layout
from .._base.process import run
from .._model.access import Access, Datastore
from .._model.cluster import Member

HEALTH_KEY = "/slipway/health"


@dataclass(frozen=True)
class Etcd:
    etcdctl: str
    layout: Layout
    endpoints: tuple[str, ...]
    # Set for an external etcd, which has TLS files of its own.
    datastore: Datastore = field(default_factory=Datastore)

    @classmethod
    def of(cls, access: Access) -> Etcd:
        endpoints = tuple(access.etcd_endpoints)
        return cls(access.etcdctl, access.layout, endpoints, access.datastore)

    def at(self, *endpoints: str) -> Etcd:
        return replace(self, endpoints=endpoints)

    def beside(self, program: str) -> str:
        return os.path.join(os.path.dirname(self.etcdctl), program)

    def _tls_flags(self) -> list[str]:
        files = (
            self.datastore.tls_files
            if self.datastore
            else {
                "cafile": self.layout.key("etcd-ca.crt"),
                "certfile": self.layout.leaf("etcd-client.crt"),
                "keyfile": self.layout.leaf("etcd-client.key"),
            }
        )
        flags = {"cacert": files["cafile"], "cert": files["certfile"], "key": files["keyfile"]}
        return [f"--{flag}={path}" for flag, path in flags.items() if path]

    def call(self, *words: str, stdin: str | None = None, limit: int = 5) -> str:
        argv = [
            self.etcdctl,
            f"--endpoints={','.join(self.endpoints)}",
            *self._tls_flags(),
            "--dial-timeout=2s",
            f"--command-timeout={limit}s",
            *words,
        ]
        # A proxy set for the whole host, in /etc/environment, would otherwise get these calls.
        done = run(argv, input=stdin, env={"NO_PROXY": "*", "no_proxy": "*"}, check=False, timeout=limit + 10)
        if done.returncode:
            last = (done.stderr.strip().splitlines() or ["no message"])[-1]
            raise SlipwayError(f"etcdctl {' '.join(words[:2])} failed: {last.replace('Error: ', '')}")
        return done.stdout

    def ask(self, *words: str, stdin: str | None = None) -> Any:
        return json.loads(self.call(*words, "--write-out=json", stdin=stdin))

    def members(self) -> list[Member]:
        return parse_members(self.ask("member", "list")["members"])

    def add_learner(self, name: str, peer_url: str) -> tuple[str, list[Member]]:
        answer = self.ask("member", "add", f"--peer-urls={peer_url}", "--learner", name)
        return f"{answer['member']['ID']:x}", parse_members(answer["members"])

    def try_write(self) -> None:
        """Raises unless etcd stores a value. Nothing of it stays."""
        self.call("put", HEALTH_KEY, "ok")
        self.call("del", HEALTH_KEY)

    def alarms(self) -> list[str]:
        return sorted(set(re.findall(r"alarm:(\w+)", self.call("alarm", "list"))))

    def healthy(self, member: Member) -> bool:
        """Whether this voter can serve a read that the quorum agrees with.

        `endpoint health` asks the same, and also fails under the alarm NOSPACE, which leaves the quorum whole.
        """
        return self._succeeds(member, "get", HEALTH_KEY)

    def answers(self, member: Member) -> bool:
        return self._succeeds(member, "endpoint", "status")

    def _succeeds(self, member: Member, *question: str) -> bool:
        if not member.client_url:
            return False
        try:
            self.at(member.client_url).call(*question, limit=3)
        except SlipwayError:
            return False
        return True


def parse_members(listed: Sequence[Mapping[str, Any]]) -> list[Member]:
    """etcdctl gives an ID as a number, and the HTTP gateway as decimal text."""
    return [
        Member(
            id=f"{int(entry['ID']):x}",
            name=entry.get("name", ""),
            peer_url=entry["peerURLs"][0],
            client_url=(entry.get("clientURLs") or [""])[0],
            learner=entry.get("isLearner", False),
        )
        for entry in listed
    ]
