"""The text of the files that all servers share: new, and at each stage of a rotation."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from .._base.errors import SlipwayError
from .._model.key_state import DROPPED, PREPARED, TRUSTED, USED, SiteCa
from . import x509

CHAIN, ENCRYPTION = "ca-chain.crt", "encryption.json"
Files = dict[str, str]


def authorities(names: Sequence[str], site_ca: SiteCa | None, suffix: str = "") -> Files:
    made = {}
    for name in names:
        key = made[f"{name}.key"] = x509.new_key()
        made[f"{name}.crt"] = x509.authority(f"slipway-{name}{suffix}", key)
    if site_ca:
        made.update(
            {"ca.key": site_ca.key, "ca.crt": x509.self_signed(site_ca.chain, site_ca.key), CHAIN: site_ca.chain}
        )
    return made


def token_key() -> Files:
    key = x509.new_key()
    return {"service-account.key": key, "service-account.pub": x509.public_key(key)}


def encryption(provider: str, name: str = "key1") -> Files:
    key = {"name": name, "secret": base64.b64encode(os.urandom(32)).decode()}
    return {ENCRYPTION: encryption_text(provider, [key])}


def encryption_text(provider: str, keys: Sequence[Any]) -> str:
    resources = [{"resources": ["secrets"], "providers": [{provider: {"keys": list(keys)}}, {"identity": {}}]}]
    head = {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration"}
    return json.dumps({**head, "resources": resources}, indent=2)


def cipher_of(text: str) -> tuple[str, list[dict[str, str]]]:
    """The provider and its keys. With other resources or providers, dropping a key could make data unreadable."""
    try:
        document = json.loads(text)
        [(provider, settings)] = document["resources"][0]["providers"][0].items()
        if document == json.loads(encryption_text(provider, settings["keys"])):
            return provider, settings["keys"]
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise SlipwayError(
        f"{ENCRYPTION} has been edited, so Slipway cannot tell what its keys encrypt. Nothing was changed. "
        "Replace its key by hand, as Kubernetes' manual on encryption at rest describes."
    )


def at_stage(stage: int, old: Mapping[str, str], new: Mapping[str, str]) -> Files:
    """Where a file can hold both, the one to sign or encrypt with comes first. A file that is not there is empty."""
    if stage in (PREPARED, DROPPED):
        return dict(old if stage == PREPARED else new)
    first, second = {TRUSTED: (old, new), USED: (new, old)}[stage]
    found = dict(first)
    for name in first:
        if name == ENCRYPTION:
            (provider, keys), (__, more) = cipher_of(first[name]), cipher_of(second[name])
            found[name] = encryption_text(provider, [*keys, *more])
        elif name != CHAIN and not name.endswith(".key"):
            found[name] = f"{first[name].rstrip()}\n{second[name].rstrip()}\n"
    return found
