"""How an agent with only `server` and `token` finds its cluster. No secret is sent before the CA is proved."""

from __future__ import annotations

import base64
import hashlib
import hmac
import http.client
import json
import ssl
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from .._base import paths
from .._base.errors import SlipwayError
from .._base.outcome import Outcome
from .._kube import nodes
from .._kube.api import Api
from .._model.cluster import ClusterView
from .._model.key_state import NodeKeys
from .._model.serialization import dump
from .._model.survey import DiscoverCluster, Discovery
from .record import UnreadableRecord, cluster_record

CLUSTER_INFO = "/api/v1/namespaces/kube-public/configmaps/cluster-info"
LARGEST_ANSWER = 1 << 20
_END = "-----END CERTIFICATE-----\n"


def discover(spec: DiscoverCluster, check_mode: bool) -> Outcome:
    """Problems come back as output, to be reported with all the others."""
    try:
        found = _as_member(spec) or _as_newcomer(spec)
    except _Refused as refusal:
        found = Discovery(variable=refusal.variable, problem=str(refusal))
    except UnreadableRecord as error:
        found = Discovery(variable="server", problem=str(error))
    except SlipwayError as error:
        found = Discovery(variable="server", problem=f"{str(error).rstrip('.')}. Check the URL and the firewall.")
    return Outcome(output=dump(found))


class _Refused(SlipwayError):
    def __init__(self, variable: str, message: str) -> None:
        super().__init__(message)
        self.variable = variable


def _as_member(spec: DiscoverCluster) -> Discovery | None:
    """Discovery for a node that has joined, which needs neither the token nor the server that it first used."""
    for url in spec.member_urls:
        try:
            found = _look(Api(url, spec.ca_file, paths.KUBELET_CLIENT, timeout=5), spec.node_name)
        except UnreadableRecord:
            raise
        except SlipwayError:
            continue
        with open(spec.ca_file) as stream:
            ca = stream.read()
        earlier = NodeKeys.of(found.settings).earlier_cas
        if earlier:
            ca = _published_ca((Api(url, spec.ca_file, timeout=5).get(CLUSTER_INFO) or {}).get("data", {}), url)
        if spec.ca_hash not in earlier:
            _check_hash(ca, spec.ca_hash)
        return Discovery(found, ca)
    return None


def _as_newcomer(spec: DiscoverCluster) -> Discovery:
    if not spec.token:
        raise _Refused("token", "`server` is set, but no token. Set token, token-file or K3S_TOKEN.")
    data = _cluster_info(spec.url)
    ca = _published_ca(data, spec.url)
    _check_hash(ca, spec.ca_hash)
    identifier, __, secret = spec.token.partition(".")
    if not signed(data["kubeconfig"], data.get(f"jws-kubeconfig-{identifier}", ""), secret):
        raise _Refused(
            "token",
            f"The cluster at {spec.url} does not know this token. Give its servers the same token or agent-token, "
            "of 16 characters or more, and run site.yml on them.",
        )
    with tempfile.NamedTemporaryFile("w", suffix=".crt") as trusted:
        trusted.write(ca)
        trusted.flush()
        return Discovery(_look(Api(spec.url, trusted.name, token=spec.token), spec.node_name), ca)


def _published_ca(data: Mapping[str, Any], url: str) -> str:
    try:
        cluster = json.loads(data["kubeconfig"])["clusters"][0]["cluster"]
        return base64.b64decode(cluster["certificate-authority-data"]).decode()
    except (KeyError, IndexError, TypeError, ValueError):
        raise SlipwayError(f"{url} is not a server of a Slipway cluster") from None


def signed(content: str, signature: str, secret: str) -> bool:
    """Checks a JWS whose content is detached, as the bootstrap signer makes it."""
    header, __, given = signature.partition("..")
    message = f"{header}.{_base64url(content.encode())}".encode()
    expected = _base64url(hmac.new(secret.encode(), message, hashlib.sha256).digest())
    return hmac.compare_digest(expected.encode(), given.encode())


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _check_hash(ca: str, expected: str) -> None:
    found = hashlib.sha256(ca.encode()).hexdigest()
    # During a rotation there are two, and a token may name either.
    each = [hashlib.sha256(f"{part}{_END}".encode()).hexdigest() for part in ca.split(_END)[:-1]]
    if expected and expected not in (found, *each):
        raise _Refused(
            "token",
            f"The token names a CA with the hash {expected}, but the server's is {found}. "
            "Check that `server` is the right cluster, and take the hash from the status playbook.",
        )


def _cluster_info(url: str) -> dict[str, Any]:
    parts = urlsplit(url)
    unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
    connection = http.client.HTTPSConnection(parts.hostname or "", parts.port or 443, timeout=10, context=unverified)
    try:
        connection.request("GET", CLUSTER_INFO)
        return dict(json.loads(connection.getresponse().read(LARGEST_ANSWER))["data"])
    except (OSError, http.client.HTTPException) as error:
        raise SlipwayError(f"No answer from {url}: {error}") from None
    except (KeyError, TypeError, ValueError):
        raise SlipwayError(f"{url} is not a server of a Slipway cluster") from None
    finally:
        connection.close()


def _look(api: Api, name: str) -> ClusterView:
    node = api.get(f"/api/v1/nodes/{name}")
    return replace(cluster_record(api), nodes={name: nodes.summary(node)} if node else {})
