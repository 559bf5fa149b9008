- name: Save a snapshot
  slipway.k8s._step:
    name: snapshot

- name: Fetch the snapshot and show where it is
  slipway.k8s._snapshot_result:
  register: snapshot_result

- name: Publish the snapshot's locations
  ansible.builtin.set_stats:
    data:
      slipway_saved_snapshot: "{{ snapshot_result.snapshot }}"
    aggregate: false
  when: not ansible_check_mode
