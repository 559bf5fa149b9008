- name: Check that etcd is no longer full
  slipway.k8s._step:
    name: etcd_space_check
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Wait for the nodes to be Ready
  slipway.k8s._step:
    name: ready
    after_hosts: true
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Install Helm
  slipway.k8s._step:
    name: helm
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
  tags: [addons]

- name: Apply the addons, and wait for DNS
  slipway.k8s._step:
    name: addons
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"
  tags: [addons]

- name: Give the users access to new namespaces
  slipway.k8s._step:
    name: users
  run_once: true
  delegate_to: "{{ lookup('slipway.k8s._planned', 'lead') }}"

- name: Export a kubeconfig
  ansible.builtin.import_tasks: kubeconfig.yml
