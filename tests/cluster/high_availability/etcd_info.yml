- name: Read etcd's current options
  hosts: all
  gather_facts: false
  tasks:
    - name: Ask the host
      slipway.k8s.etcd_info:
      register: etcd

    - name: Hand the results to the test
      ansible.builtin.set_stats:
        data: "{{ {inventory_hostname: etcd} }}"
