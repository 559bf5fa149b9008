- name: Look for the snapshot
  slipway.k8s._step:
    name: restore_find

- name: Check the snapshot
  slipway.k8s._restore_source:
    name: restore_verify

- name: Plan the restore
  slipway.k8s._plan:
    operation: restore
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'patcher') }}"

- name: Run the preflight checks of site.yml
  ansible.builtin.import_role:
    name: slipway.k8s.preflight
    tasks_from: verdict
