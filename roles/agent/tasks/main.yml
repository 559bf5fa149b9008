# site.yml has done this in a play of its own. A playbook that lists the roles has not.
- name: Register the nodes
  ansible.builtin.import_role:
    name: slipway.k8s.server
    tasks_from: admit

- name: Set up the kubelet's credentials
  slipway.k8s._step:
    name: identity

- name: Start balancer, kubelet, pod network and kube-proxy
  slipway.k8s._step:
    name: node_start

- name: Wait for the node's services
  slipway.k8s._step:
    name: node_wait

- name: Wait for a server whose etcd was down
  slipway.k8s._step:
    name: member_wait
