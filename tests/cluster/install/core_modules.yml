- name: Run the modules that concern a server
  hosts: s1
  gather_facts: false
  tasks:
    - name: Build the API server's arguments
      slipway.k8s.component_args:
        defaults:
          enable-admission-plugins: NodeRestriction
          requestheader-extra-headers-prefix: X-Remote-Extra-
          service-account-issuer: https://kubernetes.default.svc.cluster.local
        extra: "{{ slipway_server_config['kube-apiserver-arg'] }}"
      register: arguments

    - name: Configure etcd as it is
      slipway.k8s.etcd_config:
        data_dir: "{{ etcd.data_dir }}"
        name: "{{ etcd.name }}"
        initial_advertise_peer_urls: "{{ etcd.initial_advertise_peer_urls }}"
        initial_cluster: "{{ etcd.initial_cluster }}"
        initial_cluster_state: existing
        listen_client_urls: "{{ etcd.listen_client_urls }}"
        listen_metrics_urls: "{{ etcd.listen_metrics_urls }}"
        listen_peer_urls: "{{ etcd.listen_peer_urls }}"
        advertise_client_urls: "{{ etcd.advertise_client_urls }}"
        snapshot_count: "{{ etcd.snapshot_count }}"
        heartbeat_interval: "{{ etcd.heartbeat_interval }}"
        election_timeout: "{{ etcd.election_timeout }}"
        client_transport_security: "{{ etcd.client_transport_security }}"
        peer_transport_security: "{{ etcd.peer_transport_security }}"
        extra: "{{ etcd.extra }}"
      register: etcd_file

    - name: Hand the results to the test
      ansible.builtin.set_stats:
        data:
          arguments: "{{ arguments }}"
          etcd_file: "{{ etcd_file }}"

- name: Run the modules that concern any node
  hosts: a1
  gather_facts: false
  tasks:
    - name: Resolve the SELinux options
      slipway.k8s.selinux_flags:
      register: labelling

    - name: Check the credential providers
      slipway.k8s.credential_provider_info:
      register: providers

    - name: Hand the results to the test
      ansible.builtin.set_stats:
        data:
          labelling: "{{ labelling }}"
          providers: "{{ providers }}"
