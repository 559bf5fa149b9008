"""Applies the packaged components' objects, unless the cluster has something else for the same job."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.errors import SlipwayError
from .._base.waiting import PermanentError, wait_for
from .._kube.objects import path_of
from .._kube.rivals import LOCAL_PATH_PROVISIONER
from .._model.packaged import (
    DEFAULT_CLASS,
    DEFAULT_INGRESS_CLASS,
    LABEL,
    LOCAL_STORAGE,
    METRICS_API,
    METRICS_SERVER,
    SERVICELB,
    TRAEFIK,
)
from . import converge, packaged_state, readiness
from .context import Context
from .objects import Object, dig
from .packaged_state import State, addon_name

OWNER = "packaged"
STORAGE_CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
INGRESS_CLASSES = "/apis/networking.k8s.io/v1/ingressclasses"
ADDRESS_SECONDS = 10
Objects = Sequence[Mapping[str, Any]]


def before(context: Context) -> None:
    """The user's addons may bring objects of the same names as ours, and may have claims that need the class."""
    spec = context.spec.packaged
    new = [name for name in spec.objects if name == LOCAL_STORAGE and not _installed(context, name)]
    _converge(context, new, spec.absent)


def after(context: Context) -> None:
    """What displaces a component may have come with the user's addons."""
    applied = _converge(context, list(context.spec.packaged.objects), ())
    due = [name for name in applied if name != LOCAL_STORAGE and not context.store.records[addon_name(name)].settled]
    if context.check_mode or not (due and context.spec.packaged.wait):
        return
    if not (context.spec.network_pending and readiness.network_problem(context.client)):
        for name in due:
            with context.working_on(name):
                _await(context, name)
                context.save(replace(context.store.records[addon_name(name)], settled=True))


def _installed(context: Context, name: str) -> bool:
    return addon_name(name) in context.store.records


def _converge(context: Context, names: Sequence[str], absent: Collection[str]) -> list[str]:
    """Returns those of `names` that nothing displaces."""
    spec, wanted = context.spec.packaged, {}
    for name in names:
        rival = _rival(context, name, spec.objects[name])
        if not rival:
            wanted[name] = (
                _yielding_default(context, spec.objects[name]) if name == LOCAL_STORAGE else spec.objects[name]
            )
        elif _installed(context, name) or name in spec.chosen:
            verb = "is removed" if _installed(context, name) else "is not installed"
            context.outcome.notices.append(f"The packaged {name} {verb}, as the cluster has {rival}.")
    going = [name for name in (*absent, *names) if name not in wanted and _installed(context, name)]
    if wanted or going:
        addons = [{"name": addon_name(name), "objects": items, "wait": False} for name, items in wanted.items()]
        own = replace(context.spec, owner=OWNER, runner="direct", complete=False, absent=list(map(addon_name, going)))
        converge.run(context.with_spec(replace(own, network_pending=False)), addons)
    if METRICS_SERVER in going and not context.check_mode:
        # The servers would do this in a moment, but a chart that follows must find the name free.
        registered = context.client.get(METRICS_API)
        if registered and not _foreign(registered):
            context.client.delete(METRICS_API, registered["metadata"]["uid"])
    return list(wanted)


def _foreign(item: Object) -> bool:
    return not dig(item, "metadata", "labels", LABEL)


def _is_default(item: Object, annotation: str) -> bool:
    return dig(item, "metadata", "annotations", annotation) == "true"


def _rival(context: Context, name: str, objects: Objects) -> str:
    client, installed = context.client, _installed(context, name)
    # Once ours is there, an object of the same name is ours, whatever has been done to its labels.
    for item in () if installed else objects:
        if (live := client.get(path_of(item))) and _foreign(live):
            return f"its own {item['kind']} {item['metadata']['name']}"
    if name == LOCAL_STORAGE and client.items(LOCAL_PATH_PROVISIONER):
        return "local-path-provisioner"
    if name == METRICS_SERVER and (live := client.get(METRICS_API)) and _foreign(live):
        return "another provider of metrics.k8s.io"
    for other in filter(_foreign, client.items(INGRESS_CLASSES)) if name == TRAEFIK else ():
        # A second controller, added on purpose, must not take down the Ingresses that Traefik is serving.
        beside = installed or name in context.spec.packaged.chosen
        if other["metadata"]["name"] != TRAEFIK and (not beside or _is_default(other, DEFAULT_INGRESS_CLASS)):
            return f"the IngressClass {other['metadata']['name']}"
    return ""


def _yielding_default(context: Context, objects: Objects) -> Objects:
    [ours] = objects
    others = (
        item for item in context.client.items(STORAGE_CLASSES) if item["metadata"]["name"] != ours["metadata"]["name"]
    )
    if any(_is_default(item, DEFAULT_CLASS) for item in others):
        return [{**ours, "metadata": {**ours["metadata"], "annotations": {DEFAULT_CLASS: "false"}}}]
    return objects


def _await(context: Context, name: str) -> None:
    """Only a crash fails the run. Whatever else keeps a pod from starting ends by itself once it is put right."""
    client, seen = context.client, [packaged_state.Standing(State.STARTING)]

    def problem() -> str:
        seen[0] = standing = packaged_state.of_workload(client, name)
        if standing.state == State.CRASHING:
            raise PermanentError(f"its pods keep crashing. {standing.detail}")
        # metrics-server is ready only after it has read the kubelets twice.
        started = name == METRICS_SERVER and standing.state == State.STARTED
        return standing.detail if standing.state in (State.STARTING, State.STARTED) and not started else ""

    try:
        wait_for("its pods", problem, client.limit)
    except PermanentError:
        raise
    except SlipwayError:
        pass
    if seen[0].state == State.RUNNING and name == TRAEFIK and context.spec.packaged.balanced:
        _await_address(context)
    elif seen[0].state != State.RUNNING and (name, seen[0].state) != (METRICS_SERVER, State.STARTED):
        context.outcome.notices.append(packaged_state.warning(name, seen[0]))


def _await_address(context: Context) -> None:
    def pending() -> str:
        service = context.client.get(packaged_state.TRAEFIK_SERVICE)
        return packaged_state.why_pending(context.client, service) if service else ""

    if not packaged_state.rival_of(context.client, SERVICELB):
        with contextlib.suppress(SlipwayError):
            wait_for("its address", pending, ADDRESS_SECONDS)
        if reason := pending():
            context.outcome.notices.append(f"Traefik has no address, so no Ingress is served from outside. {reason}")
