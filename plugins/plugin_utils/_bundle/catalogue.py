"""What a bundle holds. Release files lie at the paths that a mirror would serve them at."""

from __future__ import annotations

import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...module_utils._base.errors import SlipwayError
from ...module_utils._model.survey import Bundle

NAME = "slipway-bundle.json"
FORMAT = 1
LARGEST = 8 << 20
_K3S_ARTIFACT = re.compile(r"k3s(-(amd64|arm64|armhf))?|k3s-airgap-images.*|k3s-install\.sh|k3s-selinux.*\.rpm")
_PATH = re.compile(r"(\w[\w.+@-]*/)*\w[\w.+@-]*")


@dataclass
class Catalogue:
    # The checksum of each path.
    files: dict[str, str] = field(default_factory=dict)
    # By architecture, the path of each image.
    images: dict[str, dict[str, str]] = field(default_factory=dict)
    # The URLs of optional files that do not exist, so that no later run asks again.
    unpublished: list[str] = field(default_factory=list)
    finished: bool = False

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2, sort_keys=True) + "\n"


def located(directory: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(directory)))


def read(root: Path) -> Catalogue | None:
    """None where there is no bundle yet."""
    try:
        if not (root / NAME).exists():
            _refuse_k3s(root)
            return None
        with (root / NAME).open("rb") as stream:
            return parse(stream.read(LARGEST), str(root / NAME))
    except OSError as error:
        raise SlipwayError(f"{error.filename} cannot be read on the controller: {error.strerror}.") from None


def parse(text: bytes, where: str) -> Catalogue:
    try:
        document = json.loads(text)
        if document.pop("format") > FORMAT:
            raise SlipwayError(f"{where} was written by a later Slipway. Update Slipway, or make the bundle again.")
        found = Catalogue(**document)
        paths = [*found.files, *(path for own in found.images.values() for path in own.values())]
        found.unpublished = list(map(str, found.unpublished))
        if all(map(_PATH.fullmatch, paths)) and all(re.fullmatch("[0-9a-f]{64}", sha) for sha in found.files.values()):
            return found
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise SlipwayError(f"{where} is damaged. Copy it again, or delete it and run the playbook bundle.")


def _refuse_k3s(root: Path) -> None:
    artifacts = sorted(filter(_K3S_ARTIFACT.fullmatch, os.listdir(root))) if root.exists() else []
    if artifacts:
        raise SlipwayError(
            f"{root} holds k3s's files ({', '.join(artifacts[:4])}), and Slipway installs upstream Kubernetes. "
            "Name a new directory, and fill it with the playbook bundle."
        )


def survey(directory: str) -> Bundle:
    """For the plan: the files that are really there, or the problem."""
    root = located(directory)
    try:
        found = read(root)
    except SlipwayError as error:
        return Bundle(problem=str(error))
    if found is None or not found.finished:
        state = "is an unfinished bundle" if found else "holds no bundle" if root.exists() else "does not exist"
        return Bundle(problem=f"{root} on the controller {state}. Fill it with the playbook bundle.")
    files = {path: sha256 for path, sha256 in found.files.items() if os.access(root / path, os.R_OK)}
    return Bundle(str(root), files, found.images)
