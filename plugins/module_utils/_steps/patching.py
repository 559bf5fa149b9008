"""Applies patches with `kubectl patch --local`, which needs no cluster. It leaves nothing on the host."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._base import files
from .._base.errors import SlipwayError
from .._base.http import Network
from .._base.outcome import Outcome
from .._base.process import run
from .._host import binaries, delivery
from .._model.host_steps import ApplyPatches

PARALLEL = 4
# Kinds whose fields kubectl knows.
KNOWN_KINDS = ("Pod", "Deployment")
LONGEST_REASON = 300


def apply(spec: ApplyPatches, check_mode: bool) -> Outcome:
    """Gives, for each job, the document after each of its patches, up to one that fails."""
    download, delivered = spec.download, spec.delivered
    kubectl = next((path for path in spec.installed if os.access(path, os.X_OK)), "")
    if not kubectl and (request := delivery.request([download], delivered)):
        return request
    with tempfile.TemporaryDirectory(prefix=".slipway-", dir=None if kubectl else _place_for_programs()) as scratch:
        if not kubectl:
            kubectl = _borrow(spec, f"{scratch}/kubectl")
        with ThreadPoolExecutor(PARALLEL) as pool:
            results = pool.map(lambda key: _job(kubectl, spec.jobs[key], f"{scratch}/{key}"), spec.jobs)
            return Outcome(output=dict(zip(spec.jobs, results)))


def _place_for_programs() -> str | None:
    """Hardened hosts run no program from /tmp."""
    places = filter(os.path.isdir, (tempfile.gettempdir(), "/var/tmp", "/opt", "/root"))
    return next((place for place in places if not os.statvfs(place).f_flag & (os.ST_NOEXEC | os.ST_RDONLY)), None)


def _borrow(spec: ApplyPatches, path: str) -> str:
    download = spec.download
    if download.bundled:
        with delivery.verified(download, spec.delivered) as stream:
            binaries.install(stream, {"": path}, download.bundled)
    else:
        with open(path, "w+b") as target:
            binaries.save(download, target, Network(spec.env, spec.ca_certificates))
        os.chmod(path, 0o700)
    return path


def _job(kubectl: str, job: Mapping[str, Any], scratch: str) -> dict[str, Any]:
    def local(document: Any, *words: str) -> Any:
        argv = [kubectl, *words, "--local", "--filename=-", "--output=json"]
        result = run(argv, input=json.dumps(document), env={"KUBECONFIG": os.devnull, "HOME": scratch}, check=False)
        if result.returncode:
            raise SlipwayError(_reason(result.stderr))
        return json.loads(result.stdout)

    stages = [job["base"]]
    try:
        for patch in job["patches"]:
            files.write_json(f"{scratch}/patch", patch["content"])
            patched = local(stages[-1], "patch", f"--type={patch['type']}", f"--patch-file={scratch}/patch")
            if not isinstance(patched, dict) or any(patched.get(k) != job["base"][k] for k in ("apiVersion", "kind")):
                raise SlipwayError("it changes apiVersion or kind")
            # This decodes the document into Kubernetes' own types, which reject a bad value and drop an unknown field.
            known = local(patched, "set", "serviceaccount", "any") if patched["kind"] in KNOWN_KINDS else patched
            if unknown := list(dropped(patched, known)):
                raise SlipwayError(f"a {patched['kind']} has no field {', '.join(unknown[:3])}")
            stages.append(patched)
    except SlipwayError as error:
        return {"stages": stages[1:], "problem": str(error)}
    return {"stages": stages[1:], "problem": ""}


def dropped(written: Any, known: Any, path: str = "") -> Iterator[str]:
    """The unknown fields. Decoding also drops empty fields, so only those with a value count."""
    if isinstance(written, dict) and isinstance(known, dict):
        for key, value in written.items():
            if key in known:
                yield from dropped(value, known[key], f"{path}{key}.")
            elif value:
                yield f"{path}{key}"
    elif isinstance(written, list) and isinstance(known, list):
        for index, pair in enumerate(zip(written, known)):
            yield from dropped(*pair, f"{path[:-1]}[{index}].")


def _reason(text: str) -> str:
    """kubectl quotes whole objects, which can hold secrets."""
    line = " ".join(text.split()).removeprefix("error: ").replace('unable to decode "STDIN": ', "")
    return re.sub(r"map\[.*\]|\{.*\}", "...", line)[:LONGEST_REASON].rstrip(".")
