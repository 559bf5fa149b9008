"""A site's way out to the network: its proxies and its own CAs."""

from __future__ import annotations

import base64
import contextlib
import ipaddress
import os
import ssl
import urllib.request
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

PROXY_NAMES = ("http_proxy", "https_proxy", "no_proxy")


def in_both_cases(env: Mapping[str, str]) -> dict[str, str]:
    """apt and curl read `http_proxy` only, and other programs prefer `HTTP_PROXY`."""
    found = dict(env)
    for name in PROXY_NAMES:
        for given, other in ((name, name.upper()), (name.upper(), name)):
            if given in env:
                found.setdefault(other, env[given])
    return found


def shown(url: str) -> str:
    """A query may hold a token."""
    return _without_login(url).partition("?")[0]


def _without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


@dataclass(frozen=True)
class Network:
    # Laid over the process's own environment.
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    # PEM text, trusted besides the system's CAs.
    ca_certificates: Sequence[str] = ()

    @property
    def environment(self) -> dict[str, str]:
        return {**in_both_cases(os.environ), **in_both_cases(self.env)}

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        # Python 3.13 turns this on, and would refuse many a company's CA that apt and containerd accept.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        file, directory = self.env.get("SSL_CERT_FILE"), self.env.get("SSL_CERT_DIR")
        if file or directory:
            context.load_verify_locations(file or None, directory or None)
        if self.ca_certificates:
            context.load_verify_locations(cadata="".join(self.ca_certificates))
        return context

    def open(self, url: str, timeout: float) -> Any:
        """A login in the URL is sent as basic authentication."""
        handlers = (_Proxies(self.environment), _Login(url), urllib.request.HTTPSHandler(context=self._tls))
        return urllib.request.build_opener(*handlers).open(_without_login(url), timeout=timeout)


def is_exempt(url: str, no_proxy: str) -> bool:
    """As urllib decides, and also by address ranges, as the cluster's components do."""
    parts = urlsplit(url)
    entries = no_proxy.replace(",", " ").split()
    for entry in entries:
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(parts.hostname or "") in ipaddress.ip_network(entry, strict=False):
                return True
    names = {"no": ",".join(entry.removeprefix("*") for entry in entries)}
    return "*" in entries or bool(urllib.request.proxy_bypass_environment(parts.netloc, names))  # type: ignore[attr-defined]


class _Proxies(urllib.request.ProxyHandler):
    def __init__(self, env: Mapping[str, str]) -> None:
        given = {scheme: env.get(f"{scheme}_proxy", "") for scheme in ("http", "https")}
        super().__init__({scheme: url if "://" in url else f"http://{url}" for scheme, url in given.items() if url})
        self._no_proxy = env.get("no_proxy", "")

    def proxy_open(self, req: urllib.request.Request, proxy: str, type: str) -> Any:
        return None if is_exempt(req.full_url, self._no_proxy) else super().proxy_open(req, proxy, type)


class _Login(urllib.request.BaseHandler):
    """The login follows a redirect within its site, and never to another."""

    def __init__(self, url: str) -> None:
        self._parts, self._site = urlsplit(url), urlsplit(shown(url))[:2]

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        if self._parts.username is not None and urlsplit(request.full_url)[:2] == self._site:
            login = f"{unquote(self._parts.username)}:{unquote(self._parts.password or '')}"
            request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
        return request

    https_request = http_request
