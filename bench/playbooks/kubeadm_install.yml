# The baseline. At most three calls to a host, no checks, no waits of its own, and no second run.
- name: Prepare the hosts
  hosts: server:agent
  gather_facts: false
  become: true
  tasks:
    - name: Install packages, binaries and settings, and start containerd
      ansible.builtin.command:
        cmd: bash
        stdin: "{{ lookup('template', 'prepare.sh.j2') }}"
      changed_when: true

- name: Run kubeadm init
  hosts: server:agent
  gather_facts: false
  become: true
  tasks:
    - name: Found the cluster on one server, while the other hosts pull their images
      ansible.builtin.command:
        cmd: bash
        stdin: "{{ lookup('template', 'init.sh.j2' if inventory_hostname == groups.server[0] else 'pull.sh.j2') }}"
      changed_when: true
      register: founded

- name: Run kubeadm join
  hosts: server:agent
  gather_facts: false
  become: true
  vars:
    told: "{{ hostvars[groups.server[0]].founded.stdout }}"
    as_server: >-
      --control-plane --apiserver-advertise-address {{ ansible_host }}
      {{ told | regex_search('--certificate-key \w+') }}
  tasks:
    - name: Join all other hosts at once
      ansible.builtin.command: >-
        kubeadm join 127.0.0.1:6444 --skip-phases preflight
        {{ told | regex_search('--token \S+') }} {{ told | regex_search('--discovery-token-ca-cert-hash \S+') }}
        {{ as_server if 'server' in group_names else '' }}
      changed_when: true
      when: inventory_hostname != groups.server[0]
