"""Tells when more waiting will not end a crash loop, and reads the log of a container that failed."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence

from .._base.errors import SlipwayError
from .._kube.draining import pod_path, selects
from .._model.packaged import LABEL, METRICS_SERVER
from .client import Client
from .objects import JOB, Key, Object, dig

# The kubelet's first restart comes at once and is not counted. With its back-off, two more take at least 30 s.
RESTARTS = 2
LOG_LINES = 10
LONGEST_LINE = 300


def failed_containers(pod: Mapping[str, object]) -> list[Object]:
    """The statuses of those that are not ready, and that ended with an error or should not have ended at all."""
    first, main = (dig(pod, "status", name) or () for name in ("initContainerStatuses", "containerStatuses"))
    lasting = main if dig(pod, "spec", "restartPolicy") == "Always" else ()
    ended = [status for status in (*first, *main) if ending(status) and not status.get("ready")]
    return [status for status in ended if ending(status).get("exitCode") or status in lasting]


def ending(status: Mapping[str, object]) -> Object:
    return dig(status, "state", "terminated") or dig(status, "lastState", "terminated") or {}


def _restarts(pod: Object) -> int:
    return max(1, *(status.get("restartCount", 0) for status in failed_containers(pod)))


def _starting(pod: Object) -> bool:
    conditions = dig(pod, "status", "conditions") or ()
    ready = any(found["type"] == "Ready" and found["status"] == "True" for found in conditions)
    return dig(pod, "status", "phase") not in ("Succeeded", "Failed") and not ready and not failed_containers(pod)


class Watch:
    """Many programs crash until their database is up, so restarts count only while no other pod is starting."""

    def __init__(self) -> None:
        self._workloads: set[Key] = set()
        self._first_seen: dict[str, int] = {}

    def hopeless(self, unready: Mapping[Key, Object], pods: Sequence[Object]) -> bool:
        """Whether each of these workloads keeps crashing. `pods` are theirs, and those that they may depend on."""
        # metrics-server may wait for its image for ever, and nothing crashes for want of it.
        pods = [pod for pod in pods if dig(pod, "metadata", "labels", LABEL) != METRICS_SERVER]
        pods = [pod for pod in pods if not pod["metadata"].get("deletionTimestamp")]
        if set(unready) != self._workloads or any(map(_starting, pods)):
            self._workloads, self._first_seen = set(unready), {}
        looping = [
            pod
            for pod in filter(failed_containers, pods)
            if _restarts(pod) - self._first_seen.setdefault(pod["metadata"]["uid"], _restarts(pod)) >= RESTARTS
        ]

        def loops(key: Key, live: Object) -> bool:
            labels = [
                pod["metadata"].get("labels") or {} for pod in looping if pod["metadata"]["namespace"] == key.namespace
            ]
            # A Job has a limit of its own on restarts.
            return key.sort != JOB and any(selects(dig(live, "spec", "selector"), found) for found in labels)

        return bool(unready) and all(loops(key, live) for key, live in unready.items())


def log_of(client: Client, pod: Object) -> str:
    """The end of the log of the pod's first failed container, under a heading. Empty if there is none to be had."""
    for status in failed_containers(pod)[:1]:
        previous = "true" if dig(status, "state", "running") is not None else "false"
        query = f"container={status['name']}&previous={previous}&tailLines={LOG_LINES}"
        with contextlib.suppress(SlipwayError):
            lines = client.api.text(f"{pod_path(pod)}/log?{query}").strip().splitlines()
            if lines:
                shown = [f"  {''.join(filter(str.isprintable, line.expandtabs()))[:LONGEST_LINE]}" for line in lines]
                return "\n".join([f"The log of {status['name']} ends with:", *shown])
    return ""
