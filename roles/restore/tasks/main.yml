- name: Unpack the snapshot beside the old data
  slipway.k8s._restore_source:
    name: restore_unpack

- name: Stop every server
  slipway.k8s._step:
    name: restore_stop

- name: Save the survivor's data as a snapshot
  slipway.k8s._step:
    name: restore_rescue

- name: Unpack the survivor's snapshot
  slipway.k8s._step:
    name: restore_unpack_rescued

- name: Record that a restore is under way
  slipway.k8s._step:
    name: restore_begin

- name: Set the old data and keys aside
  slipway.k8s._step:
    name: restore_set_aside
