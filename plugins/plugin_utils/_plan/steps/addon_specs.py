"""What a server is asked to do for addons, by site.yml and by the module `addon`. No I/O."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ....module_utils._base.paths import program
from ....module_utils._model.access import Access
from ....module_utils._model.addon_steps import ApplyAddons, InstallHelm
from ..._addons import catalogue, declared
from ..._addons.manifests import merged
from ..._addons.model import Addons
from ..._formats import releases
from ..._formats.faults import Fault
from ..._options.report import Invalid
from ..state import sources
from ..state.model import Host


def job_image(version: str, registry: str) -> str:
    return f"{registry or releases.DEFAULT_REGISTRY}/kubectl:v{version}"


def completed(addon: Mapping[str, Any], facts: Mapping[str, Any]) -> dict[str, Any]:
    """The user's values over those that the catalogue has for this cluster."""
    result = {key: value for key, value in addon.items() if key != "from_catalogue"}
    values = catalogue.entry(addon["name"], facts).get("values") if addon["from_catalogue"] else None
    if values:
        result["chart"] = {**addon["chart"], "values": merged(values, addon["chart"]["values"])}
    return result


def for_cluster(addons: Addons, host: Host, cluster: Mapping[str, Any], faults: list[Fault]) -> list[dict[str, Any]]:
    facts = {"cluster": cluster, "balancer_port": host.settings["lb-server-port"]}
    found = []
    for addon in addons.listed:
        try:
            found.append(completed(addon, facts))
        except Invalid as error:
            faults.append(Fault(host.name, declared.VARIABLE, f"{addon['name']}: {error.problem}", error.remedy))
    return found


def _helm_version(host: Host) -> str:
    return host.settings.variables.versions.get("helm", releases.HELM)


def helm_download(host: Host, faults: list[Fault]) -> InstallHelm | None:
    """The spec that puts Helm on a server. None if it is there."""
    variables, version = host.settings.variables, _helm_version(host)
    architecture = releases.ARCHITECTURES.get(host.survey.architecture)
    if version in host.survey.helm or not architecture:
        return None
    [download] = sources.routed(host, [releases.helm_download(version, architecture, variables.mirror)])
    if download.bundled and download.bundled not in host.survey.bundle.files:
        remedy = "Run the playbook bundle with a chart in slipway_addons, and with the same versions."
        faults.append(Fault(host.name, sources.VARIABLE, f"The bundle lacks Helm {version}.", remedy))
    return InstallHelm(download, variables.env, variables.ca_certificates, host.survey.bundle.root)


def lacks(cluster: Mapping[str, Any], no_flannel: bool = False) -> str:
    """What pods need, and the user has chosen to bring."""
    if cluster["network"]["backend"] == "none" or no_flannel:
        return "pod network"
    return "Service proxy" if cluster["disable-kube-proxy"] else ""


def run(host: Host, cluster: Mapping[str, Any], access: Access, addons: list[dict[str, Any]]) -> ApplyAddons:
    """As it stands, this spec removes no addon."""
    variables, has_charts = host.settings.variables, any("chart" in addon for addon in addons)
    helm = helm_download(host, []) if has_charts else None
    return ApplyAddons(
        access=access,
        timeout=variables.wait_timeout,
        addons=[
            {"adopt_as_own": False, **addon, "timeout": addon["timeout"] or variables.wait_timeout} for addon in addons
        ],
        runner=variables.addon_runner,
        job_image=job_image(cluster["versions"]["kubernetes"], cluster["system-default-registry"]),
        helm=program("helm", _helm_version(host), "helm") if has_charts else "",
        env=variables.env,
        network_pending=bool(lacks(cluster, host.settings["no-flannel"])),
        helm_download=helm.download if helm else None,
        ca_certificates=variables.ca_certificates if helm else (),
        bundle=helm.bundle if helm else "",
    )
