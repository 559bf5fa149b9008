- name: Find the cluster's hosts
  slipway.k8s._begin:
  run_once: true

- name: Read each host
  slipway.k8s._survey:

- name: Read the servers outside the limit
  slipway.k8s._survey:
    host: "{{ item }}"
  loop: "{{ query('slipway.k8s._planned', 'outside') }}"
  run_once: true
  delegate_to: "{{ item }}"

- name: Read the addons
  slipway.k8s._read_addons:
  when: preflight_operation in ('site', 'restore')
  tags: [addons]

- name: Make the plan
  slipway.k8s._plan:
    operation: "{{ preflight_operation }}"
  run_once: true

- name: Check the SELinux options
  slipway.k8s._step:
    name: selinux

- name: Check the image credential providers
  slipway.k8s._step:
    name: credential_providers

- name: Check the ports between hosts
  slipway.k8s._step:
    name: ports

- name: Report the faults
  slipway.k8s._verdict:
  run_once: true
