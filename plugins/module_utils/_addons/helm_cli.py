"""Runs Helm 3 or 4 in a private directory. Values and passwords reach it by standard input or a file there."""

from __future__ import annotations

import base64
import contextlib
import glob
import http.client
import json
import os
import re
import ssl
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from .._base import files, paths, process
from .._base.errors import SlipwayError
from .._kube import kubeconfig
from .._kube.api import encode
from .._model.access import Access
from .._model.addon_steps import ApplyAddons
from . import chart_crds
from .objects import Key

OLDEST = (3, 13)
# Hosts have no YAML parser but Helm's own, which this chart puts to use.
_PARSER = """\
{{- $all := list }}
{{- range .Values.documents }}{{ $all = append $all (fromYaml .) }}{{ end }}
parsed: {{ toJson $all | b64enc }}
"""


def find(spec: ApplyAddons) -> str:
    """A run that lists no chart is given no path to Helm, but may still have a chart to remove."""
    candidates = [spec.helm] if spec.helm else sorted(glob.glob(paths.program("helm", "*", "helm")))
    return next((path for path in reversed(candidates) if process.which(path)), "")


@contextlib.contextmanager
def session(spec: ApplyAddons, limit: float) -> Iterator[Helm]:
    program = find(spec)
    if not program:
        raise SlipwayError("Helm is not installed on this server. Run site.yml without tags.")
    with tempfile.TemporaryDirectory(prefix="helm-", dir=paths.RUN if os.path.isdir(paths.RUN) else None) as home:
        yield Helm(program, home, spec.access, spec.env, limit)


