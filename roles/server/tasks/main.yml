- name: Make a one-time key
  slipway.k8s._step:
    name: keys_request

- name: Create the cluster's keys, or seal them for new servers
  slipway.k8s._step:
    cluster: keys_share
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Receive the cluster's keys
  slipway.k8s._step:
    name: keys_receive

- name: Issue certificates
  slipway.k8s._step:
    name: certificates

- name: Start what runs the control plane
  slipway.k8s._step:
    name: bootstrap

- name: Configure etcd for its founding
  slipway.k8s._step:
    name: etcd_found

- name: Start etcd
  slipway.k8s._step:
    name: etcd_start

- name: Wait for etcd
  slipway.k8s._step:
    name: etcd_wait

- name: Wait for all founders, or for the outside etcd
  slipway.k8s._step:
    name: etcd_formed

- name: Join servers, one at a time
  ansible.builtin.include_tasks:
    file: join.yml
    # On the include itself, the condition would order the servers by who answers first, not by the plan.
    apply:
      when: item == inventory_hostname
  loop: "{{ query('slipway.k8s._planned', 'joiners') }}"

- name: Start the control plane
  slipway.k8s._step:
    name: control_plane_start

- name: Wait for the control plane
  slipway.k8s._step:
    name: control_plane_wait

- name: Finish a restore
  slipway.k8s._step:
    name: restore_finish
