"""A node's share of network-policy. It reports its sandboxes, and loads the rules that the servers send."""

from __future__ import annotations

import contextlib
import select
import shlex
import sys
import threading
from collections.abc import Mapping
from typing import Any

from .._base import files, paths
from .._base.errors import SlipwayError, describe
from .._base.journal import say
from .._base.paths import Layout
from .._kube.api import Api
from .._kube.follower import Follower
from .._model.network_policy import NodeRules, Report
from .._policy import config_maps
from .._policy.config_maps import REPORT, RULES, Published
from . import policy_files, policy_table

# How soon the rules are back after someone has flushed them.
CHECK_SECONDS = 0.5
IDLE_SECONDS = 60
API_SECONDS = 1
LONGEST_PROBLEM = 300
PLUGIN = """\
#!/bin/sh
# Written by slipway-sync.
case $CNI_COMMAND in ADD | VERSION) exec {command} ;; esac
"""


def remove(layout: Layout) -> None:
    policy_table.remove()
    policy_files.reserve(())
    files.remove(layout.policy_rules)


class Enforcer:
    """Works in a thread of its own, as pods wait for it."""

    def __init__(self, api: Mapping[str, Any], node_name: str, layout: Layout, bridge: str) -> None:
        self._access, self._name, self._layout = api, node_name, layout
        self._api = Api(api["url"], api["ca_file"], api["cert_file"], api.get("key_file"), timeout=API_SECONDS)
        self._table = policy_table.Table(bridge)
        self._followers = {
            kind: Follower(
                api,
                f"{config_maps.PATH}?fieldSelector=metadata.name%3D{config_maps.name(kind, node_name)}",
                config_maps.either,
                self._wake,
            )
            for kind in (RULES, REPORT)
        }
        self._published, self._rules = Published(), NodeRules()
        self._failing = False
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def is_stale(self) -> bool:
        """It cannot load its rules, or has some and would not hear of newer ones."""
        return self._failing or bool(self._published.version and self._followers[RULES].problem)

    def plugin(self, cni_bin: str) -> dict[str, Any]:
        """Puts the CNI plugin in place, and returns its entry in the network's list."""
        command = shlex.join([sys.executable, "-I", "-S", paths.NODE_TOOL, "cni"])
        files.write(f"{cni_bin}/{paths.POLICY_PLUGIN}", PLUGIN.format(command=command), 0o755)
        return {"type": paths.POLICY_PLUGIN, "api": self._access, "rules_file": self._layout.policy_rules}

    def start(self) -> Enforcer:
        self._channel = policy_files.listen()
        self._thread.start()
        for follower in self._followers.values():
            follower.start(self._stop)
        return self

    def stop(self) -> None:
        self._stop.set()
        self._wake()
        self._thread.join()

    def _wake(self) -> None:
        policy_files.wake()

    def _run(self) -> None:
        said = ""
        with self._channel as channel, contextlib.closing(self._api):
            while not self._stop.is_set():
                problem = self.step()
                if problem and problem != said:
                    say(f"NetworkPolicy: {problem}")
                said, pause = problem, CHECK_SECONDS if self._published.version or problem else IDLE_SECONDS
                while select.select([channel], [], [], pause)[0]:
                    channel.recv(1)
                    pause = 0

    def _followed(self, kind: str) -> Any:
        return (self._followers[kind].objects or {}).get(config_maps.key(kind, self._name))

    def step(self) -> str:
        """Returns what went wrong."""
        problem = ""
        try:
            # A ConfigMap that is missing says nothing. The servers write an empty one when no policy is left.
            self._enforce(self._followed(RULES) or policy_files.stored(self._layout.policy_rules))
        except Exception as error:  # A thread that died would leave old rules standing, and nobody would know.
            problem = " ".join(describe(error).split())[:LONGEST_PROBLEM]
        self._failing = bool(problem)
        try:
            self._report(problem)
        except (SlipwayError, OSError) as error:
            return problem or describe(error)
        return problem

    def _enforce(self, published: Published) -> None:
        if published.packed_rules != self._published.packed_rules:
            self._rules, self._published = (
                published.rules,
                self._published._replace(packed_rules=published.packed_rules),
            )
        if self._table.keep(self._rules):
            say("NetworkPolicy: put back the rules, which something had removed")
        if published != self._published or not published.version:
            policy_files.store(self._layout.policy_rules, published)
        policy_files.reserve(published.admission.in_rules)
        self._published = published

    def _report(self, problem: str) -> None:
        sandboxes, active = policy_files.sandboxes(), bool(self._published.version or problem)
        report = Report(self._published.version, problem, sandboxes if active else [])
        # While the API is away, a write would only hold up the next look at the table.
        if self._followed(REPORT) not in (None, report) and not self._followers[REPORT].problem:
            path = f"{config_maps.PATH}/{config_maps.name(REPORT, self._name)}"
            self._api.patch(path, config_maps.report_patch(report))
