"""An API server in memory, with as much of apply, list and delete as addons use."""

import copy
import itertools
import threading
from urllib.parse import parse_qs, unquote, urlsplit

from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import ApiError

BUILT_IN = {
    "/api/v1": {"ConfigMap": True, "Secret": True, "PersistentVolumeClaim": True, "Namespace": False},
    "/apis/apps/v1": {"Deployment": True, "DaemonSet": True},
    "/apis/apiextensions.k8s.io/v1": {"CustomResourceDefinition": False},
}


class Killed(BaseException):
    pass


class ApiServer:
    def __init__(self):
        self.objects, self.writes, self.requests = {}, [], 0
        self.writes_left = None
        # Raised, one for each of the next requests.
        self.troubles = []
        self._numbers, self._lock = itertools.count(1), threading.Lock()

    def close(self):
        pass

    def _asked(self):
        self.requests += 1
        if self.troubles:
            raise self.troubles.pop(0)

    def _writing(self, path):
        with self._lock:
            if self.writes_left == len(self.writes):
                raise Killed
            self.writes.append(path)

    def _kinds(self):
        kinds = dict(BUILT_IN)
        for body in list(self.objects.values()):
            if body["kind"] == "CustomResourceDefinition":
                kinds[f"/apis/{body['spec']['group']}/v1"] = {body["spec"]["names"]["kind"]: True}
        return kinds

    def get(self, path):
        self._asked()
        kinds = self._kinds().get(path)
        if kinds:
            return {"resources": [{"kind": k, "name": f"{k.lower()}s", "namespaced": n} for k, n in kinds.items()]}
        return copy.deepcopy(self.objects.get(unquote(path)))

    def pages(self, path, size):
        self._asked()
        parts = urlsplit(path)
        label = parse_qs(parts.query).get("labelSelector", [""])[0]
        found = [body for name, body in list(self.objects.items()) if name.rpartition("/")[0] == parts.path]
        chosen = [body for body in found if not label or label in body["metadata"].get("labels", {})]
        yield {"items": copy.deepcopy(chosen)}

    def apply(self, path, body, dry_run=False, manager="slipway"):
        self._asked()
        if "invalid" in body:
            raise ApiError(f"PATCH {path} failed with HTTP 500: failed to create typed patch object: .invalid", 500)
        old = self.objects.get(unquote(path), {})
        metadata = old.get("metadata", {"uid": f"uid-{next(self._numbers)}", "generation": 1})
        new = copy.deepcopy({**body, "status": old.get("status", {})})
        new["metadata"].update(uid=metadata["uid"], generation=1, managedFields=[{"manager": manager}])
        if body["kind"] == "CustomResourceDefinition":
            new["status"] = {"conditions": [{"type": "Established", "status": "True"}]}
        if not dry_run:
            self._writing(path)
            self.objects[unquote(path)] = new
        return copy.deepcopy(new)

    def delete(self, path, options):
        self._asked()
        if path not in self.objects:
            return False
        uid = self.objects[path]["metadata"]["uid"]
        if options.get("preconditions", {"uid": uid})["uid"] != uid:
            raise ApiError("Precondition failed: UID", 409)
        self._writing(path)
        del self.objects[path]
        return True
