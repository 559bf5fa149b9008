- name: Stop the agents' services, so that they start with no memory of the old data
  slipway.k8s._step:
    name: fence

- name: Point the agents at the servers
  slipway.k8s._step:
    name: clear
