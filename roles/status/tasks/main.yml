- name: Ask etcd's members
  slipway.k8s._step:
    cluster: members
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Look at the snapshots
  slipway.k8s._step:
    name: snapshots

- name: Show the status
  slipway.k8s._report:
  run_once: true
  register: status_report

- name: Publish the status as data
  ansible.builtin.set_stats:
    data:
      slipway_status: "{{ status_report.status }}"
    aggregate: false
  run_once: true
