"""Registers metrics-server's APIService only while it is ready.

One that does not answer breaks discovery for every client, and no namespace can then be deleted.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from typing import Any

from .._model.access import Access
from .._model.packaged import LABEL, METRICS_API, METRICS_SERVER
from .controller import Controller

API_SERVICES, __, NAME = METRICS_API.rpartition("/")
DEPLOYMENT = f"/apis/apps/v1/namespaces/kube-system/deployments?labelSelector={LABEL}%3D{METRICS_SERVER}"
API_SERVICE = {
    "metadata": {"name": NAME, "labels": {LABEL: METRICS_SERVER}},
    "spec": {
        "group": "metrics.k8s.io",
        "version": "v1beta1",
        "service": {"namespace": "kube-system", "name": METRICS_SERVER},
        # metrics-server makes itself a certificate at each start.
        "insecureSkipTLSVerify": True,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
    },
}


def _ready(deployment: Mapping[str, Any]) -> bool:
    return bool((deployment.get("status") or {}).get("availableReplicas"))


def _uid_if_ours(service: Mapping[str, Any]) -> str:
    return str(service["metadata"]["uid"]) if LABEL in (service["metadata"].get("labels") or {}) else ""


class MetricsApi(Controller):
    name = METRICS_SERVER

    def __init__(self, access: Access, leading: Callable[[], bool], stop: threading.Event) -> None:
        super().__init__(access, leading, stop)
        self._deployment = self.follow(DEPLOYMENT, _ready)
        self._service = self.follow(f"{API_SERVICES}?fieldSelector=metadata.name%3D{NAME}", _uid_if_ours)

    def reconcile(self) -> None:
        ready, uid = any((self._deployment.objects or {}).values()), (self._service.objects or {}).get(NAME)
        with self.writing():
            # A run removes the Deployment just before a chart brings its own APIService, and the follower may lag.
            if ready and uid is None and any(map(_ready, self.api.items(DEPLOYMENT))):
                self.api.create(API_SERVICES, API_SERVICE)
            elif uid and not ready:
                self.api.delete(METRICS_API, {"preconditions": {"uid": uid}})
