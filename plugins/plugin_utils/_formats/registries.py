"""Reads k3s's registries.yaml and turns it into upstream containerd's hosts.toml files."""

from __future__ import annotations

import base64
import ipaddress
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from ...module_utils._base.errors import SlipwayError
from . import toml_writer
from .unknown_keys import describe_unknown

WILDCARD = "*"
HEADER = "# Written by Slipway. The next run undoes changes made here.\n"

_CONFIG_KEYS = ("auth", "tls")
_SECTIONS = ("endpoint", "rewrite", "auth", "tls", "mirrors", "configs")
_SETTINGS = ("ca_file", "cert_file", "key_file", "insecure_skip_verify")
_DOCKER_HUB = {"docker.io": "registry-1.docker.io"}
_HOST = re.compile(r"(?:\[(?P<ipv6>[0-9A-Fa-f:.]+)\]|(?P<name>[A-Za-z0-9][\w.-]*))(?::(?P<port>[0-9]{1,5}))?", re.ASCII)
_PATH = re.compile(r"(?:/(?:[\w.~:+=-]|%[0-9A-Fa-f]{2})*)*", re.ASCII)
_WHOLE_NAME = re.compile(r"\^?\(\^?\.[*+]\$?\)\$?")
_FIXED_PREFIX = re.compile(r"((?:[a-z0-9][a-z0-9._-]*/)*)\$(?:1|\{1\})")
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Endpoint:
    scheme: str
    host: str
    path: str = "/v2"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}{self.path}"


@dataclass(frozen=True)
class Tls:
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    insecure_skip_verify: bool = False


@dataclass(frozen=True, repr=False)
class Auth:
    username: str = ""
    password: str = ""
    auth: str = ""
    identity_token: str = ""


@dataclass(frozen=True)
class Registries:
    """`mirrors` is keyed by the registry in an image's name; `tls` and `auth` by the host that is contacted."""

    mirrors: Mapping[str, tuple[Endpoint, ...]] = field(default_factory=dict)
    tls: Mapping[str, Tls] = field(default_factory=dict)
    auth: Mapping[str, Auth] = field(default_factory=dict)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    # A warning for each key that was left out.
    strays: tuple[str, ...] = field(default=(), compare=False)


def parse(document: Any, source: str) -> Registries:
    top = _mapping(document, source, ("mirrors", "configs", "auths"))
    mirrors = {
        name: _mirror(name, entry, f"{source}: mirrors.{name}")
        for name, entry in _by_host(top.get("mirrors"), f"{source}: mirrors").items()
    }
    tls: dict[str, Tls] = {}
    auth: dict[str, Auth] = {}
    for name, entry in _by_host(top.get("auths"), f"{source}: auths").items():
        auth[_DOCKER_HUB.get(name, name)] = _auth(name, entry, f"{source}: auths.{name}")
    configs, strays = _without_strays(top.get("configs"), f"{source}: configs")
    for name, entry in _by_host(configs, f"{source}: configs").items():
        where, host = f"{source}: configs.{name}", _DOCKER_HUB.get(name, name)
        config = _mapping(entry, where, _CONFIG_KEYS)
        if config.get("tls") is not None:
            tls[host] = _tls(config["tls"], f"{where}.tls")
        if config.get("auth") is not None:
            auth[host] = _auth(name, config["auth"], f"{where}.auth")
    auth = {host: login for host, login in auth.items() if login != Auth()}
    secrets = {form for login in auth.values() for form in _secret_forms(login)}
    # Longest first, so that masking one secret never leaves a part of another behind.
    return Registries(mirrors, tls, auth, tuple(sorted(secrets, key=lambda secret: (-len(secret), secret))), strays)


def _without_strays(configs: Any, where: str) -> tuple[dict[Any, Any], tuple[str, ...]]:
    """k3s skips a key that it does not know, so files in use have some. A misplaced login is still refused."""
    kept, strays = {}, []
    for name, entry in _mapping(configs, where).items():
        if name in (*_SECTIONS, *_SETTINGS) and not _holds_login(name, entry):
            strays.append(f"{where}: `{name}` stands where a registry's name belongs, and has no effect.")
        elif isinstance(entry, Mapping):
            unknown = [key for key in entry if key not in _CONFIG_KEYS and not _holds_login(key, entry[key])]
            strays += [f"{where}: {describe_unknown(key, _CONFIG_KEYS)} It has no effect." for key in unknown]
            kept[name] = {key: value for key, value in entry.items() if key not in unknown}
        else:
            kept[name] = entry
    return kept, tuple(strays)


def _holds_login(key: Any, value: Any) -> bool:
    keys = [key, *value] if isinstance(value, Mapping) else [key]
    return any(re.match("auth|user|pass|identity", str(each), re.IGNORECASE) for each in keys)


def hosts_files(registries: Registries, directory: str, mirrors_only: bool) -> dict[str, str]:
    """With `mirrors_only`, a registry that has mirrors is never contacted itself."""
    return {
        f"{directory.rstrip('/')}/{'_default' if name == WILDCARD else name}/hosts.toml": HEADER
        + toml_writer.dumps(_hosts_document(registries, name, mirrors_only))
        for name in sorted(_described(registries))
    }


