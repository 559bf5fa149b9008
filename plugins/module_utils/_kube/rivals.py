"""How to find the programs that servicelb and local-storage stand down for, however they were installed."""

from __future__ import annotations

from .._model.packaged import LOCAL_STORAGE, SERVICELB

_NAMED = "?fieldSelector=metadata.name%3D"
METALLB = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions{_NAMED}ipaddresspools.metallb.io"
LOCAL_PATH_PROVISIONER = f"/apis/apps/v1/deployments{_NAMED}local-path-provisioner"
RIVALS = {SERVICELB: ("MetalLB", METALLB), LOCAL_STORAGE: ("local-path-provisioner", LOCAL_PATH_PROVISIONER)}
