- name: Look for the snapshot
  slipway.k8s._step:
    name: find

- name: Check the snapshot
  slipway.k8s._restore_source:
    name: verify

- name: Plan with what the snapshot says
  slipway.k8s._plan:
    operation: restore
  run_once: true

- name: Check the ports between hosts
  slipway.k8s._step:
    name: ports

- name: Report the faults
  slipway.k8s._verdict:
  run_once: true
