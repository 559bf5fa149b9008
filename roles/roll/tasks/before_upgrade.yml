- name: Try the new runc and CNI plugins
  slipway.k8s._step:
    name: try_out

- name: Take a snapshot
  slipway.k8s._step:
    name: upgrade_snapshot
