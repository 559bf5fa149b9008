"""Asks a mirror which versions it has."""

from __future__ import annotations

import http.client
import urllib.error
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from .._base.http import Network
from .._base.outcome import Outcome
from .._model.survey import ProbeMirror

TIMEOUT = 10
# A bucket that may not be listed says 403 for a file that it lacks.
ABSENT = (403, 404)


def probe(spec: ProbeMirror, check_mode: bool) -> Outcome:
    """By package, the first version that is there. None if the mirror fails: the download will say why."""
    network = Network(spec.env, spec.ca_certificates)

    def first(candidates: Sequence[Sequence[str]]) -> list[str]:
        for version, url in candidates:
            try:
                network.open(url, TIMEOUT).close()
            except (OSError, ValueError, http.client.HTTPException) as error:
                if not (isinstance(error, urllib.error.HTTPError) and error.code in ABSENT):
                    break
            else:
                return [version]
        return []

    with ThreadPoolExecutor(len(spec.urls)) as pool:
        return Outcome(output=dict(zip(spec.urls, pool.map(first, spec.urls.values()))))
