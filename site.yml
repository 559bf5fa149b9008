- name: Build the cluster, or bring it in line with the inventory
  ansible.builtin.import_playbook: slipway.k8s.site
