"""network-policy: works out each node's rules, and tells a node when a new pod's address has reached all others."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .._kube.follower import Follower, key_of
from .._model import packaged
from .._model.access import Access
from .._model.network_policy import Admission, NodeRules, Report, Sandbox
from .._policy import config_maps, objects, permissions, pod_addresses, rules
from .._policy.config_maps import REPORT, RULES, Published
from .._policy.objects import Node
from .._policy.rollout import Owner, Rollout, Version
from .controller import RESYNC_SECONDS, Controller

# A ConfigMap that still differs this long after it was written has been changed by someone else.
ECHO_SECONDS = 2
WAITING_SECONDS = 0.5
Sandboxes = Mapping[str, Sequence[Sandbox]]


class Decided(NamedTuple):
    inputs: tuple[Any, ...]
    rules: Mapping[str, NodeRules]
    owners: Mapping[str, Owner]
    # The namespace of each pod that the API has, by node and UID.
    known: Mapping[tuple[str, str], str]


NOTHING = Decided((), {}, {}, {})


class Written(NamedTuple):
    rules: NodeRules
    content: Published
    when: float


class NetworkPolicyOff(Controller):
    """Takes away what NetworkPolicy's controller has made."""

    name = packaged.NETWORK_POLICY
    _done = False

    def reconcile(self) -> None:
        if not self._done and self.api.get(permissions.NAMESPACE_PATH):
            # The namespace goes last, as it is the sign that something is left.
            for path in reversed(permissions.of_cluster()):
                with self.writing():
                    self.api.delete(path)
        self._done = not self._problem


