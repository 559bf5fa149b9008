# First, because only the servers can tell whose file it is, and an interrupted run may leave none of them.
- name: Remove the exported kubeconfig
  slipway.k8s._unexport:
  run_once: true

- name: Take Slipway off the host
  slipway.k8s._step:
    name: reset
