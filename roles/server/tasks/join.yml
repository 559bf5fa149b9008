- name: Phase etcd, announce a learner
  slipway.k8s._step:
    name: join_announce

- name: Phase etcd, write the data directory
  slipway.k8s._step:
    name: join_config

- name: Phase etcd, start the member
  slipway.k8s._step:
    name: join_start

- name: Phase etcd, promote the member
  slipway.k8s._step:
    name: join_promote
