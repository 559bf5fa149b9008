- name: Add the server to etcd as a learner
  slipway.k8s._step:
    name: join_announce

- name: Configure the new etcd member
  ansible.builtin.import_tasks: etcd_config.yml
  vars:
    server_etcd: "{{ lookup('slipway.k8s._module_call', 'join_config') }}"

- name: Start the new etcd member
  slipway.k8s._step:
    name: join_start

- name: Promote the learner to a voting member
  slipway.k8s._step:
    name: join_promote
