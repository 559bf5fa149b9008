# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Bootstraps or joins etcd and starts the control plane
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_server_config:
        type: raw
        description:
          - Options of servers.
      slipway_cluster_name:
        type: str
        description:
          - The cluster's name.
        default: default
      slipway_certificate_lifetime:
        type: str
        description:
          - How long the certificates of servers and kubelets last, from C(2m) to C(3650d). They renew
            themselves.
        default: 365d
      slipway_join_phase:
        type: str
        description:
          - 'One phase of joining a server: C(all), C(etcd), C(mark-control-plane) or C(update-status).'
      slipway_wait_timeout:
        type: int
        description:
          - Seconds that a component may take to become healthy.
        default: 180
      slipway_api_vip:
        type: raw
        description:
          - A floating address (docs/guides/floating-address.md) for the API, or a mapping with C(address),
            C(interface) and C(router_id).
      slipway_ca:
        type: raw
        description:
          - 'Your own CA (docs/guides/rotation.md#your-own-ca): C(certificate) with its chain, and
            C(key), as PEM text.'
