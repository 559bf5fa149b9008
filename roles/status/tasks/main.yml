- name: Check etcd's members
  slipway.k8s._step:
    name: status_members
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Read the logs of what is not healthy
  slipway.k8s._step:
    name: status_host

- name: Check the snapshots
  slipway.k8s._step:
    name: status_snapshots

- name: Check the packaged components
  slipway.k8s._step:
    name: status_packaged
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Check the volumes' directories
  slipway.k8s._step:
    name: status_volumes

- name: Show the status
  slipway.k8s._report:
  run_once: true
  register: status_report

- name: Publish the status
  ansible.builtin.set_stats:
    data:
      slipway_status: "{{ status_report.status }}"
    aggregate: false
  run_once: true

- name: Fail if anything needs attention
  ansible.builtin.fail:
    msg: "{{ status_report.failure }}"
  run_once: true
  when: status_report.failure is defined
