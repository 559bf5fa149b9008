"""Archives for tests, sound or not."""

import base64
import hashlib
import io
import json
import tarfile

from ansible_collections.slipway.k8s.plugins.module_utils._model.own_state import SHARED

DATABASE = bytes(range(256)) * 600 + hashlib.sha256(bytes(range(256)) * 600).digest()
KEYS = {name: b"-----BEGIN KEY-----\n%s\n-----END KEY-----\n" % base64.b64encode(name.encode()) for name in SHARED}
KEYS["encryption.json"] = b'{"kind": "EncryptionConfiguration"}'


def members(**description):
    text = json.dumps({"format": 1, "cluster": {"name": "default"}, **description}).encode()
    keys = [(f"pki/{name}", data) for name, data in KEYS.items()]
    return [("snapshot.json", text), ("pki", {"type": tarfile.DIRTYPE}), *keys, ("etcd.db", DATABASE)]


def tar(entries, mode="w"):
    """An entry is a name, with bytes or with the fields of a member that has no content."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in entries:
            member = tarfile.TarInfo(name)
            for field, value in content.items() if isinstance(content, dict) else [("size", len(content))]:
                setattr(member, field, value)
            archive.addfile(member, io.BytesIO(b"" if isinstance(content, dict) else content))
    return buffer.getvalue()
