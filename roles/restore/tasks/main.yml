- name: Unpack the snapshot beside the old data
  slipway.k8s._restore_source:
    name: prepare

- name: Stop every server
  slipway.k8s._step:
    name: fence

- name: Save the survivor's data as a snapshot
  slipway.k8s._step:
    name: rescue

- name: Unpack the survivor's snapshot
  slipway.k8s._step:
    name: prepare_rescued

- name: Record that a restore is under way
  slipway.k8s._step:
    name: begin

- name: Set the old data and keys aside
  slipway.k8s._step:
    name: clear
