"""Reads the sources of the declared addons, and gives what a server needs to apply them."""

from __future__ import annotations

import base64
import hashlib
import os
import ssl
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import SlipwayError
from ...module_utils._base.http import shown
from .._options import secrets
from .._options.report import Invalid, Report
from . import documents, helm_charts, manifests, stored
from .declared import Declared
from .files import Files, checked_archive
from .manifests import Item, merged
from .model import Addons

# Takes URLs and a limit in bytes. Gives each one's content, or what went wrong.
Fetch = Callable[[Sequence[str], int], Sequence["bytes | SlipwayError"]]
SHORTEST_SECRET = 8
# White space, document separators and byte order marks, in UTF-8 or UTF-16.
_BLANK = b" \t\r\n-\0\xef\xbb\xbf\xff\xfe"
MOST_FILES_BLAMED = 10


def load(listed: Sequence[Declared], files: Files, fetch: Fetch, report: Report, airgap_dir: str = "") -> Addons:
    """Never raises: what is wrong is in the result's `faults`, with what `report` held before."""
    loader = _Loader(files, report, airgap_dir)
    urls = list(dict.fromkeys(addon.source for addon in listed if addon.kind == "url" and not airgap_dir))
    if urls:
        loader.fetched = dict(zip(urls, fetch(urls, files.room)))
    for addon in listed:
        with report.reading(addon.variable, addon.name):
            loader.add(addon)
    # After a fault, the chart that a HelmChartConfig is for may only seem to be missing.
    for addon, item in [] if report.faults() else loader.configs:
        with report.reading(addon.variable, f"{addon.name}: {item.origin}"):
            loader.configure(item)
    for addon, item, chart in loader.with_set:
        with report.reading(addon.variable, f"{addon.name}: {item.origin}"):
            chart["values"] = helm_charts.with_set(chart["values"], item.body["spec"]["set"])
    found = list(loader.found.values())
    report.secrets = _secrets(found, report.secrets)
    return Addons(True, found, list(report.faults()), list(report.warnings), sorted(report.secrets))


def _secrets(found: Sequence[Mapping[str, Any]], declared: set[str]) -> set[str]:
    """To star out of messages. A value that is also a name is no secret, and its stars would hide the name."""
    items = [Item("", body) for addon in found for body in addon.get("objects", ())]
    hidden = manifests.secrets_in(items) | secrets.in_registries([addon.get("chart") for addon in found])
    names = "\n".join(
        [*(addon["name"] for addon in found), *(f"{item.kind} {item.namespace}/{item.name}" for item in items)]
    )
    hidden = declared | {secret for secret in hidden if len(secret) >= SHORTEST_SECRET}
    return {secret for secret in hidden if secret not in names}


