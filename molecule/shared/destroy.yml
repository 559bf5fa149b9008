- name: Take the lab down
  hosts: localhost
  gather_facts: false
  vars:
    ansible_become: false
  tasks:
    - name: Remove the hosts and their network
      ansible.builtin.command:
        cmd: lab/lab down
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
