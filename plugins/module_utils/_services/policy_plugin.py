"""The last CNI plugin of a new pod. It holds the pod back until the rules of every node have its address."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Mapping
from typing import Any

from .._base.errors import SlipwayError, describe
from .._kube.api import Api, ApiError
from .._model.network_policy import Admission, Sandbox
from .._policy import config_maps
from . import policy_files

VERSIONS = ("0.3.0", "0.3.1", "0.4.0", "1.0.0", "1.1.0")
TRY_AGAIN_LATER = 11
# Longer than it takes another server to lead.
ISOLATED_SECONDS = 30
# For a pod that no policy can select. It waits only so that the policies of other namespaces know it.
UNISOLATED_SECONDS = 3
API_SECONDS = 1
PAUSE = 0.05


def sandbox_of(environment: Mapping[str, str], result: Mapping[str, Any]) -> Sandbox:
    arguments = dict(pair.partition("=")[::2] for pair in environment.get("CNI_ARGS", "").split(";"))
    namespace, name, uid = (arguments.get(f"K8S_POD_{key}", "") for key in ("NAMESPACE", "NAME", "UID"))
    addresses = [entry["address"].partition("/")[0] for entry in result.get("ips") or ()]
    return Sandbox(environment["CNI_CONTAINERID"], namespace, name, uid, addresses)


def has_policy(api: Api, namespace: str) -> bool | None:
    """None if the API does not say."""
    try:
        return bool(next(api.pages(config_maps.policies_of(namespace), 1))["items"])
    except ApiError:
        return None


def hold(sandbox: Sandbox, api: Api, rules_file: str) -> None:
    """Returns when the pod may start."""
    began, ask_at, published, admission = time.monotonic(), 0.0, config_maps.Published(), Admission()
    while True:
        waited, found = time.monotonic() - began, policy_files.stored(rules_file)
        # Dozens of these may wait at once, and must leave the processors to what they wait for.
        if found != published:
            published, admission = found, found.admission
        if sandbox.id in admission.admitted:
            return
        if waited >= ask_at:
            served, answer, ask_at = policy_files.wake(), has_policy(api, sandbox.namespace), waited + 2 * API_SECONDS
        isolated = sandbox.namespace in admission.namespaces if answer is None else answer
        hopeful = served and answer is not None and bool(admission.namespaces) and waited < UNISOLATED_SECONDS
        if isolated and waited > ISOLATED_SECONDS:
            unit = "slipway-upkeep on the servers" if served else "slipway-sync on this node"
            raise SlipwayError(
                f"The namespace {sandbox.namespace} has a NetworkPolicy, and the rules for this pod have not come "
                f"within {ISOLATED_SECONDS} s. See the log of {unit}."
            )
        if not (isolated or hopeful):
            if any(admission.in_rules.get(address, sandbox.uid) != sandbox.uid for address in sandbox.addresses):
                policy_files.reserve(admission.in_rules)
                raise SlipwayError(
                    "NetworkPolicy's rules name this address for another pod. The next try gets a new one."
                )
            return
        time.sleep(PAUSE)


def main() -> None:
    config = json.load(sys.stdin)
    version = {"cniVersion": config.get("cniVersion", VERSIONS[-1])}
    if os.environ["CNI_COMMAND"] == "VERSION":
        json.dump({**version, "supportedVersions": VERSIONS}, sys.stdout)
        return
    sandbox, access = sandbox_of(os.environ, config["prevResult"]), config["api"]
    api = Api(access["url"], access["ca_file"], access["cert_file"], access.get("key_file"), timeout=API_SECONDS)
    try:
        # Other programs on the host may use the same network.
        if sandbox.namespace:
            policy_files.add_sandbox(sandbox, os.environ["CNI_NETNS"])
            with contextlib.closing(api):
                hold(sandbox, api, config["rules_file"])
    except (SlipwayError, OSError) as error:
        json.dump({**version, "code": TRY_AGAIN_LATER, "msg": describe(error)}, sys.stdout)
        raise SystemExit(1) from None
    json.dump(config["prevResult"], sys.stdout)
