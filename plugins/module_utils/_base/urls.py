"""An address and a port as one text, with IPv6 in brackets."""

from __future__ import annotations


def url_for(address: str, port: int | str) -> str:
    bare = address.strip("[]")
    return f"https://[{bare}]:{port}" if ":" in bare else f"https://{bare}:{port}"


def join(host: str, port: int | str) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