@dataclass
class _Loader:
    files: Files
    report: Report
    airgap_dir: str
    fetched: Mapping[str, bytes | SlipwayError] = field(default_factory=dict)
    found: dict[str, dict[str, Any]] = field(default_factory=dict)
    configs: list[tuple[Declared, Item]] = field(default_factory=list)
    with_set: list[tuple[Declared, Item, dict[str, Any]]] = field(default_factory=list)
    # The first addon that has each object, and each release.
    objects: dict[tuple[str, ...], tuple[str, Item]] = field(default_factory=dict)
    releases: dict[tuple[str, str], str] = field(default_factory=dict)

    def add(self, addon: Declared) -> None:
        if addon.kind == "chart":
            self._add_chart(addon)
            return
        items = manifests.patched(self._items(addon), addon.patches)
        manifests.secrets_in(items)
        for_helm = [item for item in items if item.group == helm_charts.GROUP]
        if for_helm:
            self._add_around_charts(addon, [item for item in items if item.group != helm_charts.GROUP], for_helm)
        else:
            self._add_objects(addon, addon.name, items)

    def configure(self, item: Item) -> None:
        values = helm_charts.values_of(helm_charts.spec_of(item))
        charts = [each["chart"] for each in self.found.values() if each.get("chart", {}).get("release") == item.name]
        if len(charts) != 1:
            problem = f"HelmChartConfig {item.name} fits {len(charts) or 'no'} chart{'s' * bool(charts)}."
            raise Invalid(problem, f"List one chart named {item.name} in slipway_addons, or remove it.")
        charts[0]["values"] = merged(charts[0]["values"], values)

    def _items(self, addon: Declared) -> list[Item]:
        if addon.kind == "content" and not isinstance(addon.source, str):
            return list(manifests.flattened(addon.source, "content"))
        items: list[Item] = []
        warnings: list[str] = []
        problems, texts = [], self._texts(addon)
        # A failed export leaves such a file, and its objects would be pruned.
        blank = [source for source, data in texts if addon.kind == "src" and not data.strip(_BLANK)]
        if len(blank) == len(texts):
            raise Invalid(f"{addon.source} is empty.", "Fill it, or remove the addon.")
        warnings += [f"{source} is empty. Any objects that it held before are pruned." for source in blank]
        for source, data in texts:
            try:
                items += manifests.items(documents.read(documents.decode(data, source), source, warnings), source)
            except SlipwayError as error:
                problems.append(str(error))
        if problems:
            raise SlipwayError(" ".join(problems[:MOST_FILES_BLAMED]))
        for warning in warnings:
            self.report.warn(addon.variable, f"{addon.name}: {warning}")
        if not items and addon.kind == "url":
            raise Invalid(f"{shown(addon.source)} holds no object.", "Check the address.")
        return items

    def _texts(self, addon: Declared) -> Sequence[tuple[str, bytes]]:
        if addon.kind == "src":
            return self.files.manifests(addon.source)
        if addon.kind == "url":
            source, data = shown(addon.source), self._download(addon)
        elif addon.kind == "template":
            path = self.files.find(addon.source, "templates")
            if not path.is_file():
                raise Invalid(f"{addon.source} is not a file.", "Make an addon of each template.")
            if path.stat().st_size > self.files.room:
                raise documents.too_large(addon.source)
            source, data = f"{addon.source} as rendered", self.files.render(path)
        else:
            source, data = "content", addon.source.encode("utf-8", "surrogatepass")
        self.files.spend(len(data), source)
        return [(source, data)]

    def _download(self, addon: Declared) -> bytes:
        if self.airgap_dir:
            data = self._bundled(stored.manifest(self.airgap_dir, addon.source), addon.source).read_bytes()
        elif isinstance(answer := self.fetched[addon.source], SlipwayError):
            raise answer
        else:
            data = answer
        algorithm, __, expected = addon.checksum.partition(":")
        if expected and (found := hashlib.new(algorithm, data).hexdigest()) != expected:
            problem = f"The checksum of {shown(addon.source)} is wrong: expected {expected}, found {found}."
            raise Invalid(problem, "Check the address and `checksum`.")
        return data

    def _bundled(self, path: str, what: str) -> Path:
        if not os.access(path, os.R_OK):
            raise Invalid(f"{shown(what)} is not in slipway_airgap_dir.", "Make the bundle again, with this addon.")
        if os.path.getsize(path) > self.files.room:
            raise documents.too_large(path)
        return Path(path)

    def _keep(self, addon: Declared, name: str, **source: Any) -> None:
        if name in self.found:
            raise Invalid(f"Another addon is also named {name}.", "Rename one.")
        settings = {key: getattr(addon, key) for key in ("namespace", "prune", "wait", "timeout", "from_catalogue")}
        self.found[name] = {"name": name, **settings, **source}

    def _add_objects(self, addon: Declared, name: str, items: Sequence[Item]) -> None:
        for item in items:
            key = (item.group, item.kind, item.namespace or addon.namespace or "default", item.name)
            owner, first = self.objects.setdefault(key, (name, item))
            # Two different definitions would undo each other on every run. Those of a Namespace are merged instead.
            if first.body != item.body and key[:2] != ("", "Namespace"):
                problem = f"{item.kind} {item.name} in {item.origin} differs from that of {owner}, in {first.origin}."
                raise Invalid(problem, "Keep one.")
        self._keep(addon, name, objects=[item.body for item in items], origins=[item.origin for item in items])

    def _add_chart(self, addon: Declared, archive: bytes = b"") -> dict[str, Any]:
        keys = ("repo", "version", "values", "username", "password", "insecure", "plain_http")
        chart = {key: getattr(addon, key) for key in keys}
        chart.update(chart=addon.source, release=addon.release or addon.name, ca=self._authority(addon.ca))
        if archive:
            checked_archive(archive, "chartContent")
        elif not addon.repo and "://" not in addon.source:
            archive = self.files.chart(addon.source)
            if addon.version or addon.username or addon.ca or addon.insecure or addon.plain_http:
                raise Invalid("A chart on the controller takes no version, login or TLS setting.", "Remove them.")
        elif self.airgap_dir:
            path = self._bundled(stored.chart(self.airgap_dir, chart), f"{addon.source} {addon.version}".strip())
            archive = self.files.chart(str(path))
        chart["archive"] = base64.b64encode(archive).decode()
        owner = self.releases.setdefault((addon.namespace or "default", chart["release"]), addon.name)
        if owner != addon.name:
            raise Invalid(f"The release {chart['release']} is also in the addon {owner}.", "Keep one.")
        self._keep(addon, addon.name, chart=chart)
        return chart

    def _authority(self, written: str) -> str:
        if not written:
            return ""
        if "-----BEGIN" not in written:
            written = documents.decode(self.files.content(self.files.find(written.strip())), "ca")
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=written)
        except (ssl.SSLError, TypeError, ValueError):
            raise Invalid("ca holds no certificate that can be read.", "Give it in PEM, as text or a path.") from None
        return written

    def _add_around_charts(self, addon: Declared, items: list[Item], for_helm: list[Item]) -> None:
        charts = []
        for item in for_helm:
            with self.report.reading(addon.variable, f"{addon.name}: {item.origin}"):
                if item.kind == "HelmChartConfig":
                    self.configs.append((addon, item))
                else:
                    charts.append((item, *helm_charts.chart_of(item, addon)))
        before = [item for item in items if not charts or item.kind in helm_charts.BEFORE_CHARTS]
        after = [item for item in items if charts and item.kind not in helm_charts.BEFORE_CHARTS]
        before[:0] = helm_charts.namespaces_for(before, [chart[0] for chart in charts])
        if before:
            self._add_objects(addon, addon.name, before)
        for item, declared, archive in charts:
            chart = self._add_chart(declared, archive)
            if item.body["spec"].get("set"):
                self.with_set.append((addon, item, chart))
        if after:
            self._add_objects(addon, helm_charts.derived_name(addon.name, "after-charts"), after)
