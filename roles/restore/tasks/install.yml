- name: Put the snapshot in place
  slipway.k8s._step:
    name: restore_install
