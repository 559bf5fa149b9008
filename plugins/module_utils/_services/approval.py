"""Decides the kubelets' certificate requests that the controller manager does not. Runs on every server."""

from __future__ import annotations

import base64
import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._base import paths
from .._base.errors import SlipwayError
from .._base.journal import say
from .._kube.api import Api
from .._pki import x509

REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
NODE_PREFIX = "system:node:"
CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client-kubelet"
SERVING_SIGNER = "kubernetes.io/kubelet-serving"
# How long a name is held for a machine that was given a certificate and has not registered.
CLAIM_SECONDS = 120


@dataclass(frozen=True)
class Verdict:
    refusal: str = ""
    pin: dict[str, Any] | None = None


def judge_client(name: str, key: str, node_exists: bool, pin: Mapping[str, Any] | None, now: float) -> Verdict:
    """A standing token may have any name that is not in use."""
    if pin and pin.get("key") == key:
        return Verdict()
    if node_exists or (pin and ("claimed" not in pin or now - pin["claimed"] < CLAIM_SECONDS)):
        return Verdict(f"a node named {name} exists. Set another node-name, or remove that node first")
    return Verdict(pin={"key": key, "claimed": now, "hosts": []})


def judge_serving(name: str, hosts: list[str], pins: Mapping[str, Mapping[str, Any]], cloud: bool = False) -> Verdict:
    """A node writes its own Node object, so what that says of its addresses proves nothing.

    A cloud controller adds addresses that no run knows. Under one, a node may have any that are not another's.
    """
    pin = pins.get(name)
    if pin is None:
        return Verdict(f"{name} is not a node that Slipway admitted")
    if pin["hosts"] and not cloud:
        foreign = sorted(set(hosts) - set(pin["hosts"]))
        return Verdict(f"{', '.join(foreign)} is not an address of {name}" if foreign else "")
    taken = {host for other, entry in pins.items() if other != name for host in (other, *entry["hosts"])}
    foreign = sorted(set(hosts) & taken)
    if foreign:
        return Verdict(f"{', '.join(foreign)} belongs to another node")
    return Verdict(pin=None if pin["hosts"] else {**pin, "hosts": hosts})


def consider(api: Api, request: dict[str, Any]) -> None:
    asked = request["spec"]
    is_client = asked["signerName"] == CLIENT_SIGNER and paths.STANDING_TOKEN_GROUP in asked.get("groups", ())
    is_serving = asked["signerName"] == SERVING_SIGNER and asked.get("username", "").startswith(NODE_PREFIX)
    if request.get("status", {}).get("conditions") or not (is_client or is_serving):
        return
    record = api.get(paths.NODE_PINS)
    if record is None:
        raise SlipwayError("the list of nodes does not exist yet")
    pins = {name: json.loads(text) for name, text in record.get("data", {}).items()}
    try:
        claims = x509.describe(base64.b64decode(asked["request"]).decode(), request=True)
    except ValueError:
        claims = {"name": "", "groups": []}
    name = claims["name"][len(NODE_PREFIX) :]
    if not (claims["name"].startswith(NODE_PREFIX) and claims["groups"] == ["system:nodes"] and _is_name(name)):
        verdict = Verdict("it is not a node's request")
    elif is_client:
        key = hashlib.sha256(claims["public"].encode()).hexdigest()
        verdict = judge_client(name, key, api.get(f"/api/v1/nodes/{name}") is not None, pins.get(name), time.time())
    elif claims["name"] != asked["username"]:
        verdict = Verdict(f"{asked['username']} asks in the name of {claims['name']}")
    else:
        verdict = judge_serving(name, claims["hosts"], pins)
        if verdict.refusal and _has_cloud_controller(api):
            verdict = judge_serving(name, claims["hosts"], pins, cloud=True)
    if verdict.pin:
        # With resourceVersion, two servers cannot both grant the same name.
        version = {"resourceVersion": record["metadata"]["resourceVersion"]}
        api.patch(paths.NODE_PINS, {"metadata": version, "data": {name: json.dumps(verdict.pin, sort_keys=True)}})
    kind = "Denied" if verdict.refusal else "Approved"
    condition = {"type": kind, "status": "True", "reason": f"Slipway{kind}", "message": verdict.refusal}
    body = {**request, "apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest"}
    api.put(f"{REQUESTS}/{request['metadata']['name']}/approval", {**body, "status": {"conditions": [condition]}})
    say(f"{kind} {request['metadata']['name']} of {name}. {verdict.refusal}".strip())


def _has_cloud_controller(api: Api) -> bool:
    data = (api.get(paths.CLUSTER_RECORD) or {}).get("data", {})
    return "cloud-provider" in json.loads(data.get("settings", "{}"))


def _is_name(name: str) -> bool:
    return 0 < len(name) < 254 and name[0].isalnum() and set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789.-")


def serve(api: Api) -> None:
    said = ""
    while True:
        try:
            version = ""
            for page in api.pages(REQUESTS):
                version = page["metadata"]["resourceVersion"]
                for request in page.get("items") or ():
                    consider(api, request)
            for event in api.watch(REQUESTS, version):
                if event["type"] in ("ADDED", "MODIFIED"):
                    consider(api, event["object"])
        except SlipwayError as error:
            if str(error) != said:
                say(said := str(error))
            time.sleep(1)
