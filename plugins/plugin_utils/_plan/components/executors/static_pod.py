"""The control plane as static pods of the server's own kubelet. Each has a unit that places it and takes it away."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from .....module_utils._base import paths
from .....module_utils._base.args import mask
from .....module_utils._base.stamps import digest
from .....module_utils._base.unit_text import exec_line
from .....module_utils._model import host_settings
from .....module_utils._model.checks import Check, UrlAnswers
from .....module_utils._model.component import Component, File
from ...._formats import releases
from ...._options import secrets
from ...state.node import Node
from ...state.situation import Situation
from ...state.survey_request import argument_value
from .. import common, patches, proxy, selinux, units
from ..executor import Executor
from ..units import Program
from .systemd import EXECUTOR as SYSTEMD

SUFFIX = ".pod.json"
REQUESTS = {
    "etcd": {"cpu": "100m", "memory": "100Mi"},
    "kube-apiserver": {"cpu": "250m"},
    "kube-controller-manager": {"cpu": "200m"},
}
# Where Debian and Red Hat keep the CAs that the host trusts, and what those link to.
TRUST_STORES = (
    *("/etc/ssl/certs", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates"),
    *("/etc/pki/tls/certs", "/etc/pki/ca-trust"),
)
# Arguments that name what the program writes.
WRITTEN = ("audit-log-path", "cert-dir", "debug-socket-path", "log-outputs")
# Never mounted whole, as that would hide the image's own files.
SHARED = (
    *("/", "/bin", "/etc", "/lib", "/lib64", "/run", "/sbin", "/var"),
    *("/usr", "/usr/bin", "/usr/lib", "/usr/local", "/usr/local/bin"),
)
NOT_FILES = ("/dev/", "/proc/", "/sys/")


class StaticPod(Executor):
    has_pods = True

    def official_images(self, versions: Mapping[str, str], registry: str) -> Mapping[str, str]:
        names = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
        # The number after etcd's version counts the builds of its image.
        tags = {"etcd": f"{versions['etcd']}-0", **dict.fromkeys(names, f"v{versions['kubernetes']}")}
        return {name: f"{registry or releases.DEFAULT_REGISTRY}/{name}:{tag}" for name, tag in tags.items()}

    def component(self, node: Node, situation: Situation, program: Program) -> Component:
        official = self.official_images(node.versions, situation.cluster["system-default-registry"])
        image = program.image or official.get(program.name)
        if not image:
            return SYSTEMD.component(node, situation, _kubelet(node, program) if program.name == "kubelet" else program)
        pod = patches.over(node, situation, program.name, _manifest(node, situation, program, image))
        file = common.json_file(node.layout.config(f"{program.name}{SUFFIX}"), pod)
        authorities = node.host.settings.variables.ca_certificates if program.uses_proxy else ()
        keeper = replace(
            program,
            description=f"{program.description}, as a static pod",
            argv=units.node_tool(node, "pod", node.layout.data, program.name, file.path),
            files=[*program.files, replace(file, secret=_has_secrets(pod) or bool(_environment(pod)))],
            after=[*program.after, "kubelet"],
            directives=[f"ExecStopPost={exec_line(units.node_tool(node, 'end-pod', node.layout.data, program.name))}"],
            reads={
                **program.reads,
                # A survey takes a component's version from the paths that its files name.
                **({"In place of": program.argv[0]} if program.name in official else {}),
                **({"site CAs": digest(authorities)} if authorities else {}),
            },
            uses_proxy=False,
            notifies=True,
        )
        return replace(units.service(node, situation.cluster, keeper), run_by=("containerd", "kubelet"))

    def images(self, components: Sequence[Component]) -> list[str]:
        return list(dict.fromkeys(each["image"] for pod in _pods(components) for each in _containers(pod)))

    def faults(self, node: Node) -> Iterator[tuple[str, str, str]]:
        arguments = node["kubelet-arg"]
        theirs = node.host.survey.text_of(argument_value(arguments, "config"))
        if argument_value(arguments, "pod-manifest-path") or re.search(r"^[^#\n]*\bstaticPodPath\b", theirs, re.M):
            problem = "With static pods, the kubelet's directory of manifests is Slipway's."
            yield (
                "kubelet-arg",
                problem,
                f"Remove that setting, and put your own in {node.layout.pod_manifests}.",
            )

    def warnings(self, components: Sequence[Component]) -> Iterator[str]:
        names = [pod["metadata"]["name"] for pod in _pods(components) if _has_secrets(pod)]
        if names:
            yield (
                f"The arguments or the environment of {', '.join(names)} hold a secret. With static pods, whoever may "
                "read the pods of kube-system can read it."
            )


def _pods(components: Sequence[Component]) -> list[dict[str, Any]]:
    return [json.loads(file.content) for each in components for file in each.files if file.path.endswith(SUFFIX)]


def _containers(pod: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [*(pod["spec"].get("initContainers") or ()), *pod["spec"]["containers"]]


def _environment(pod: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [entry for each in _containers(pod) for entry in each.get("env") or () if entry and entry.get("value")]


def _has_secrets(pod: Mapping[str, Any]) -> bool:
    words = [word or "" for each in _containers(pod) for kind in ("command", "args") for word in each.get(kind) or ()]
    env = {str(entry.get("name")): entry["value"] for entry in _environment(pod)}
    logins = any("@" in value for name, value in env.items() if name.lower().endswith("_proxy"))
    return logins or any(map(secrets.in_named, env, env.values())) or any(mask(word) != word for word in words)


def _kubelet(node: Node, program: Program) -> Program:
    """It starts before the node is admitted, so it uses the server's CA file: a node's copy means admitted."""
    layout, directory = node.layout, node.layout.pod_manifests
    settings = {"staticPodPath": directory, "podLogsDir": paths.POD_LOGS, "fileCheckFrequency": "5s"}

    def adapted(file: File) -> File:
        content = file.content.replace(json.dumps(layout.node_ca), json.dumps(layout.key("ca.crt")))
        if file.path == layout.config("kubelet.json"):
            return common.json_file(file.path, {**json.loads(content), **settings})
        return replace(file, content=content)

    note = File(f"{directory}/.about", "The kubelet runs the pods in this directory. slipway-* are Slipway's.\n")
    return replace(program, files=[*map(adapted, program.files), note])


def _manifest(node: Node, situation: Situation, program: Program, image: str) -> dict[str, Any]:
    name = program.name
    env = proxy.environment(node, situation.cluster, proxy.peers(situation, name)) if program.uses_proxy else {}
    volumes, mounts = [], []
    for path, written in sorted(_host_paths(node, program).items()):
        hint = re.sub(r"[^a-z0-9]+", "-", path.lower())[-40:].strip("-")
        volume = f"{host_settings.OPTIONAL_VOLUME}{hint}-{digest(path)[:6]}"
        kind = {"type": written} if written else {}
        volumes.append({"name": volume, "hostPath": {"path": path, **kind}})
        mounts.append({"name": volume, "mountPath": path, "readOnly": not written})
    words = [_literal(word) for word in (os.path.basename(program.argv[0]), *program.argv[1:])]
    container = {
        "name": name,
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        **({"command": words} if words[0] else {"args": words[1:]}),
        **({"env": [{"name": key, "value": _literal(value)} for key, value in sorted(env.items())]} if env else {}),
        "resources": {"requests": REQUESTS.get(name, {"cpu": "100m"})},
        "volumeMounts": mounts,
        **_probe(program.health),
    }
    labelled = {"seLinuxOptions": {"type": "spc_t"}} if selinux.enabled(node) else {}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "kube-system", "labels": {"component": name, "tier": "control-plane"}},
        "spec": {
            "hostNetwork": True,
            "priorityClassName": "system-node-critical",
            "priority": 2000001000,
            "restartPolicy": "Never",
            # The keys are root's alone.
            "securityContext": {"runAsUser": 0, "seccompProfile": {"type": "RuntimeDefault"}, **labelled},
            "containers": [container],
            "volumes": volumes,
        },
    }


def _literal(text: str) -> str:
    """The kubelet fills in `$(NAME)`."""
    return text.replace("$", "$$")


def _probe(health: Check) -> dict[str, Any]:
    """The component's own health check, so that its pod is Ready when a run would call it healthy."""
    if not isinstance(health, UrlAnswers):
        return {}
    url = urlsplit(health.url)
    path = f"{url.path}?{url.query}".rstrip("?")
    request = {"scheme": url.scheme.upper(), "host": url.hostname, "port": url.port, "path": path}
    return {"readinessProbe": {"httpGet": request, "periodSeconds": 2, "timeoutSeconds": 15}}


