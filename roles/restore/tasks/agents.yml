- name: Stop the agents' services
  slipway.k8s._step:
    name: restore_stop
    once: true

- name: Point the agents at the servers
  slipway.k8s._step:
    name: restore_set_aside
    once: true
