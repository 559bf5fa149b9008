"""Waits for an addon's workloads, and finds out why one is not ready."""

from __future__ import annotations

import contextlib
import itertools
import socket
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from .._base.errors import SlipwayError
from .._base.waiting import PermanentError, wait_for
from .._kube import nodes
from .._kube.rollouts import UNREACHABLE
from . import crashes
from .client import Client
from .objects import JOB, WORKLOADS, Item, Key, Object, dig

MOST_NAMED = 3
# Pods are listed only in every so many rounds of a wait, so a workload that starts at once costs no list.
ROUNDS_A_LIST = 6


def workloads(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.key.sort in WORKLOADS]


def on_host_network(item: Item) -> bool:
    return dig(item.body, "spec", "template", "spec", "hostNetwork") is True


def await_ready(client: Client, items: Sequence[Item]) -> None:
    pending = {item.key: item for item in items}
    last: dict[Key, tuple[Object, str]] = {}
    watch, rounds = crashes.Watch(), itertools.count(1)

    def causes() -> str:
        named = [
            f"{pending[key]} {state}: {_cause(client, live)}".rstrip(": ")
            for key, (live, state) in list(last.items())[:MOST_NAMED]
        ]
        return "\n".join(named + ([f"and {len(last) - MOST_NAMED} more"] if len(last) > MOST_NAMED else []))

    def problem() -> str:
        live = client.read({key: item.version for key, item in pending.items()})
        away = _nodes_away(client) if any(key.kind == "DaemonSet" for key in pending) else 0
        last.clear()
        for key, item in list(pending.items()):
            if key not in live:
                expired = key.sort == JOB and dig(item.body, "spec", "ttlSecondsAfterFinished") is not None
                state = "" if expired else "does not exist"
            elif key.sort == JOB and _condition(live[key], "Failed"):
                cause = _cause(client, live[key]) or _condition(live[key], "Failed")
                raise PermanentError(
                    f"{item} failed. Change the Job, or delete it, to have it run again. The cause: {cause}"
                )
            else:
                state = shortfall(key.kind, live[key], away)
            if state:
                last[key] = (live.get(key, {}), state)
            else:
                del pending[key]
        if last and next(rounds) % ROUNDS_A_LIST == 0:
            # DNS and the pod network are in kube-system.
            namespaces = sorted({"kube-system", *(item.key.namespace for item in items)})
            pods = [pod for name in namespaces for pod in client.items(f"/api/v1/namespaces/{name}/pods")]
            if watch.hopeless({key: found for key, (found, __) in last.items()}, pods):
                raise PermanentError(
                    f"its pods keep crashing. Correct the addon, or set `wait: false` if they need something that "
                    f"comes later. {causes()}"
                )
        return f"{len(pending)} not ready" if pending else ""

    try:
        wait_for("its workloads", problem, client.limit, pause=0.5)
    except PermanentError:
        raise
    except SlipwayError:
        if not last:
            raise
        raise SlipwayError(f"not ready after {client.limit:.0f} s. {causes()}") from None


def shortfall(kind: str, live: Mapping[str, Any], nodes_away: int = 0) -> str:
    """What a workload lacks, or nothing."""
    desired_state, status = live["spec"], live.get("status") or {}
    if kind == "Job":
        return "" if desired_state.get("suspend") or _condition(live, "Complete") else "has not completed"
    if status.get("observedGeneration", 0) < live["metadata"]["generation"]:
        return "has not been seen by its controller"
    rolling = dig(desired_state, "updateStrategy", "type") != "OnDelete" and not desired_state.get("paused")
    if kind == "DaemonSet":
        desired = status.get("desiredNumberScheduled", 0)
        wanted = max(desired - nodes_away, min(desired, 1))
        ready, updated = status.get("numberAvailable", 0), status.get("updatedNumberScheduled", 0)
    else:
        wanted = desired_state.get("replicas", 1)
        ready, updated = status.get("availableReplicas", 0), status.get("updatedReplicas", 0)
    if ready < wanted:
        return f"has {ready} of {wanted} pods ready"
    held_back = dig(desired_state, "updateStrategy", "rollingUpdate", "partition") or 0
    if rolling and updated < wanted - held_back:
        return f"has {updated} of {wanted} pods updated"
    if rolling and kind == "Deployment" and status.get("replicas", 0) > updated:
        return "still runs its old pods, as the new ones are not ready"
    return ""