def _described(registries: Registries) -> set[str]:
    """The registries that get a file of their own, and so do not follow the wildcard."""
    names = {name for name, endpoints in registries.mirrors.items() if endpoints}
    names |= {host for host, tls in registries.tls.items() if tls != Tls() or WILDCARD in registries.tls}
    return names | {alias for alias, host in _DOCKER_HUB.items() if host in names & set(registries.tls)}


def sources_of(registries: Registries, name: str, mirrors_only: bool) -> list[Endpoint]:
    """Where a pull from the registry `name` is tried, in order."""
    mirrors = registries.mirrors.get(name if name in _described(registries) else WILDCARD, ())
    return list(mirrors if mirrors and mirrors_only else dict.fromkeys([*mirrors, _endpoint(name, name)]))


def tls_of(registries: Registries, endpoint: Endpoint | None) -> Tls:
    return registries.tls.get(endpoint.host if endpoint else WILDCARD) or registries.tls.get(WILDCARD, Tls())


def tls_files(registries: Registries) -> list[str]:
    return sorted(
        {path for tls in registries.tls.values() for path in (tls.ca_file, tls.cert_file, tls.key_file) if path}
    )


def doubts(registries: Registries) -> Iterator[str]:
    """What is valid, and most likely not what was meant."""
    yield from registries.strays
    contacted = {endpoint.host for endpoints in registries.mirrors.values() for endpoint in endpoints}
    for host, login in registries.auth.items():
        if login.username and not (login.password or login.auth or login.identity_token):
            yield f"The login for the registry {host} has a username and no password."
        for other in sorted(contacted - registries.auth.keys()) if host not in contacted else ():
            if other.rpartition(":")[0] == host:
                yield f"The login for the registry {host} is not sent to the endpoint {other}. Give it the port too."


def _hosts_document(registries: Registries, name: str, mirrors_only: bool) -> dict[str, Any]:
    mirrors = list(registries.mirrors.get(name, ()))
    server = _own_endpoint(name)
    if mirrors and (mirrors_only or mirrors[-1] == server):
        # containerd always ends with `server`, and takes the real registry if there is none.
        server = mirrors.pop()
    document: dict[str, Any] = {"server": server.url} if server else {}
    document.update(_host_settings(registries, server))
    # containerd 1.7 ignores a file that has no `host` table, so an empty one is written too.
    document["host"] = {
        mirror.url: {"capabilities": ["pull", "resolve"], **_host_settings(registries, mirror)} for mirror in mirrors
    }
    return document


def _host_settings(registries: Registries, endpoint: Endpoint | None) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if endpoint and endpoint.path != "/v2":
        settings["override_path"] = True
    # Any TLS setting makes containerd try HTTPS first, even where the endpoint says http.
    if endpoint and endpoint.scheme == "http":
        return settings
    tls = tls_of(registries, endpoint)
    if tls.ca_file:
        settings["ca"] = [tls.ca_file]
    if tls.cert_file:
        settings["client"] = [[tls.cert_file, tls.key_file]]
    if tls.insecure_skip_verify:
        settings["skip_verify"] = True
    return settings


def _own_endpoint(name: str) -> Endpoint | None:
    return None if name == WILDCARD else _endpoint(name, name)


def _mirror(name: str, entry: Any, where: str) -> tuple[Endpoint, ...]:
    mirror = _mapping(entry, where, ("endpoint", "rewrite"))
    listed = mirror.get("endpoint") or []
    items = listed if isinstance(listed, (list, tuple)) else [listed]
    endpoints = [_endpoint(item, f"{where}.endpoint[{index}]") for index, item in enumerate(items)]
    prefix = _rewrite_prefix(mirror.get("rewrite"), f"{where}.rewrite")
    if prefix:
        own = _own_endpoint(name)
        if all(endpoint == own for endpoint in endpoints):
            raise SlipwayError(f"{where}.rewrite applies only to mirrors, and there is none. Add an `endpoint`.")
        endpoints = [each if each == own else replace(each, path=f"{each.path}/{prefix}") for each in endpoints]
    return tuple(dict.fromkeys(endpoints))


def _rewrite_prefix(rewrite: Any, where: str) -> str:
    rules = list(_mapping(rewrite, where).items())
    if not rules:
        return ""
    prefix = _FIXED_PREFIX.fullmatch(str(rules[0][1]))
    if len(rules) > 1 or not prefix or not _WHOLE_NAME.fullmatch(str(rules[0][0])):
        raise SlipwayError(
            f"{where}: upstream containerd cannot rewrite image names; it can only put a fixed prefix before all of "
            'them. Use the single rule `"^(.*)$": "PREFIX/$1"`, or store the images under their own names.'
        )
    return prefix[1].rstrip("/")


