"""What still depends on a CA or a token key that is about to be dropped."""

from __future__ import annotations

import socket
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._base import paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._base.urls import url_for
from .._base.waiting import wait_for
from .._kube import rollouts
from .._kube.access import admin_api, patiently
from .._kube.api import Api, probe
from .._model import packaged
from .._model.access_steps import AdvanceRotation
from .._model.adoption import ADMIN_CONF
from .._model.key_state import CA, Rotation

ROOT_CA = "kube-root-ca.crt"
DEPLOYMENTS = "/apis/apps/v1/namespaces/kube-system/deployments"
TOKEN_SECRETS = "/api/v1/secrets?fieldSelector=type%3Dkubernetes.io%2Fservice-account-token"
RESTARTED = "kubectl.kubernetes.io/restartedAt"
# A kubelet that has just been restarted needs a moment to get its serving certificate.
KUBELET_SECONDS = 20
MOST_SHOWN = 50
Object = Mapping[str, Any]


def await_trust(spec: AdvanceRotation, ca: str) -> None:
    """Until every new pod is given this CA."""
    api = admin_api(spec.access)

    def problem() -> str:
        maps = api.items(f"/api/v1/configmaps?fieldSelector=metadata.name%3D{ROOT_CA}")
        behind = [each for each in maps if ca.strip() not in (each.get("data") or {}).get("ca.crt", "")]
        return f"{_name(behind[0])} lacks it" if behind else ""

    wait_for("the controller manager to publish the new CA", problem, spec.timeout)


def _mark(rotation: Rotation) -> str:
    return f"slipway-rotation-{rotation.id}"


def _since(api: Api, rotation: Rotation) -> str:
    """What is younger has the new key. This is the time of the first call, by the API's clock."""
    found = api.get(f"{paths.CONFIG_MAPS}/{_mark(rotation)}")
    if found is None:
        found = api.create(paths.CONFIG_MAPS, {"metadata": {"name": _mark(rotation)}})
        # Times have whole seconds.
        time.sleep(1)
    return str(found["metadata"]["creationTimestamp"])


def _name(item: Object) -> str:
    return "{namespace}/{name}".format(**item["metadata"])


def reads_the_key(pod: Object, kind: str) -> bool:
    volumes = pod["spec"].get("volumes") or ()
    sources = [*volumes, *(each for volume in volumes for each in volume.get("projected", {}).get("sources") or ())]
    if kind == CA:
        return any(source.get("configMap", {}).get("name") == ROOT_CA for source in sources)
    return any("serviceAccountToken" in source for source in sources)


def _old_pods(api: Api, rotation: Rotation, path: str, off: set[str]) -> list[Object]:
    since = _since(api, rotation)
    return [
        pod
        for page in api.pages(f"{path}fieldSelector=status.phase%3DRunning")
        for pod in page.get("items") or ()
        if pod["metadata"]["creationTimestamp"] <= since and not pod["metadata"].get("deletionTimestamp")
        if pod["spec"]["nodeName"] not in off and reads_the_key(pod, rotation.kind)
    ]


def _off(spec: AdvanceRotation) -> set[str]:
    """The inventory's nodes that do not answer. Their pods start anew when they do, and site.yml brings them back."""

    def answers(name: str) -> bool:
        try:
            socket.create_connection((spec.kubelets[name].address, paths.KUBELET_PORT), 3).close()
        except OSError:
            return False
        return True

    names = [name for name, kubelet in spec.kubelets.items() if not kubelet.by_token]
    with ThreadPoolExecutor(32) as pool:
        return {name for name, answer in zip(names, pool.map(answers, names)) if not answer}


def restart_own_pods(spec: AdvanceRotation, rotation: Rotation, outcome: Outcome) -> None:
    api, off = admin_api(spec.access), _off(spec)
    since = patiently("the API", lambda: _since(api, rotation), spec.timeout)
    selectors = {}
    for deployment in patiently("the API", lambda: api.items(DEPLOYMENTS), spec.timeout):
        name, labels = deployment["metadata"]["name"], deployment["spec"]["template"]["metadata"].get("labels") or {}
        if packaged.LABEL in labels or labels.get("k8s-app") == "kube-dns":
            chosen = ",".join(map("%3D".join, deployment["spec"]["selector"].get("matchLabels", {}).items()))
            path = f"/api/v1/namespaces/kube-system/pods?labelSelector={chosen}&"
            if chosen and _old_pods(api, rotation, path, off):
                template = {"metadata": {"annotations": {RESTARTED: since}}}
                api.patch(f"{DEPLOYMENTS}/{name}", {"spec": {"template": template}})
                outcome.change(f"restart the pods of kube-system/{name}")
                selectors[name] = path

    def problem() -> str:
        left = [name for name, path in selectors.items() if _old_pods(api, rotation, path, off)]
        if not left:
            return ""
        pods = [pod for name in left for pod in api.items(selectors[name].rstrip("&"))]
        rollouts.replace_unreachable_pods(api, pods, api.items("/api/v1/nodes"), outcome)
        return f"kube-system/{left[0]} still has old ones"

    try:
        wait_for("Slipway's own pods to be replaced", problem, spec.timeout, pause=1)
    except SlipwayError as error:
        if not spec.force:
            raise
        outcome.notices.append(str(error))


