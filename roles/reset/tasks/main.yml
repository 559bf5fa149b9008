# The kubeconfig goes first: only a server can tell that it is this cluster's, and an interrupted reset may leave none.
- name: Remove the exported kubeconfig
  slipway.k8s._unexport:
  run_once: true

- name: Take Slipway off the host
  slipway.k8s._step:
    name: reset
