- name: Find the cluster's hosts
  slipway.k8s._begin:
  run_once: true

# A host that does not answer is reported when it is inspected.
- name: Gather the facts that the inventory uses
  ansible.builtin.setup:
  loop: "{{ query('slipway.k8s._planned', 'facts') }}"
  delegate_to: "{{ item }}"
  delegate_facts: true
  ignore_unreachable: true

- name: Inspect each host
  slipway.k8s._survey:
    operation: "{{ preflight_operation }}"

- name: Inspect the servers outside the limit
  slipway.k8s._survey:
    host: "{{ item }}"
  loop: "{{ query('slipway.k8s._planned', 'outside') }}"
  run_once: true
  delegate_to: "{{ item }}"

- name: Read the addons
  slipway.k8s._read_addons:
  when: preflight_operation in ('site', 'restore', 'adopt', 'rotate', '_rotate_on')
  tags: [addons]

- name: Plan the changes
  slipway.k8s._plan:
    operation: "{{ preflight_operation }}"
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'patcher') }}"

- name: Run the preflight checks
  ansible.builtin.import_tasks: verdict.yml
