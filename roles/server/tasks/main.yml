- name: Request the cluster's keys
  slipway.k8s._step:
    name: keys_request

- name: Create the cluster's keys, or send them to new servers
  slipway.k8s._step:
    name: keys_share
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Receive the cluster's keys
  slipway.k8s._step:
    name: keys_receive

- name: Issue certificates
  slipway.k8s._step:
    name: certificates

- name: Start the kubelet for the static pods
  slipway.k8s._step:
    name: early_kubelet

- name: Configure the initial etcd members
  ansible.builtin.import_tasks: etcd_config.yml
  vars:
    server_etcd: "{{ lookup('slipway.k8s._module_call', 'etcd_config') }}"

- name: Start etcd
  slipway.k8s._step:
    name: etcd_start

- name: Wait for etcd
  slipway.k8s._step:
    name: etcd_wait

- name: Wait for the initial etcd members, or for the external etcd
  slipway.k8s._step:
    name: etcd_bootstrapped

- name: Give a full etcd its larger quota, one server at a time
  ansible.builtin.include_tasks:
    file: quota.yml
    apply:
      when: item == inventory_hostname
  loop: "{{ query('slipway.k8s._planned', 'quota') }}"

- name: Make room in a full etcd
  slipway.k8s._step:
    name: etcd_room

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
