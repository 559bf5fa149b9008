"""The end of the cluster's CAs. The playbook rotate can replace them only while they are valid."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator

from ....module_utils._pki.lifetime import DAY, YEAR
from ..._formats.faults import Fault
from ..state.model import Host

NOTICE = YEAR


def _first_end(host: Host) -> tuple[float, str]:
    """The seconds that the host's first CA to end has left, by its own clock, and that CA with its date."""
    ends = [(end, name) for name, end in host.survey.expiry.items() if end and name.endswith("ca.crt")]
    if not ends:
        return float("inf"), ""
    end, name = min(ends)
    return end - host.survey.time, f"The CA {name} is valid until {time.strftime('%Y-%m-%d', time.gmtime(end))}"


def faults(hosts: Iterable[Host]) -> Iterator[Fault]:
    for host in hosts:
        left, said = _first_end(host)
        if left <= 0:
            remedy = (
                "If this host's clock is wrong, correct it. If not, see docs/guides/certificates.md, The end of a CA."
            )
            yield Fault(host.name, "", f"{said}, and has expired.", remedy)


def warnings(hosts: Iterable[Host]) -> Iterator[str]:
    left, said = min(map(_first_end, hosts), default=(NOTICE, ""))
    if left < NOTICE:
        when = (
            f"Rotate it within {left // DAY:.0f} days, or the cluster stops working" if left > 0 else "It has expired"
        )
        yield f"{said}. {when}. See docs/guides/certificates.md, The end of a CA."
