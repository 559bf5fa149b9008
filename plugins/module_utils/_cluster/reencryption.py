"""Encrypts every Secret with the new key, and proves it in etcd before the old key goes."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from functools import partial

from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._etcd.client import Etcd
from .._kube.access import admin_api, patiently
from .._kube.api import Api, ApiError
from .._model.access_steps import AdvanceRotation
from .._pki import key_files

PAGE_SIZE = 50
MOST_SHOWN = 20
# It has been written or deleted in the meantime.
_OVERTAKEN = (404, 409)


def encrypt_anew(spec: AdvanceRotation, configuration: str, outcome: Outcome) -> None:
    provider, [key] = key_files.cipher_of(configuration)
    mark, etcd, api = f"k8s:enc:{provider}:v1:{key['name']}:".encode(), Etcd.of(spec.access), admin_api(spec.access)
    folder = f"/{spec.etcd_prefix.strip('/')}/secrets/"
    stored = dict(_stored(etcd, folder, len(mark)))
    if not stored and next(api.pages("/api/v1/secrets", 1))["items"]:
        raise SlipwayError(f"etcd has no Secrets under {folder}, so it cannot be seen which key they have.")
    stale = [name for name, start in stored.items() if start != mark]
    refusals = {name: patiently("the API", partial(_rewrite, api, name), spec.timeout) for name in stale}
    outcome.change(f"encrypt {len(stale)} Secrets anew")
    if left := [name for name, start in _stored(etcd, folder, len(mark)) if start != mark]:
        lines = [f"- Secret {name}: {refusals.get(name) or 'it was written with the old key'}" for name in left]
        raise SlipwayError(
            "\n".join(
                [
                    f"{len(left)} Secrets still need the old key, so it is kept. Without it they would be lost, so "
                    "slipway_rotate_force does not drop it. Correct or delete them, and run again.",
                    *lines[:MOST_SHOWN],
                ]
            )
        )


def _stored(etcd: Etcd, folder: str, length: int) -> Iterator[tuple[str, bytes]]:
    """Each Secret as `namespace/name`, with the start of its value."""
    first, end = folder, folder[:-1] + chr(ord("/") + 1)
    while True:
        page = etcd.ask("get", f"--limit={PAGE_SIZE}", first, end)
        for entry in page.get("kvs") or ():
            path = base64.b64decode(entry["key"]).decode()
            # No name has a character that sorts before this one.
            first = f"{path} "
            yield path.removeprefix(folder), base64.b64decode(entry["value"][: 4 * length])[:length]
        if not page.get("more"):
            return


def _rewrite(api: Api, secret: str) -> str:
    """The API stores an unchanged Secret again if it has an old key. Returns why it would not."""
    path = "/api/v1/namespaces/{}/secrets/{}".format(*secret.split("/"))
    try:
        if found := api.get(path):
            api.put(path, found)
    except ApiError as error:
        if not error.status:
            raise
        return "" if error.status in _OVERTAKEN else str(error)
    return ""
