# Copy this to inventory.yml, put your hosts in it, and run:
#
#   ansible-playbook site.yml -i inventory.yml
#
# docs/reference/options.md has every option.

# One server, or three or five for high availability. Servers run pods too.
server:
  hosts:
    s1.example:
    s2.example:
    s3.example:

# Optional. A node is named after its machine's host name, not after its entry here.
agent:
  hosts:
    a1.example:
    a2.example:
      slipway_host_config:
        node-label: [disk=ssd]

all:
  vars:
    # Root, or a login with sudo. The plays become root by themselves.
    ansible_user: deploy

    # Unset, a new cluster gets the version below, and an existing one keeps its own.
    # slipway_version: 1.36.4

    # A name that leads to all servers, for kubeconfigs. Nodes do not depend on it.
    # slipway_api_endpoint: api.example

    # The keys of k3s's config.yaml: for all hosts, and for servers alone.
    # slipway_config:
    #   kubelet-arg: [max-pods=200]
    # slipway_server_config:
    #   cluster-cidr: 10.42.0.0/16

    # Manifests and charts to keep in the cluster. See docs/guides/addons.md.
    # slipway_addons:
    #   - traefik
    #   - name: team
    #     src: manifests/team

    # k3s's registries.yaml.
    # slipway_registries:
    #   mirrors:
    #     docker.io:
    #       endpoint: [https://mirror.example]
