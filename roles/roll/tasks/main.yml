- name: Restart what has changed
  slipway.k8s._step:
    name: roll
