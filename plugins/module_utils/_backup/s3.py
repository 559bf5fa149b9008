"""A bucket, through rclone. Its settings go by the environment, which only root can read."""

from __future__ import annotations

import contextlib
import os
import posixpath
import re
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any

from .._base.errors import SlipwayError
from .._base.process import run
from .._model.backup_steps import s3_address

_AMAZON = re.compile(r"\.amazonaws\.com(\.cn)?(:\d+)?$")
_PLAIN_HTTP = "HTTP response to HTTPS client"


class Bucket:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings

    def address(self, name: str = "") -> str:
        return s3_address(self._settings, name)

    def upload(self, path: str, name: str) -> None:
        self._call("write", self.address(name), "copyto", "--no-check-dest", path, _remote(self.address(name)))

    def download(self, address: str, path: str) -> None:
        # Given a folder, or nothing at all, copyto would succeed.
        folder, name = posixpath.split(address)
        if name not in self.names(folder):
            raise SlipwayError(f"There is no {address}.")
        self._call("read", address, "copyto", _remote(address), path)

    def names(self, folder: str) -> list[str]:
        return self._call("list", folder, "lsf", "--files-only", _remote(folder)).splitlines()

    def delete(self, name: str) -> None:
        self._call("delete", self.address(name), "deletefile", _remote(self.address(name)))

    def _call(self, verb: str, address: str, *words: str) -> str:
        argv = ["rclone", f"--config={os.devnull}", "--retries=1", "--low-level-retries=3", "--contimeout=15s", *words]
        try:
            with _ca_file(self._settings["endpoint-ca"]) as ca_file:
                env = environment({**self._settings, "endpoint-ca": ca_file})
                return run(argv, env=env, timeout=self._settings["timeout"]).stdout
        except SlipwayError as error:
            plain = _PLAIN_HTTP in str(error)
            remedy = "For plain HTTP, set etcd-s3-insecure." if plain else "Check the etcd-s3 options."
            raise SlipwayError(f"Cannot {verb} {address}. {remedy} {error}") from None


@contextlib.contextmanager
def _ca_file(authority: str) -> Iterator[str]:
    """`authority` is a path or PEM text, and rclone takes only a path."""
    if not authority.startswith("-----"):
        yield authority
        return
    with tempfile.NamedTemporaryFile("w", suffix=".crt") as file:
        file.write(authority)
        file.flush()
        yield file.name


def _remote(address: str) -> str:
    return f":s3:{address.removeprefix('s3://')}"


def environment(settings: Mapping[str, Any]) -> dict[str, str]:
    endpoint, lookup = settings["endpoint"], settings["bucket-lookup-type"]
    # rclone never addresses Amazon's buckets by path.
    amazon = bool(_AMAZON.search(endpoint)) and lookup != "path"
    url = endpoint if "://" in endpoint else f"{'http' if settings['insecure'] else 'https'}://{endpoint}"
    own = {
        "S3_PROVIDER": "AWS" if amazon else "Other",
        # Without one, rclone takes the region's own endpoint.
        "S3_ENDPOINT": "" if amazon and url == "https://s3.amazonaws.com" else url,
        "S3_REGION": settings["region"],
        "S3_FORCE_PATH_STYLE": str(not amazon and lookup != "dns").lower(),
        "S3_ENV_AUTH": str(not settings["access-key"]).lower(),
        "S3_ACCESS_KEY_ID": settings["access-key"],
        "S3_SECRET_ACCESS_KEY": settings["secret-key"],
        "S3_SESSION_TOKEN": settings["session-token"],
        "S3_NO_CHECK_BUCKET": "true",
        # With SSE-KMS an ETag is no MD5 sum, and rclone would delete a sound upload. Each one is read back instead.
        "IGNORE_CHECKSUM": "true",
        "CA_CERT": settings["endpoint-ca"],
        "NO_CHECK_CERTIFICATE": str(settings["skip-ssl-verify"]).lower(),
    }
    env = {**settings["env"], **{f"RCLONE_{name}": value for name, value in own.items() if value}}
    if settings["proxy"]:
        env.update(HTTP_PROXY=settings["proxy"], HTTPS_PROXY=settings["proxy"], NO_PROXY="", no_proxy="")
    return env
