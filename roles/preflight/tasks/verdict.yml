- name: Check the SELinux options
  slipway.k8s._step:
    name: selinux

- name: Check the image credential providers
  slipway.k8s._step:
    name: credential_providers

- name: Check the ports between hosts
  slipway.k8s._step:
    name: ports

- name: Check the outside etcd
  slipway.k8s._step:
    name: datastore

- name: Report the faults
  slipway.k8s._verdict:
  run_once: true