def _endpoint(value: Any, where: str) -> Endpoint:
    text = _text(value, where).strip()
    if "@" in text:
        raise SlipwayError(f"{where} holds a login, which containerd would ignore. Move it to `configs.HOST.auth`.")
    scheme, __, rest = text.rpartition("://")
    host, slash, path = rest.partition("/")
    if scheme.lower() not in ("", "http", "https") or not _is_host(host) or not _PATH.fullmatch(slash + path):
        raise SlipwayError(
            f"{where} is not a registry address. Write one address an item, as `https://HOST[:PORT][/PATH]` "
            "or `http://...`, with an IPv6 address in brackets."
        )
    path = "/" + ("/".join(filter(None, path.split("/"))) or "v2")
    return Endpoint(scheme.lower() or _default_scheme(host), _DOCKER_HUB.get(host, host), path)


def _default_scheme(host: str) -> str:
    local = re.fullmatch(r"(?:localhost|127(?:\.[0-9]+){3}|\[::1\]):([0-9]+)", host)
    return "http" if local and local[1] != "443" else "https"


def _is_host(text: str) -> bool:
    parts = _HOST.fullmatch(text)
    if not parts or not 0 < int(parts["port"] or 443) < 65536:
        return False
    try:
        ipaddress.IPv6Address(parts["ipv6"] or "::")
    except ValueError:
        return False
    return True


def _by_host(value: Any, where: str) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for position, (key, entry) in enumerate(_mapping(value, where).items(), 1):
        name = re.sub(r"^https?://|/(?:v[12]/?)?$", "", str(key).strip())
        if name in _SECTIONS:
            raise SlipwayError(f"{where}: `{name}` stands where a registry's name belongs. Check the indentation.")
        if name != WILDCARD and not _is_host(name):
            raise SlipwayError(
                f'{where}: key number {position} is not a registry. Write `HOST`, `HOST:PORT` or `"*"`, '
                "with no path and no other wildcard."
            )
        if name in entries:
            raise SlipwayError(f"{where} names {name} twice. Keep one entry.")
        entries[name] = entry
    return entries


def _tls(value: Any, where: str) -> Tls:
    entry = _mapping(value, where, _SETTINGS)
    files = {key: _text(entry.get(key), f"{where}.{key}") for key in ("ca_file", "cert_file", "key_file")}
    for key, path in files.items():
        if path and not (path.startswith("/") and path.isprintable()):
            raise SlipwayError(f"{where}.{key} is not an absolute path. Give the full path of a file on the host.")
    if files["key_file"] and not files["cert_file"]:
        raise SlipwayError(f"{where} has `key_file` but no `cert_file`. Give both.")
    skip = _BOOLEANS.get(str(entry.get("insecure_skip_verify") or False).lower())
    if skip is None:
        raise SlipwayError(f"{where}.insecure_skip_verify is not a boolean. Write true or false.")
    return Tls(**files, insecure_skip_verify=skip)


def _auth(name: str, value: Any, where: str) -> Auth:
    entry = _mapping(value, where, ("username", "password", "auth", "identity_token"))
    login = Auth(**{key: _text(text, f"{where}.{key}") for key, text in entry.items()})
    if name == WILDCARD and login != Auth():
        raise SlipwayError(f"{where}: containerd has no login for all registries. Give it under each host's name.")
    if login.password and not login.username:
        raise SlipwayError(f"{where} has `password` but no `username`. Give both, or use `identity_token`.")
    if login.auth and ":" not in _decoded(login.auth):
        raise SlipwayError(f"{where}.auth is not the base64 of USER:PASSWORD. Use `username` and `password` instead.")
    return login


def _decoded(auth: str) -> str:
    try:
        return base64.b64decode(re.sub(r"[\r\n]", "", auth), validate=True).decode("utf-8", "replace")
    except ValueError:
        return ""


def _secret_forms(login: Auth) -> set[str]:
    plain = {login.password, login.identity_token, login.auth, _decoded(login.auth).partition(":")[2]} - {""}
    forms = set(plain)
    for secret in plain:
        in_toml = toml_writer.dumps({"k": secret})[len('k = "') : -len('"\n')]
        forms |= {in_toml, json.dumps(secret)[1:-1], quote(secret, safe="")}
    if login.password:
        forms.add(base64.b64encode(f"{login.username}:{login.password}".encode()).decode())
    return forms


def _mapping(value: Any, where: str, known: Sequence[str] = ()) -> Mapping[Any, Any]:
    if value is None or value == "":
        return {}
    if not isinstance(value, Mapping):
        example = f"`{known[0]}: ...`" if known else "`name: ...`"
        raise SlipwayError(f"{where} must be a mapping. Write its entries as {example}, with no dash before them.")
    for key in value:
        if known and key not in known:
            raise SlipwayError(f"{where}: {describe_unknown(key, known)}")
    return value


def _text(value: Any, where: str) -> str:
    if value is not None and not isinstance(value, str):
        raise SlipwayError(f"{where} must be text. Quote it.")
    if re.search("[\ud800-\udfff]", value or ""):
        raise SlipwayError(f"{where} is not valid UTF-8. Save it as UTF-8.")
    return str(value or "")
