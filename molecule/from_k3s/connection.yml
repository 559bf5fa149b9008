# What the lab forces, without its hosts. Its inventory is beside the kubeconfig that `lab/lab exec` names.
all:
  vars:
    lab_inventory: "{{ lookup('file', lookup('env', 'KUBECONFIG') | dirname ~ '/inventory.yml') | from_yaml }}"
    lab: "{{ lab_inventory['all']['vars'] }}"
    ansible_ssh_args: "{{ lab.ansible_ssh_args }}"
    slipway_mirror: "{{ lab.slipway_mirror }}"
    slipway_versions: "{{ lab.slipway_versions }}"
