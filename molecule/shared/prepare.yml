- name: Check the hosts before the install
  hosts: localhost
  gather_facts: false
  vars:
    ansible_become: false
  tasks:
    - name: Run the scenario's checks
      ansible.builtin.command:
        cmd: scripts/scenario-checks {{ lookup('env', 'MOLECULE_SCENARIO_NAME') }} prepare
        chdir: "{{ playbook_dir }}/../.."
      changed_when: false
