- name: Install the new CNI plugins and delete old versions
  slipway.k8s._step:
    name: tidy

- name: Record the host's versions
  slipway.k8s._step:
    name: record

- name: Record the cluster's versions
  slipway.k8s._step:
    name: record_versions
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