class NetworkPolicy(Controller):
    name = packaged.NETWORK_POLICY

    def __init__(
        self, access: Access, leading: Callable[[], bool], stop: threading.Event, settings: Mapping[str, Any]
    ) -> None:
        super().__init__(access, leading, stop)
        self._cluster = [objects.span(cidr) for cidr in settings["cluster-cidr"]]
        self._policies = self.follow(config_maps.POLICIES, objects.policy)
        self._nodes = self.follow("/api/v1/nodes", objects.node)
        self._maps = self.follow(config_maps.PATH, config_maps.either)
        # Followed only while the cluster has a policy.
        self._pods_and_namespaces: list[Follower] = []
        self._unneeded = threading.Event()
        self._decided, self._rollout = NOTHING, Rollout()
        self._sent: dict[str, Written] = {}
        self._set_up: dict[str, float] = {}
        self._judged: set[tuple[str, str]] = set()

    def reconcile(self) -> None:
        nodes: dict[str, Node] = self._nodes.objects or {}
        maps, policies = self._maps.objects or {}, self._policies.objects or {}
        self.pause = RESYNC_SECONDS
        self._give_access(nodes, maps)
        self._sent = {name: sent for name, sent in self._sent.items() if name in nodes}
        if not policies:
            self._stop_following()
            for node in nodes.values():
                self._send(node, NodeRules(), Published(), maps)
        elif not self._pods_and_namespaces:
            self._unneeded = threading.Event()
            self._pods_and_namespaces = [
                self.follow("/api/v1/pods", objects.pod).start(self._unneeded),
                self.follow("/api/v1/namespaces", objects.labels).start(self._unneeded),
            ]
        else:
            self._publish(nodes, maps, policies)

    def run(self) -> None:
        super().run()
        self._stop_following()

    def _stop_following(self) -> None:
        self._unneeded.set()
        while self._pods_and_namespaces:
            self._followers.remove(self._pods_and_namespaces.pop())
        self._decided, self._rollout = NOTHING, Rollout()

    def _give_access(self, nodes: Mapping[str, Node], maps: Mapping[str, Any]) -> None:
        """The report comes last, so a node that has one has the rest."""
        now = time.monotonic()
        self._set_up = {uid: when for uid, when in self._set_up.items() if now - when < ECHO_SECONDS}
        lacking = [node for node in nodes.values() if config_maps.key(REPORT, node.name) not in maps]
        self.pause = ECHO_SECONDS if lacking else self.pause
        due = [node for node in lacking if node.uid not in self._set_up]
        for path, item in permissions.of_cluster().items() if due else ():
            with self.writing():
                self.api.apply(path, item)
        for node in due:
            with self.writing():
                for path, item in permissions.of_node(node).items():
                    self.api.apply(path, item)
                self._apply(REPORT, node, {})
            self._set_up[node.uid] = now

    def _apply(self, kind: str, node: Node, content: Mapping[str, Any]) -> None:
        name = config_maps.name(kind, node.name)
        metadata = {"name": name, "ownerReferences": permissions.owned_by(node)}
        self.api.apply(
            f"{config_maps.PATH}/{name}", {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, **content}
        )

    def _decide(self, nodes: Mapping[str, Node], policies: Mapping[str, Any], sandboxes: Sandboxes) -> Decided:
        pods, namespaces = (follower.objects or {} for follower in self._pods_and_namespaces)
        inputs = (nodes, policies, sandboxes, pods, namespaces)
        # Most rounds come from a node's confirmation, and a Follower replaces only what has changed.
        if inputs != self._decided.inputs:
            ranges = pod_addresses.trusted_ranges(nodes.values(), self._cluster)
            known, unknown = pod_addresses.assign(pods.values(), sandboxes, ranges)
            self._decided = Decided(
                inputs=inputs,
                rules=rules.by_node(policies.values(), known, namespaces, unknown),
                owners={address: Owner(pod.node, pod.uid) for pod in (*known, *unknown) for address in pod.addresses},
                known={(pod.node, pod.uid): pod.namespace for pod in known},
            )
        return self._decided

    def _publish(self, nodes: Mapping[str, Node], maps: Mapping[str, Any], policies: Mapping[str, Any]) -> None:
        reports: dict[str, Report] = {name: maps.get(config_maps.key(REPORT, name), Report()) for name in nodes}
        sandboxes = {name: report.sandboxes for name, report in reports.items()}
        decided = self._decide(nodes, policies, sandboxes)
        ready = self._in_order(sandboxes, decided, policies)
        now, contents = time.monotonic(), {}
        self._rollout.keep_only(nodes)
        for name in nodes:
            own = decided.rules.get(name, NodeRules())
            contents[name] = own, self._versioned(name, own, maps)
            self._rollout.wanted(name, Version(contents[name][1].version, now, own, decided.owners))
            self._rollout.confirmed(name, reports[name].applied)
        in_rules = self._rollout.in_rules(now)
        admitted = self._rollout.admitted(ready, in_rules, now)
        self.pause = WAITING_SECONDS if self._rollout.waits else self.pause
        namespaces = sorted({policy.namespace for policy in policies.values()})
        for name, (own, content) in contents.items():
            admission = Admission(namespaces, in_rules.get(name, {}), admitted[name])
            text = json.dumps(vars(admission), sort_keys=True)
            self._send(nodes[name], own, content._replace(admission_text=text), maps)

    def _in_order(self, sandboxes: Sandboxes, decided: Decided, policies: Mapping[str, Any]) -> Sandboxes:
        """Those for which the rules are right: their pod is known, and so is every policy that is older than they."""
        current: dict[str, bool] = {}

        def is_current(namespace: str) -> bool:
            if namespace not in current:
                listed = self.api.items(config_maps.policies_of(namespace))
                current[namespace] = all(policies.get(key_of(item)) == objects.policy(item) for item in listed)
            return current[namespace]

        found = {
            node: [
                each
                for each in listed
                if (namespace := decided.known.get((node, each.uid)))
                if all(decided.owners.get(address) == (node, each.uid) for address in each.addresses)
                if (node, each.id) in self._judged or is_current(namespace)
            ]
            for node, listed in sandboxes.items()
        }
        self._judged = {(node, each.id) for node, listed in found.items() for each in listed}
        return found

    def _versioned(self, node: str, own: NodeRules, maps: Mapping[str, Any]) -> Published:
        """Rules that have not changed keep their version, also when another server has written them."""
        sent = self._sent.get(node)
        if sent and sent.content.version and (sent.rules is own or sent.rules == own):
            return sent.content
        packed, found = config_maps.pack(own), maps.get(config_maps.key(RULES, node), Published())
        return found if not sent and found.packed_rules == packed else Published(f"{time.time_ns():x}", packed)

    def _send(self, node: Node, own: NodeRules, content: Published, maps: Mapping[str, Any]) -> None:
        sent, now = self._sent.get(node.name), time.monotonic()
        in_place = maps.get(config_maps.key(RULES, node.name)) == content
        if sent and sent.content == content and (in_place or now - sent.when < ECHO_SECONDS):
            self.pause = self.pause if in_place else min(self.pause, ECHO_SECONDS)
            return
        self._sent[node.name] = Written(own, content, now)
        if sent or not in_place:
            self.pause = min(self.pause, ECHO_SECONDS)
            with self.writing():
                self._apply(RULES, node, config_maps.content_of(content))