def _condition(live: Mapping[str, Any], name: str) -> str:
    for found in dig(live, "status", "conditions") or ():
        if found["type"] == name and found["status"] == "True":
            return str(found.get("message") or name)
    return ""


def _nodes_away(client: Client) -> int:
    taints = [dig(node, "spec", "taints") or () for node in client.items("/api/v1/nodes")]
    return sum(any(taint["key"] == UNREACHABLE for taint in found) for found in taints)


def _cause(client: Client, live: Object) -> str:
    if not live:
        return ""
    selector = live["spec"].get("selector") or {}
    terms = [f"{name}={value}" for name, value in (selector.get("matchLabels") or {}).items()]
    for rule in selector.get("matchExpressions") or ():
        forms = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
        terms.append(forms[rule["operator"]].format(rule["key"], ",".join(rule.get("values") or ())))
    path = f"/api/v1/namespaces/{live['metadata']['namespace']}/pods?labelSelector={quote(','.join(terms))}"
    return pods_problem(client, client.items(path)) or _condition(live, "ReplicaFailure") or _warning(client, live)


def pods_problem(client: Client, pods: Sequence[Object]) -> str:
    """The reason of the first pod that has one. A pod that has failed goes first, and its log is shown."""
    for pod in sorted(pods, key=lambda pod: not crashes.failed_containers(pod)):
        reason = "" if pod["metadata"].get("deletionTimestamp") else pod_reason(pod)
        if reason:
            event = "" if "ErrImagePull" in reason else _warning(client, pod)
            text = f"pod {pod['metadata']['name']}: {reason}" + (f" ({event})" if event and event not in reason else "")
            return "\n".join(filter(None, (text, crashes.log_of(client, pod))))
    return ""


def pod_reason(pod: Mapping[str, Any]) -> str:
    status = pod.get("status") or {}
    if status.get("phase") == "Succeeded":
        return ""
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        waiting = dig(container, "state", "waiting") or {}
        ended = crashes.ending(container)
        words = [waiting.get("reason"), waiting.get("message")]
        if container in crashes.failed_containers(pod):
            words += [f"{container['name']} exited with status {ended.get('exitCode', 0)}", ended.get("reason")]
            words.append(ended.get("message", "")[-500:].strip())
        if any(words):
            return ": ".join(filter(None, words))
    failing = [found for found in status.get("conditions", ()) if found["status"] == "False"]
    cause = failing[0] if failing else status
    waits = "Pending" if status.get("phase") == "Pending" else ""
    return ": ".join(filter(None, (cause.get("reason"), cause.get("message")))) or waits


def _warning(client: Client, live: Object) -> str:
    """A failed probe, a missing volume and a refused pod show only in events."""
    metadata = live["metadata"]
    chosen = quote(f"involvedObject.uid={metadata['uid']},type=Warning")
    events = client.items(f"/api/v1/namespaces/{metadata['namespace']}/events?fieldSelector={chosen}")
    return str(max(events, key=lambda event: len(event.get("message", "")), default={}).get("message", ""))[:500]


def network_problem(client: Client) -> str:
    if not any(nodes.summary(node).ready for node in client.items("/api/v1/nodes")):
        return "a pod network"
    address = dig(client.get("/api/v1/namespaces/default/services/kubernetes"), "spec", "clusterIP")
    with contextlib.suppress(OSError), socket.create_connection((address, 443), timeout=1):
        return ""
    return "a Service proxy"
