# A playbook of your own around Slipway's, once the collection is installed. See docs/guides/collection.md.
#
#   ansible-playbook import-site.yml -i inventory.yml
- name: Build the cluster
  ansible.builtin.import_playbook: slipway.k8s.site

- name: Carry on with plays of your own
  hosts: server[0]
  gather_facts: false
  become: true
  vars:
    ansible_python_interpreter: /usr/bin/python3
  tasks:
    - name: List the nodes
      ansible.builtin.command: kubectl get nodes
      changed_when: false
