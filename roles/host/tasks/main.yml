- name: Turn on the memory cgroup and reboot
  slipway.k8s._reboot:
    name: memory_cgroup

- name: Check the memory cgroup
  slipway.k8s._step:
    name: memory_cgroup_check

- name: Mend lost and damaged files
  slipway.k8s._step:
    name: mend

- name: Install packages, binaries and kernel settings
  slipway.k8s._step:
    name: provision

- name: Start containerd
  slipway.k8s._step:
    name: runtime

- name: Import image archives
  slipway.k8s._step:
    name: images

- name: Pull the control plane's images
  slipway.k8s._step:
    name: pull
