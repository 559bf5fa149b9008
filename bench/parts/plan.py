"""The plan of an install for thousands of hosts, from the surveys that the unit tests use."""

from __future__ import annotations

import ipaddress
import json
import time

from ansible_collections.slipway.k8s.plugins.module_utils._model.serialization import dump
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Survey
from unit.support import builders

from lab.system import LabError

from ..hosts import Hosts
from ..results import Results

SIZES = {"few": 1000, "many": 5000}
FIRST_ADDRESS = ipaddress.ip_address("198.18.0.1")
VARIABLES = {"slipway_config": {"cluster-cidr": "10.64.0.0/10"}}


def measure(hosts: Hosts, results: Results, rounds: int) -> None:
    for _ in range(rounds):
        for size, count in SIZES.items():
            seconds, sent = _plan(count)
            results.add(f"plan.{size}", seconds)
            results.add(f"plan.{size}.agent_bytes", sent)


def _plan(count: int) -> tuple[float, int]:
    names = ["s1", "s2", "s3", *(f"a{number + 1}" for number in range(count - 3))]
    surveys = {name: _survey(name, index) for index, name in enumerate(names)}
    started = time.process_time()
    plan = builders.plan(surveys, VARIABLES)
    seconds = time.process_time() - started
    if plan.faults:
        raise LabError(builders.report(plan))
    return seconds, len(json.dumps(dump(plan.steps["a1"]), default=str))


def _survey(name: str, index: int) -> Survey:
    return builders.fresh(name, addresses=[builders.interface("eth0", str(FIRST_ADDRESS + index))])
