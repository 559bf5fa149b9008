"""Text, booleans and numbers, whether they arrive as written or as YAML has already read them."""

from __future__ import annotations

import base64
import re
import ssl
from typing import Any

from .report import Invalid, kind_of, shown

_TRUE = ("true", "t", "yes", "y", "on", "1")
_FALSE = ("false", "f", "no", "n", "off", "0")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def is_empty(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value is None or value in ([], {}, ())


def is_integer(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def string(value: Any) -> str:
    """A number or boolean is refused, since YAML has already turned 012345 into 5349 and `no` into false."""
    if not isinstance(value, str):
        raise Invalid(f"This must be text, but YAML read it as {kind_of(value)}.", "Quote it.")
    return str(value)


def verbatim(value: Any) -> str:
    line = string(value).strip("\r\n")
    if _CONTROL.search(line):
        raise Invalid("The value holds a line break or another control character.", "Write it on one line.")
    return line


def text(value: Any) -> str:
    return verbatim(string(value).strip())


def matching(value: Any, pattern: str, what: str, remedy: str) -> str:
    word = text(value)
    if len(word) > 512 or not re.fullmatch(pattern, word, re.ASCII):
        raise Invalid(f"{shown(word)} is not {what}.", remedy)
    return word


def boolean(value: Any) -> bool:
    word = str(value).strip().lower() if isinstance(value, (str, int)) else ""
    if word not in _TRUE + _FALSE:
        raise Invalid("The value is neither true nor false.", "Write true or false.")
    return word in _TRUE


def number(value: Any, lowest: int = 0, highest: int = 2**31 - 1) -> int:
    if isinstance(value, str) and re.fullmatch(r"\+?[0-9]{1,10}", value.strip()):
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int) or not lowest <= value <= highest:
        raise Invalid(f"The value is not a whole number from {lowest} to {highest}.", "Write one in digits alone.")
    return int(value)


def port(value: Any) -> int:
    return number(value, 1, 65535)


def port_range(value: Any) -> str:
    written = matching(value, r"\d+ *[-+] *\d+", "a range of ports", "Write it as 30000-32767.")
    first, second = re.split(r"[-+]", written)
    # Port 0 cannot be a NodePort, so a range that starts there means the same as one from 1.
    low = port(number(first) or 1)
    high = port(number(first) + number(second) if "+" in written else second)
    if low > high:
        raise Invalid(f"The range {written} runs backwards.", f"Write {high}-{low}.")
    return f"{low}-{high}"


def mode(value: Any) -> int:
    if isinstance(value, int) and not isinstance(value, bool):
        # In a mapping 0644 arrives as 420 and 644 as 644. Of the two readings, only one is a mode that anyone wants.
        readings = [value, int(str(value), 8)] if 0 < value <= 777 and set(str(value)) <= set("01234567") else [value]
        usual = [reading for reading in readings if _is_usual_mode(reading)]
        if len(usual) != 1:
            raise Invalid("YAML read the mode as a number, which leaves its meaning open.", 'Quote it, as in "0640".')
        return int(usual[0])
    return int(matching(value, r"(0o?)?[0-7]{3}", "a file mode", 'Write it in octal, as in "0640".')[-3:], 8)


def _is_usual_mode(bits: int) -> bool:
    return 0o400 <= bits <= 0o666 and set(f"{bits:o}") <= set("046")


def comma_separated(value: Any) -> list[str]:
    return [part.strip() for part in re.split(r"[,\n]", string(value)) if part.strip()]


def certificates(text: str, before: int = 0) -> list[str]:
    """One PEM text for each certificate. `before` counts those of earlier texts, for messages."""
    found: list[str] = []
    if "PRIVATE KEY-----" in text:
        raise Invalid("It holds a private key, which every host would get.", "Give only the CA's certificate.")
    blocks = text.split("-----BEGIN CERTIFICATE-----")[1:]
    if not blocks:
        remedy = "Give the text, for example with \"{{ lookup('file', 'site-ca.pem') }}\"."
        raise Invalid("This is not a certificate in PEM form.", remedy)
    for block in blocks:
        body, end, __ = block.partition("-----END CERTIFICATE-----")
        try:
            der = base64.b64decode("".join(body.split()) if end else "", validate=True)
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=der)
        except (ValueError, ssl.SSLError):
            place = before + len(found) + 1
            raise Invalid(f"Certificate {place} is damaged or cut short.", "Copy it again.") from None
        found.append(ssl.DER_cert_to_PEM_cert(der))
    return found
