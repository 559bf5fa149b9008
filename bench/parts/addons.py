"""A new addon of many ConfigMaps, and one of few. The module applies them, so that no survey hides the difference."""

from __future__ import annotations

import json
import secrets

import yaml

from lab.system import LabError

from .. import cluster, runs
from ..hosts import Hosts
from ..results import Results

SIZES = {"few": 100, "many": 1000}


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    cluster.ensure(hosts)
    runs.LOGS.mkdir(parents=True, exist_ok=True)
    for number in range(1, rounds + 1):
        for size, count in SIZES.items():
            name, manifest = f"bench-{secrets.token_hex(4)}", runs.LOGS / f"addon-{size}.yaml"
            manifest.write_text(yaml.safe_dump_all(_config_map(name, index) for index in range(count)))
            variables = json.dumps({"addon_name": name, "addon_file": str(manifest)})
            run = runs.playbook(f"addon-{size}-{number}", runs.PLAYBOOKS / "addon.yml", f"--extra-vars={variables}")
            made = cluster.api().list_namespaced_config_map("default", label_selector=f"bench={name}").items
            if len(made) != count:
                raise LabError(f"The addon made {len(made)} of {count} objects.")
            results.add(f"addons.{size}", run.seconds)


def _config_map(addon: str, index: int) -> dict[str, object]:
    metadata = {"name": f"{addon}-{index}", "labels": {"bench": addon}}
    data = {f"key-{key}": f"value {key} of object {index}" for key in range(10)}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
