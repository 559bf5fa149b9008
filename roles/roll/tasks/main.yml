- name: Restart the components that have changed
  slipway.k8s._step:
    name: restart
