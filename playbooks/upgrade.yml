# k3s-ansible's name for it. An upgrade is a run of site.yml with other versions.
- name: Bring the cluster to the inventory's versions
  ansible.builtin.import_playbook: site.yml
