- name: Unpack the snapshot beside the old data
  slipway.k8s._restore_source:
    name: restore_unpack

# A failure here does not end the play, so that all servers can be started again. The step after it then refuses.
- name: Stop the servers
  any_errors_fatal: false
  block:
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
  always:
    - name: Start the servers again if one has failed
      slipway.k8s._step:
        name: restore_resume

- name: Set the old data and keys aside
  slipway.k8s._step:
    name: restore_set_aside
