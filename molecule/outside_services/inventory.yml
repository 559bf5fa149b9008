# tests/cluster/outside_services/services.py sets the variables that these refer to.
all:
  vars:
    # The cloud controller takes the place of servicelb.
    slipway_packaged: [local-storage, network-policy]
    slipway_server_config:
      datastore-endpoint: "{{ etcd_url }}"
      datastore-cafile: /etc/site etcd/ca.crt
      datastore-certfile: /etc/site etcd/client.crt
      datastore-keyfile: /etc/site etcd/client.key
      kube-cloud-controller-manager-arg: zone=north
    slipway_cloud_controller:
      provider: example
      url: "{{ controller_url }}"
      sha256: "{{ controller_sha256 }}"
      rules:
        - resources: namespaces
          verbs: get
