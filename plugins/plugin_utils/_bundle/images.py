"""Saves an image as an archive that containerd imports, with crane or skopeo."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.http import Network
from ...module_utils._base.process import run, which
from ...module_utils._base.progress import doing
from .._export import memory
from .._formats.registries import Endpoint, Registries, sources_of, tls_of
from .store import checksum

TOOLS = ("crane", "skopeo")
LIMIT = 3600
SKOPEO_POLICIES = ("~/.config/containers/policy.json", "/etc/containers/policy.json")


def trusting(network: Network, scratch: Path) -> dict[str, str]:
    """The environment for a Go program. Go reads this directory besides the system's file of CAs."""
    env = network.environment
    if network.ca_certificates:
        (scratch / "certificates").mkdir(exist_ok=True)
        (scratch / "certificates/site.crt").write_text("".join(network.ca_certificates))
        env["SSL_CERT_DIR"] = f"{scratch}/certificates:{env.get('SSL_CERT_DIR') or '/etc/ssl/certs'}"
    return env


def save(
    image: str, architecture: str, stream: IO[bytes], network: Network, registries: Registries, mirrors_only: bool
) -> None:
    """Tries the registry's mirrors in their order, as containerd would."""
    tool = next(filter(which, TOOLS), "")
    if not tool:
        raise SlipwayError("Saving images needs crane or skopeo on the controller. Install either.")
    registry, __, rest = image.partition("/")
    failures = []
    for endpoint in sources_of(registries, registry, mirrors_only):
        with tempfile.TemporaryDirectory(prefix="slipway-") as scratch:
            try:
                layout = _pull(tool, endpoint, rest, architecture, Path(scratch), network, registries)
                _name(layout, image, architecture)
            except SlipwayError as error:
                failures.append(f"From {endpoint.url}: {error}")
                continue
            _pack(layout, stream)
            return
    heading = f"Cannot save {image} for {architecture}. Check its name, slipway_registries and any proxy."
    raise SlipwayError("\n".join([heading, *failures]))


def _pull(
    tool: str, endpoint: Endpoint, rest: str, architecture: str, scratch: Path, network: Network, registries: Registries
) -> Path:
    if not f"{endpoint.path}/".startswith("/v2/"):
        raise SlipwayError(f"{tool} reaches only registries whose path begins with /v2.")
    source, layout = f"{endpoint.host}{endpoint.path.removeprefix('/v2')}/{rest}", scratch / "layout"
    tls, env = tls_of(registries, endpoint), trusting(network, scratch)
    unverified = endpoint.scheme == "http" or tls.insecure_skip_verify
    # These are paths on the hosts. They count here too, if the controller has them.
    named = {"ca.crt": tls.ca_file, "client.cert": tls.cert_file, "client.key": tls.key_file or tls.cert_file}
    own = {name: path for name, path in named.items() if os.path.isfile(path)}
    (scratch / "tls").mkdir()
    for name, path in own.items():
        (scratch / "tls" / name).symlink_to(os.path.abspath(path))
    if own:
        env["SSL_CERT_DIR"] = f"{scratch}/tls:{env.get('SSL_CERT_DIR') or '/etc/ssl/certs'}"
    # A digest may name the list of all platforms, and holds only if that list is kept whole.
    whole = "@" in rest
    if tool == "crane":
        options = [*([] if whole else [f"--platform=linux/{architecture}"]), *(["--insecure"] * unverified)]
        argv = ["crane", "pull", "--format=oci", *options, source, str(layout)]
    else:
        has_policy = any(os.path.exists(os.path.expanduser(path)) for path in SKOPEO_POLICIES)
        general = ["--override-os=linux", f"--override-arch={architecture}", *["--insecure-policy"] * (not has_policy)]
        options = ["--quiet", "--retry-times=2", "--remove-signatures", *["--all", "--preserve-digests"] * whole]
        options += [*["--src-tls-verify=false"] * unverified, *[f"--src-cert-dir={scratch}/tls"] * bool(own)]
        argv = ["skopeo", *general, "copy", *options, f"docker://{source}", f"{'dir' if whole else 'oci'}:{layout}"]
    with doing(f"pulling {rest}"), memory.directory() as private:
        if logins := _logins(endpoint, registries):
            Path(private, "config.json").write_text(json.dumps({"auths": logins}))
            env.update(DOCKER_CONFIG=private, REGISTRY_AUTH_FILE=f"{private}/config.json")
        run(argv, env=env, timeout=LIMIT)
    if tool == "skopeo" and whole:
        _arrange(layout)
    return layout


def _arrange(directory: Path) -> None:
    """Makes an OCI layout of skopeo's own format, the only one in which it keeps the digest of a Docker list."""
    top = (directory / "manifest.json").read_bytes()
    kind = "index" if "manifests" in json.loads(top) else "manifest"
    entry = {
        "mediaType": json.loads(top).get("mediaType") or f"application/vnd.oci.image.{kind}.v1+json",
        "digest": f"sha256:{hashlib.sha256(top).hexdigest()}",
        "size": len(top),
    }
    (directory / "version").unlink(missing_ok=True)
    blobs = list(directory.iterdir())
    (directory / "blobs/sha256").mkdir(parents=True)
    for blob in blobs:
        blob.replace(directory / "blobs/sha256" / checksum(blob))
    (directory / "index.json").write_text(json.dumps({"manifests": [entry]}))
    (directory / "oci-layout").write_text(json.dumps({"imageLayoutVersion": "1.0.0"}))


def _logins(endpoint: Endpoint, registries: Registries) -> dict[str, Any]:
    """Empty where the inventory has none, and the controller's own `docker login` then counts."""
    auth = registries.auth.get(endpoint.host)
    if auth is None:
        return {}
    packed = "".join(auth.auth.split()) or base64.b64encode(f"{auth.username}:{auth.password}".encode()).decode()
    return {endpoint.host: {"auth": packed, **({"identitytoken": auth.identity_token} if auth.identity_token else {})}}


def _name(layout: Path, image: str, architecture: str) -> None:
    """Gives the image its own name, whichever mirror it came from."""
    entry = json.loads((layout / "index.json").read_bytes())["manifests"][0]
    found = sorted(set(_architectures(layout, entry)))
    if architecture not in found:
        raise SlipwayError(f"It is built for {', '.join(found) or 'no architecture'} only.")
    described = {key: entry[key] for key in ("mediaType", "digest", "size")}
    index = {"schemaVersion": 2, "manifests": [{**described, "annotations": {"io.containerd.image.name": image}}]}
    (layout / "index.json").write_text(json.dumps(index))


def _architectures(layout: Path, entry: dict[str, Any]) -> Iterator[str]:
    def blob(descriptor: dict[str, Any]) -> Any:
        return json.loads(layout.joinpath("blobs", *descriptor["digest"].split(":")).read_bytes())

    manifest = blob(entry)
    for each in manifest.get("manifests", ()):
        yield from [each["platform"]["architecture"]] if "platform" in each else _architectures(layout, each)
    if "config" in manifest:
        yield blob(manifest["config"]).get("architecture", "unknown")


def _pack(layout: Path, stream: IO[bytes]) -> None:
    """Without times or owners, so that hosts know the same image in a new bundle."""
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for path in sorted(filter(Path.is_file, layout.rglob("*"))):
            entry = tarfile.TarInfo(str(path.relative_to(layout)))
            entry.size = path.stat().st_size
            with path.open("rb") as content:
                archive.addfile(entry, content)
