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
  delegate_to: "{{ lookup('slipway.k8s._planned', 'patcher') }}"

- name: Make the checks of site.yml while nothing has stopped
  ansible.builtin.import_role:
    name: slipway.k8s.preflight
    tasks_from: verdict
