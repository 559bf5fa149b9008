"""Ends an adoption once every host has had its turn. site.yml then turns on what kubeadm's components lacked."""

from __future__ import annotations

from functools import partial

from .._base import files, paths
from .._base.outcome import Outcome
from .._base.urls import url_for
from .._base.waiting import wait_for
from .._cluster import admission
from .._kube import objects
from .._kube.access import admin_api, patiently
from .._kube.api import probe
from .._model.adoption import BEFORE, KUBE_PROXY, FinishAdoption

PROXY_PODS = "/api/v1/namespaces/kube-system/pods?labelSelector=k8s-app%3Dkube-proxy"


def finish(spec: FinishAdoption, check_mode: bool) -> Outcome:
    access, limit, outcome = spec.admit.access, spec.admit.timeout, Outcome()
    api, layout = admin_api(access), access.layout
    identity = layout.key("kubelet-ca.crt"), layout.leaf("kubelet-client.crt"), layout.leaf("kubelet-client.key")
    for name, address in spec.kubelets.items():
        url = f"{url_for(address, paths.KUBELET_PORT)}/healthz"
        wait_for(f"the kubelet of {name} to be verified", partial(probe, url, *identity), limit)

    def delete_surplus() -> None:
        for item in spec.surplus:
            if found := api.get(objects.path_of(item)):
                files.write_json(f"{BEFORE}/objects/{item['kind']}-{item['metadata']['name']}.json", found)
                objects.delete(api, item, outcome, False)

    patiently("the API", delete_surplus, limit)
    # The rules of kubeadm's kube-proxy stay in place until Slipway's takes them up, which the record starts.
    if KUBE_PROXY in map(objects.path_of, spec.surplus):
        wait_for("kubeadm's kube-proxy to end", lambda: "it still has pods" * bool(api.items(PROXY_PODS)), limit)
    outcome.changes += admission.admit(spec.admit, False).changes
    return outcome
