# The baseline for an upgrade, in the order of kubeadm's manual. It has no checks, and renews no certificate.
- name: Fetch the new release
  hosts: server:agent
  gather_facts: false
  become: true
  tasks:
    - name: Download the binaries and pull the images
      ansible.builtin.command:
        cmd: bash
        stdin: "{{ lookup('template', 'stage.sh.j2') }}"
      changed_when: true

- name: Upgrade the control plane
  hosts: server
  gather_facts: false
  become: true
  serial: 1
  tasks:
    - name: Run kubeadm upgrade
      ansible.builtin.command: >-
        kubeadm upgrade {{ 'apply --yes v' ~ slipway_version if inventory_hostname == groups.server[0] else 'node' }}
        --skip-phases preflight --etcd-upgrade=false --certificate-renewal=false
      changed_when: true

- name: Upgrade the kubelets
  hosts: server:agent
  gather_facts: false
  become: true
  serial: 1
  vars:
    kubectl: kubectl --kubeconfig /etc/kubernetes/admin.conf
  tasks:
    # The first server's API server may still be starting, after its kubelet's restart.
    - name: Drain
      ansible.builtin.command: "{{ kubectl }} drain {{ inventory_hostname }} --ignore-daemonsets --force"
      changed_when: true
      register: drained
      until: drained is success
      retries: 60
      delay: 1
      delegate_to: "{{ groups.server[0] }}"

    - name: Restart the kubelet
      ansible.builtin.command:
        cmd: bash -e
        stdin: |
          {{ 'kubeadm upgrade node --skip-phases preflight' if 'agent' in group_names else '' }}
          mv /usr/local/bin/kubelet.new /usr/local/bin/kubelet
          systemctl restart kubelet
      changed_when: true

    - name: Uncordon
      ansible.builtin.command: "{{ kubectl }} uncordon {{ inventory_hostname }}"
      changed_when: true
      register: uncordoned
      until: uncordoned is success
      retries: 60
      delay: 1
      delegate_to: "{{ groups.server[0] }}"
