# The baseline for one more agent, which --limit names.
- name: Add an agent
  hosts: agent
  gather_facts: false
  become: true
  tasks:
    - name: Install packages, binaries and settings, start containerd and pull images
      ansible.builtin.command:
        cmd: bash
        stdin: "{{ lookup('template', 'prepare.sh.j2') }}"
      changed_when: true

    - name: Make a token
      ansible.builtin.command: kubeadm token create --ttl 15m --print-join-command
      changed_when: true
      delegate_to: "{{ groups.server[0] }}"
      register: token

    - name: Join
      ansible.builtin.command: "{{ token.stdout }} --skip-phases preflight"
      changed_when: true

    # Last and without Python, so that it takes place while the node becomes Ready.
    - name: Route the new pod range on the other nodes
      ansible.builtin.raw: ip route add 10.244.{{ address.split('.')[3] }}.0/24 via {{ address }}
      changed_when: true
      delegate_to: "{{ item }}"
      loop: "{{ groups.all | difference([inventory_hostname]) }}"
      vars:
        address: "{{ hostvars[inventory_hostname].ansible_host }}"