class Helm:
    def __init__(self, program: str, home: str, access: Access, env: Mapping[str, str], limit: float) -> None:
        self._program, self._home, self._limit = program, home, limit
        layout, url = access.layout, access.api_url
        cluster = {"server": url, "certificate-authority": layout.key("ca.crt")}
        user = {"client-certificate": layout.leaf("admin.crt"), "client-key": layout.leaf("admin.key")}
        given = {**os.environ, **env}
        direct = ",".join(filter(None, (given.get("NO_PROXY") or given.get("no_proxy"), urlsplit(url).hostname)))
        self._env = {
            **given,
            **{f"HELM_{part}_HOME": f"{home}/{part.lower()}" for part in ("CACHE", "CONFIG", "DATA")},
            "HELM_REGISTRY_CONFIG": f"{home}/registry.json",
            "HELM_DRIVER": "secret",
            "KUBECONFIG": self._write("kubeconfig", json.dumps(kubeconfig.document("slipway", cluster, user))),
            "KUBECACHEDIR": f"{home}/kube",
            "NO_PROXY": direct,
            "no_proxy": direct,
        }

    def _write(self, name: str, content: str | bytes) -> str:
        files.write(f"{self._home}/{name}", content)
        return f"{self._home}/{name}"

    def run(self, *words: str, stdin: str = "") -> str:
        # Hooks before and after the change each have the whole limit.
        argv = [self._program, *words]
        return process.run(argv, input=stdin, env=self._env, timeout=2 * self._limit + 60).stdout

    @cached_property
    def version(self) -> tuple[int, ...]:
        text = self.run("version", "--short").strip()
        version = tuple(map(int, re.findall(r"\d+", text)[:2]))
        if version < OLDEST:
            raise SlipwayError(f"Helm {text} is too old. Set slipway_versions.helm to 3.13.0 or later.")
        return version

    def parse(self, documents: Sequence[str]) -> list[Any]:
        self._write("parser/Chart.yaml", "apiVersion: v2\nname: parser\nversion: 1.0.0\n")
        self._write("parser/templates/parsed.yaml", _PARSER)
        values = encode({"documents": documents}).decode()
        output = self.run("template", f"{self._home}/parser", "--values=-", stdin=values)
        return list(json.loads(base64.b64decode(output.rpartition("parsed: ")[2])))

    def fetch(self, chart: Mapping[str, Any], version: str) -> str:
        """The path of the chart's archive."""
        if chart.get("archive"):
            return self._write("chart.tgz", base64.b64decode(chart["archive"]))
        name, repo = chart["chart"], chart.get("repo") or ""
        parts = urlsplit(repo or name)
        host = parts.netloc.rpartition("@")[2]
        url = parts._replace(netloc=host).geturl()
        user = chart.get("username") or unquote(parts.username or "")
        password = chart.get("password") or unquote(parts.password or "")
        login = base64.b64encode(f"{user}:{password}".encode()).decode()
        trust = [f"--ca-file={self._write('ca.crt', chart['ca'])}"] if chart.get("ca") else []
        trust += ["--insecure-skip-tls-verify"] if chart.get("insecure") else []
        if parts.scheme == "oci":
            self._write("registry.json", json.dumps({"auths": {host: {"auth": login}} if user else {}}))
            source = [*trust, *(["--plain-http"] if chart.get("plain_http") else []), "--"]
            source.append(f"{url.rstrip('/')}/{name}" if repo else url)
        elif repo:
            credentials = [f"--username={user}", "--password-stdin"] if user else []
            self.run("repo", "add", *trust, *credentials, "--", "source", url, stdin=password)
            source = [*trust, "--", f"source/{name}"]
        elif user:
            return self._download(url, login, chart)
        else:
            source = [*trust, "--", url]
        files.make_directory(f"{self._home}/pulled")
        self.run("pull", f"--destination={self._home}/pulled", *([f"--version={version}"] if version else []), *source)
        return glob.glob(f"{self._home}/pulled/*")[0]

    def _download(self, url: str, login: str, chart: Mapping[str, Any]) -> str:
        """For a bare URL, Helm takes a password only as an argument."""
        request = urllib.request.Request(url)
        request.add_unredirected_header("Authorization", f"Basic {login}")
        proxies = {name.lower()[:-6]: text for name, text in self._env.items() if name.lower().endswith("_proxy")}
        if urllib.request.proxy_bypass_environment(request.host, proxies):  # type: ignore[attr-defined]
            proxies = {}
        try:
            tls = ssl.create_default_context(cadata=chart.get("ca") or None)
            if chart.get("insecure"):
                tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
            handlers = urllib.request.ProxyHandler(proxies), urllib.request.HTTPSHandler(context=tls)
            with urllib.request.build_opener(*handlers).open(request, timeout=self._limit) as response:
                return self._write("chart.tgz", response.read())
        except (OSError, http.client.HTTPException) as error:
            raise SlipwayError(f"{url} cannot be fetched: {error}") from None

    def crds(self, release: Key, archive: str, values: Mapping[str, Any], kubernetes: str) -> str:
        """What the crds directories of the chart and of its enabled subcharts hold."""
        bare, has_crds = chart_crds.without_templates(Path(archive).read_bytes())
        if not has_crds:
            return ""
        words = ["template", release.name, self._write("crds.tgz", bare), "--include-crds", "--values=-"]
        return self.run(*words, f"--kube-version={kubernetes}", stdin=encode(values).decode())

    def render(self, release: Key, archive: str, values: Mapping[str, Any], kubernetes: str) -> str:
        """The manifest that an upgrade would apply."""
        common = [release.name, archive, f"--namespace={release.namespace}", "--values=-"]
        stdin = encode(values).decode()
        owning = ["--take-ownership"] if self.version >= (3, 17) else []
        try:
            words = ["upgrade", *common, "--install", "--reset-values", "--dry-run=server", "--output=json", *owning]
            output = self.run(*words, stdin=stdin)
            return str(json.loads(output[output.index("{") :]).get("manifest", ""))
        except SlipwayError:
            # A server-side dry run fails on custom resources whose CRDs do not exist yet.
            with contextlib.suppress(SlipwayError):
                return self.run("template", *common, "--no-hooks", f"--kube-version={kubernetes}", stdin=stdin)
            raise

    def upgrade(
        self, release: Key, archive: str, values: Mapping[str, Any], label: str, *, new_namespace: bool
    ) -> None:
        options = ["--install", "--skip-crds", "--reset-values", "--values=-", f"--labels={label}"]
        # Helm 4 would apply an empty Namespace over one that exists, and so remove the labels that a chart gave it.
        options += ["--create-namespace"] if new_namespace else []
        options += ["--server-side=true", "--force-conflicts"] if self.version >= (4,) else []
        self.run("upgrade", release.name, archive, *self._about(release), *options, stdin=encode(values).decode())

    def uninstall(self, release: Key) -> None:
        self.run("uninstall", release.name, *self._about(release))

    def _about(self, release: Key) -> list[str]:
        return [f"--namespace={release.namespace}", f"--timeout={self._limit:.0f}s"]
