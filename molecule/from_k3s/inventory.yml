# Every secret here contains "canary", which the checks search for.
k3s_cluster:
  children:
    server:
      hosts:
        192.0.2.11:
    agent:
      hosts:
        192.0.2.21:
          extra_agent_args: --node-external-ip 203.0.113.21 --log=/var/log/k3s.log
          agent_config_yaml: |
            node-label:
              - node-role.kubernetes.io/ingress=true
              - tier=gold
            node-taint: dedicated=ingress:PreferNoSchedule
        192.0.2.22:
          extra_agent_args: --container-runtime-endpoint /run/containerd/containerd.sock
  vars:
    ansible_port: 22
    ansible_user: deploy
    k3s_version: "v{{ lab.slipway_version }}+k3s1"
    token: canary-7c1e5a90d3b84f62
    api_endpoint: "{{ hostvars[groups['server'][0]]['ansible_host'] | default(groups['server'][0]) }}"
    kubeconfig: "{{ lab.slipway_kubeconfig }}"
    extra_server_args: --cluster-init --disable traefik --etcd-snapshot-schedule-cron '15 */6 * * *'
    server_config_yaml: |
      flannel-backend: host-gw
      agent-token: canary-b62d08f4e7a1935c
    extra_service_envs:
      # Unused, as the lab's mirror and registry speak plain HTTP.
      - HTTPS_PROXY=http://lab:canary-proxy@192.0.2.1:3128
    registries_config_yaml: |
      mirrors:
        docker.io:
          endpoint: ["http://192.0.2.1:5000"]
        registry.k8s.io:
          endpoint: ["http://192.0.2.1:5000"]
      configs:
        registry.example:
          auth:
            username: lab
            password: canary-registry