def _old_kubelets(spec: AdvanceRotation, off: set[str]) -> Iterator[str]:
    """A kubelet is asked with nothing but the new CAs."""
    layout = spec.access.layout
    identity = layout.key("new-kubelet-ca.crt"), layout.leaf("admin.crt"), layout.leaf("admin.key")

    def problem(name: str) -> str:
        kubelet = spec.kubelets[name]
        url, deadline = f"{url_for(kubelet.address, paths.KUBELET_PORT)}/healthz", time.monotonic() + KUBELET_SECONDS
        while (found := probe(url, *identity)) and "not trusted" not in found and time.monotonic() < deadline:
            time.sleep(1)
        return found

    names = sorted(spec.kubelets.keys() - off)
    with ThreadPoolExecutor(32) as pool:
        for name, found in zip(names, pool.map(problem, names)):
            if found:
                remedy = "its own inventory" if spec.kubelets[name].by_token else "this inventory"
                yield f"Node {name} has the old CAs, or is down. Run site.yml on it, with {remedy}."


def _dependents(spec: AdvanceRotation, api: Api, rotation: Rotation, off: set[str]) -> list[str]:
    since = _since(api, rotation)
    tokens = [each for each in api.items(TOKEN_SECRETS) if each["metadata"]["creationTimestamp"] <= since]
    return [
        *(_old_kubelets(spec, off) if rotation.kind == CA else ()),
        *(
            f"Secret {_name(each)} is a token from before. Delete it, create it again and hand it out."
            for each in tokens
        ),
        *(f"Pod {_name(pod)} started before. Replace it." for pod in _old_pods(api, rotation, "/api/v1/pods?", off)),
    ]


def insist_on_none(spec: AdvanceRotation, rotation: Rotation, outcome: Outcome) -> None:
    api, off = admin_api(spec.access), _off(spec)
    found = patiently("the API", lambda: _dependents(spec, api, rotation, off), spec.timeout)
    lines = [f"- {line}" for line in found[:MOST_SHOWN]]
    lines += [f"- and {len(found) - MOST_SHOWN} more."] * (len(found) > MOST_SHOWN)
    if found and not spec.force:
        head = "The new key is in use. The old one is still trusted, because these may depend on it:"
        tail = (
            "`kubectl rollout restart` replaces a workload's pods. Then run the playbook rotate again. "
            "To drop the old key now, add -e slipway_rotate_force=true."
        )
        raise SlipwayError("\n".join([head, *lines, tail]))
    if found:
        outcome.notices.append("\n".join(["The old key is dropped, although these may depend on it:", *lines]))
    if off and rotation.kind == CA:
        outcome.notices.append(f"{', '.join(sorted(off))} did not answer. Run site.yml when they are back.")
    api.delete(f"{paths.CONFIG_MAPS}/{_mark(rotation)}")


def insist_on_unused_admin_conf(spec: AdvanceRotation, outcome: Outcome) -> None:
    """kube-vip is often given kubeadm's admin.conf, and would take the API's address down with it."""
    pods = patiently("the API", lambda: admin_api(spec.access).items("/api/v1/pods"), spec.timeout)
    names = ", ".join(
        _name(pod)
        for pod in pods
        if any(each.get("hostPath", {}).get("path") == ADMIN_CONF for each in pod["spec"].get("volumes", ()))
    )
    if names and not spec.force:
        raise SlipwayError(
            f"The old kubeconfigs still work, because these pods mount {ADMIN_CONF}: {names}. Give them an identity "
            "of their own, and run the playbook rotate again. To end that file now, add -e slipway_rotate_force=true."
        )
    if names:
        outcome.notices.append(f"{ADMIN_CONF} stops working, although these pods mount it: {names}.")
