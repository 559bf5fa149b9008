"""Where the lab keeps things, and the names and addresses of its hosts."""

from __future__ import annotations

import json
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from .system import LabError

CHECKOUT = Path(__file__).resolve().parent.parent
OUTPUT = CHECKOUT / ".lab"
KUBECONFIG = OUTPUT / "kubeconfig"
CACHE = Path(os.environ.get("SLIPWAY_CACHE") or Path.home() / ".cache/slipway").resolve() / "lab"

# One lab per machine, at a fixed place, so that any clone can drive it or take it down.
STATE = Path("/var/lib/slipway-lab")
TOOLS = STATE / "bin"
FILES = STATE / "files"
# Links to the release sets that were asked for, and a file for each part of the mirror that is switched off.
RELEASE_SETS = STATE / "releases"
SWITCHED_OFF = STATE / "off"
# A file for each download that the mirror has cut off once.
CUT = STATE / "cut"
# Links to the image and the apt source of each kind of host that was asked for: `image/KIND` and `apt/KIND`.
KINDS_IN_USE = STATE / "kinds"
LOCK = Path("/run/slipway-lab.lock")

GATEWAY = "192.0.2.1"
MIRROR_PORT = 8080
MIRROR = f"http://{GATEWAY}:{MIRROR_PORT}"
REGISTRY_PORT = 5000
REGISTRY = f"{GATEWAY}:{REGISTRY_PORT}"
PRIVATE_MIRROR_PORT = 8443
PRIVATE_REGISTRY_PORT = 5443
PROXY_PORT = 3128
S3_PORT = 8333

USER, PASSWORD = "labuser", "lab-password-7391"
# The registry reads only bcrypt, which Python cannot write.
PASSWORD_BCRYPT = "$2b$04$slipwaylabslipwaylabsumXVdYElOhli8tl2nXPZ4lEG4nn7mrxq"

SERVICES = ("mirror", "apt", "registry", "proxy", "s3")
SUPPLIED = "supplied"
VERSIONS = ("default", "old", "new", "broken", SUPPLIED)
DEFAULT_KIND, DEBIAN_12, VM = KINDS = ("debian13", "debian12", "vm")

# By a name's letter: the number that addresses count from, and how many hosts fit.
_RANGES = {"j": (9, 1), "s": (10, 10), "a": (20, 200)}


@dataclass(frozen=True)
class Host:
    name: str

    def __post_init__(self) -> None:
        match = re.fullmatch(r"([jsa])([1-9][0-9]{0,2})", self.name)
        if not match or int(match[2]) > _RANGES[match[1]][1]:
            raise LabError(f"{self.name!r} is not a lab host's name. Use s1 to s10, a1 to a200, or j1.")

    @property
    def group(self) -> str:
        return {"j": "jump", "s": "server", "a": "agent"}[self.name[0]]

    @property
    def number(self) -> int:
        """The last number of each of its addresses."""
        return _RANGES[self.name[0]][0] + int(self.name[1:])

    @property
    def address(self) -> str:
        return f"192.0.2.{self.number}"

    @property
    def directory(self) -> Path:
        return STATE / "hosts" / self.name

    @property
    def disk(self) -> Path:
        return self.directory / "disk"

    @property
    def second_nic(self) -> Path:
        """Exists if the host has an eth1."""
        return self.directory / "eth1"

    @property
    def kind_file(self) -> Path:
        return self.directory / "kind"

    @property
    def kind(self) -> str:
        return self.kind_file.read_text() if self.kind_file.exists() else DEFAULT_KIND

    @property
    def kernel_arguments(self) -> Path:
        """What a virtual machine adds to its kernel's command line."""
        return self.disk / "cmdline"


JUMP = Host("j1")


def existing_hosts() -> list[Host]:
    return sorted((Host(path.name) for path in STATE.glob("hosts/*")), key=lambda host: host.number)


@dataclass(frozen=True)
class Builds:
    """The directories in the cache that a lab runs from."""

    image: str
    apt: str
    releases: str
    registry: str

    def save(self) -> None:
        (STATE / "builds.json").write_text(json.dumps(asdict(self)))

    @classmethod
    def in_use(cls) -> Builds | None:
        try:
            return cls(**json.loads((STATE / "builds.json").read_text()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    @classmethod
    def required(cls) -> Builds:
        builds = cls.in_use()
        if builds is None:
            raise LabError("The lab is down. Start it with `lab/lab up`.")
        return builds

    def versions(self) -> dict[str, str]:
        return versions_in(Path(self.releases))


def versions_in(releases: Path) -> dict[str, str]:
    return dict(json.loads((releases / "versions.json").read_text()))


def supplied_versions() -> dict[str, str]:
    """Of the release files that a developer has named in SLIPWAY_RELEASES."""
    return versions_in(RELEASE_SETS / SUPPLIED) if (RELEASE_SETS / SUPPLIED).exists() else {}
