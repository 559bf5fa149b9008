- name: Keep the evidence of a failure
  hosts: localhost
  gather_facts: false
  vars:
    ansible_become: false
  tasks:
    - name: Save the hosts' journals
      ansible.builtin.command:
        cmd: scripts/save-journals .lab/logs/{{ lookup('env', 'MOLECULE_SCENARIO_NAME') }}
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
