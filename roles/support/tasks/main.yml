# What cannot be read is named in the archive, and the rest is still written.
- name: Gather each host's logs and state
  slipway.k8s._step:
    name: support_host
  register: support_host
  ignore_errors: true

- name: Gather nodes, pods and events
  slipway.k8s._step:
    name: support_cluster
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
  register: support_cluster
  ignore_errors: true

- name: Write the archive
  slipway.k8s._support:
  run_once: true