def _host_paths(node: Node, program: Program) -> dict[str, str]:
    """What the pod sees of the host, each with the type of its volume if the pod may write there.

    They are directories where they can be, since a file that is mounted alone is not seen to be replaced.
    """
    layout = node.layout
    found = dict.fromkeys((layout.keys, layout.leaf("").rstrip("/"), layout.config("").rstrip("/")), "")
    found.update(dict.fromkeys(TRUST_STORES if program.uses_proxy else (), ""))
    for key, path in _named([*program.argv[1:], *(node["etcd-arg"] if program.name == "etcd" else ())]):
        place = path if key == "cert-dir" or os.path.dirname(path) in SHARED else os.path.dirname(path)
        if place not in SHARED:
            is_file = place == path and key != "cert-dir"
            written = ("FileOrCreate" if is_file else "DirectoryOrCreate") if key in WRITTEN else ""
            found[place] = found.get(place) or written
    if program.name == "etcd":
        found[layout.etcd] = "Directory"
    return found


def _named(arguments: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each absolute path in the arguments' values, with its argument's key."""
    for argument in arguments:
        key, __, value = argument.lstrip("-").partition("=")
        # A list has commas. --tls-sni-cert-key also has a colon before its names.
        for part in re.split(r"[,:]" if key == "tls-sni-cert-key" else ",", value):
            if part.startswith("/") and not part.startswith(NOT_FILES):
                yield key.rstrip("+-"), os.path.normpath(f"/{part.lstrip('/')}")


EXECUTOR = StaticPod()
