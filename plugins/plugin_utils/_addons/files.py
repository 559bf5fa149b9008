"""Finds and reads the addons' files on the controller."""

from __future__ import annotations

import fnmatch
import gzip
import io
import os
import tarfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...module_utils._base.errors import SlipwayError
from .._options.report import Invalid
from .documents import MAX_BYTES, too_large

SUFFIXES = (".yaml", ".yml", ".json")
VAULT_HEADER = b"$ANSIBLE_VAULT;"
MOST_FILES = 20_000


def _needs_ansible(path: Path) -> bytes:
    raise SlipwayError(f"{path} is a template or is encrypted, and cannot be read here.")


@dataclass
class Files:
    # Where a relative path is looked for, in order.
    search: Sequence[str] = (".",)
    render: Callable[[Path], bytes] = _needs_ansible
    decrypt: Callable[[Path], bytes] = _needs_ansible
    # What is left of the limit, which holds for all addons together.
    room: int = MAX_BYTES

    def spend(self, size: int, source: str) -> None:
        if size > self.room:
            raise too_large(source)
        self.room -= size

    def find(self, name: str, folder: str = "files", remedy: str = "Correct the path.") -> Path:
        wanted = os.path.expanduser(name)
        for directory in self.search:
            for place in (os.path.join(directory, wanted), os.path.join(directory, folder, wanted)):
                if os.path.exists(place):
                    return Path(place)
        where = "" if os.path.isabs(wanted) else f", in {' or '.join(map(os.path.abspath, self.search))}"
        raise Invalid(f"{name} does not exist on the controller{where}.", remedy)

    def read(self, paths: Sequence[Path]) -> Iterator[bytes]:
        """Measures all before it reads any."""
        try:
            for path in paths:
                if not path.is_file():
                    raise Invalid(f"{path} is not a regular file.", "Correct the path, or the link.")
                self.spend(path.stat().st_size, str(path))
            for path in paths:
                data = path.read_bytes()
                yield self.decrypt(path) if data.startswith(VAULT_HEADER) else data
        except OSError as error:
            raise _unreadable(error) from None

    def content(self, path: Path) -> bytes:
        return next(self.read([path]))

    def manifests(self, name: str) -> list[tuple[str, bytes]]:
        """Of a directory, those files that k3s would apply, in the order of their paths."""
        root = self.find(name)
        if not root.is_dir():
            return [(name, self.content(root))]
        if (root / "Chart.yaml").exists():
            raise Invalid(f"{name} is a Helm chart.", "Put it in `chart`, not in `src`.")
        paths = [
            path
            for path in _walk(root, lambda part, __: os.path.basename(part).startswith("."))
            if path.suffix.lower() in SUFFIXES and not os.path.exists(f"{path}.skip")
        ]
        if not paths:
            raise Invalid(f"{name} holds no file that ends in {', '.join(SUFFIXES)}.", "Add one, or remove the addon.")
        return [(os.path.join(name, path.relative_to(root)), data) for path, data in zip(paths, self.read(paths))]

    def chart(self, name: str) -> bytes:
        """A .tgz file. The same directory always gives the same bytes, so that a second run sees no change."""
        root = self.find(name, remedy="Correct the path or, for a chart in a repository, add `repo`.")
        if not root.is_dir():
            return checked_archive(self.content(root), name)
        if not (root / "Chart.yaml").exists():
            raise Invalid(f"{name} has no Chart.yaml.", "Name the chart's own directory. Manifests go in `src`.")
        rules = self.content(root / ".helmignore") if (root / ".helmignore").exists() else b""
        paths = _walk(root, _ignored_by(rules.decode("utf-8-sig", "replace")))
        packed = io.BytesIO()
        with gzip.GzipFile(fileobj=packed, mode="wb", mtime=0) as stream, tarfile.open(None, "w", stream) as archive:
            for path, data in zip(paths, self.read(paths)):
                member = tarfile.TarInfo(f"chart/{path.relative_to(root)}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        return packed.getvalue()


def checked_archive(data: bytes, source: str) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        raise Invalid(f"{source} is not a chart's .tgz file.", "Make one with `helm package`, or name its directory.")
    return data


def _unreadable(error: OSError) -> Invalid:
    return Invalid(f"{error.filename} cannot be read ({error.strerror}).", "Correct that on the controller.")


def _walk(root: Path, left_out: Callable[[str, bool], bool]) -> list[Path]:
    def fail(error: OSError) -> None:
        raise _unreadable(error)

    found: list[Path] = []
    seen = set()
    for directory, folders, names in os.walk(root, onerror=fail, followlinks=True):
        here = Path(directory)
        seen.add(here.resolve())
        folders[:] = [
            name
            for name in sorted(folders)
            if (here / name).resolve() not in seen and not left_out(str(here.relative_to(root) / name), True)
        ]
        found += [here / name for name in names if not left_out(str(here.relative_to(root) / name), False)]
        if len(found) + len(seen) > MOST_FILES:
            raise Invalid(f"{root} holds more than {MOST_FILES} files.", "Name a directory further down.")
    return sorted(found)


def _ignored_by(text: str) -> Callable[[str, bool], bool]:
    """The rules of a .helmignore file. One without a slash is for a name at any depth."""
    rules = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    if any(rule.startswith("!") or "**" in rule for rule in rules):
        raise Invalid(".helmignore has a rule with ! or **.", "Run `helm package`, and name the .tgz file.")

    def matches(rule: str, parts: list[str]) -> bool:
        wanted = rule.strip("/").split("/")
        parts = parts if "/" in rule.rstrip("/") else parts[-1:]
        return len(wanted) == len(parts) and all(map(fnmatch.fnmatchcase, parts, wanted))

    def ignored(path: str, is_directory: bool) -> bool:
        applying = [rule for rule in (".git", "templates/.?*", *rules) if is_directory or not rule.endswith("/")]
        return any(matches(rule, path.split("/")) for rule in applying)

    return ignored
