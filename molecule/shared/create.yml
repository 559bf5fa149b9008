- name: Start fresh hosts
  hosts: localhost
  gather_facts: false
  vars:
    ansible_become: false
  tasks:
    - name: Require the lab's network, outside which the hosts' addresses are not ours
      ansible.builtin.assert:
        that: lookup('env', 'KUBECONFIG') is search('/[.]lab/kubeconfig$')
        fail_msg: Run `scripts/scenario {{ lookup('env', 'MOLECULE_SCENARIO_NAME') }}`.
        quiet: true

    - name: Start the hosts
      ansible.builtin.command:
        cmd: lab/lab up {{ lookup('env', 'LAB_HOSTS') }}
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
