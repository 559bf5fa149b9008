# Slipway's roles in plays of your own, once the collection is installed. See docs/guides/collection.md.
#
#   ansible-playbook list-roles.yml -i inventory.yml
- name: Build the cluster
  hosts: server:agent
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - slipway.k8s.preflight
    - slipway.k8s.host
    - slipway.k8s.server
    - slipway.k8s.agent

- name: Restart what has changed
  hosts: server:agent
  gather_facts: false
  become: true
  any_errors_fatal: true
  serial: 1
  roles:
    - slipway.k8s.roll

- name: Apply the addons, and export a kubeconfig
  hosts: server:agent
  gather_facts: false
  become: true
  roles:
    - slipway.k8s.addons
