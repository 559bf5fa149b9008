- name: Unpack the snapshot beside the old data
  slipway.k8s._restore_source:
    name: restore_unpack

# A failure is reported only below, so that every server is started again first.
- name: Stop every server
  slipway.k8s._step:
    name: restore_stop
  register: restore_stop
  ignore_errors: true

- name: Save the survivor's data as a snapshot
  slipway.k8s._step:
    name: restore_rescue
  when: query('slipway.k8s._planned', 'failed') | intersect(ansible_play_hosts) | length == 0
  register: restore_rescue
  ignore_errors: true

- name: Unpack the survivor's snapshot
  slipway.k8s._step:
    name: restore_unpack_rescued
  when: query('slipway.k8s._planned', 'failed') | intersect(ansible_play_hosts) | length == 0
  register: restore_unpack_rescued
  ignore_errors: true

- name: Record that a restore is under way
  slipway.k8s._step:
    name: restore_begin
  when: query('slipway.k8s._planned', 'failed') | intersect(ansible_play_hosts) | length == 0
  register: restore_begin
  ignore_errors: true

- name: Start the servers again after a failure
  slipway.k8s._step:
    name: restore_resume
  when: query('slipway.k8s._planned', 'failed') | intersect(ansible_play_hosts) | length > 0

- name: Stop at a server that failed
  ansible.builtin.fail:
    msg: "{{ restore_failures[0].msg }} This run has moved no data."
  vars:
    restore_failures: "{{ [restore_stop, restore_rescue, restore_unpack_rescued, restore_begin] | select('failed') | list }}"
  when: restore_failures | length > 0

- name: Set the old data and keys aside
  slipway.k8s._step:
    name: restore_set_aside
