- name: Apply one addon
  hosts: server[0]
  gather_facts: false
  become: true
  tasks:
    - name: Apply one addon
      slipway.k8s.addon:
        name: "{{ addon_name }}"
        src: "{{ addon_file }}"
