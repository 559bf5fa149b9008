"""The versions that a new cluster gets where the inventory names none."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ....module_utils._base.version_numbers import numbers
from ....module_utils._model.survey import ProbeMirror, Survey
from ..._formats import releases, support, version_table
from ..._formats.releases import DEFAULTS, EARLIER_DEFAULTS
from ..._options.settings import Settings
from ..._options.variables import Variables
from .survey_request import argument_key

# The end of a release file's URL, as far back as its version.
_VERSION = r"(\d+\.\d+\.\d+)"
_FILES = {
    "kubernetes": rf"(?:v{_VERSION}/bin/linux/\w+/)?kube(?:let|ctl|-[a-z-]+)",
    "etcd": rf"etcd-v{_VERSION}-linux-\w+\.tar\.gz",
    "containerd": rf"containerd(?:-static)?-{_VERSION}-linux-\w+\.tar\.gz",
    "runc": rf"(?:v{_VERSION}/)?runc\.\w+",
    "cni": rf"cni-plugins-linux-\w+-v{_VERSION}\.tgz",
}


def pinned(variables: Variables) -> dict[str, str]:
    # Helm is a tool of the addons, and no part of a node.
    own = {package: version for package, version in variables.versions.items() if package != "helm"}
    return {**own, **({"kubernetes": variables.version} if variables.version else {})}


def versions_in(names: Iterable[str]) -> dict[str, list[str]]:
    """By package, the versions of these files, the newest first. That of a bare name like `kubelet` is empty."""
    found: dict[str, set[str]] = {}
    for name in names:
        for package, pattern in _FILES.items():
            if match := re.search(rf"(?:^|/){pattern}$", name):
                found.setdefault(package, set()).add(match[1] or "")
    return {package: sorted(versions, key=numbers, reverse=True) for package, versions in found.items()}


def _checksummed(variables: Variables) -> dict[str, list[str]]:
    """A bare name belongs to the defaults that the other names show, and else to those of 0.2.0."""
    found = versions_in(variables.checksums)
    meant = DEFAULTS if any(DEFAULTS[package] in versions for package, versions in found.items()) else EARLIER_DEFAULTS
    return {package: [version or meant[package] for version in versions] for package, versions in found.items()}


def choose(variables: Variables, available: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """`available` is what the bundle or the mirror is known to have. A package that it leaves out may be any."""
    fixed, checksummed = pinned(variables), _checksummed(variables)

    def candidates(package: str) -> Sequence[str]:
        if package in fixed:
            return [fixed[package]]
        offered, summed = available.get(package, ()), checksummed.get(package, ())
        both = [version for version in summed if version in offered]
        return both or offered or summed or [DEFAULTS[package], EARLIER_DEFAULTS[package]]

    chosen = {package: candidates(package)[0] for package in DEFAULTS}
    pairs = [(kubernetes, each) for kubernetes in candidates("kubernetes") for each in candidates("containerd")]
    # If none fits, the oldest Kubernetes with the newest containerd comes nearest.
    nearest = candidates("kubernetes")[-1], chosen["containerd"]
    chosen["kubernetes"], chosen["containerd"] = next((pair for pair in pairs if support.fit(*pair)), nearest)
    return chosen


def for_host(settings: Settings, survey: Survey) -> dict[str, str]:
    variables = settings.variables
    available = versions_in(survey.bundle.files) if variables.airgap_dir else survey.mirror
    chosen, earlier = choose(variables, available), EARLIER_DEFAULTS["kubernetes"]
    if not variables.version and _has_removed_argument(settings, chosen["kubernetes"]):
        # The inventory was written for that version.
        return choose(replace(variables, version=earlier), available)
    return chosen


def _has_removed_argument(settings: Settings, kubernetes: str) -> bool:
    return any(
        fnmatchcase(argument_key(argument), pattern)
        for option, patterns in version_table.kubernetes(kubernetes).refused.items()
        for argument in settings[option]
        for pattern in patterns
    )


def mirror_probe(variables: Variables, survey: Survey) -> ProbeMirror | None:
    """None if no version depends on what the mirror has."""
    unset = DEFAULTS.keys() - pinned(variables).keys() - _checksummed(variables).keys()
    if not (variables.mirror and unset and survey.architecture in releases.ARCHITECTURES):
        return None
    urls: dict[str, list[list[str]]] = {package: [] for package in sorted(unset)}
    for versions in (DEFAULTS, EARLIER_DEFAULTS):
        downloads = releases.downloads(versions, survey, variables.mirror, server=True, runtime=True, cni_bin="")
        of_package = {package: each.url for each in downloads for package in versions_in([each.url])}
        for package in urls:
            urls[package].append([versions[package], of_package[package]])
    return ProbeMirror(urls, variables.env, variables.ca_certificates)
