all:
  vars:
    # What the mirror has decides.
    slipway_version: ""
    token: 7c1f0b9e4a6d48d2b35e90c7a1f6d283
    extra_server_args: >-
      --node-ip={{ ansible_facts['default_ipv4']['address'] }} --node-label=port={{ api_port }}
      --embedded-registry --service-node-port-range=0-32767 --tls-san={{ only_on_servers }}
    extra_agent_args: >-
      --node-label=server={{ hostvars[groups['server'][0]]['ansible_facts']['hostname'] | default('unknown') }}
      --kubelet-arg=root-dir=/srv/kubelet
    slipway_registries:
      mirrors:
        docker.io: {endpoint: ["http://192.0.2.1:5000"]}
        registry.k8s.io: {endpoint: ["http://192.0.2.1:5000"]}
      configs:
        192.0.2.1:5000: {comment: the site's own}
server:
  vars:
    only_on_servers: api.example
