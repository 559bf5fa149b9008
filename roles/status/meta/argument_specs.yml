# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Shows nodes, etcd members, certificates and snapshots, and publishes them as
      slipway_status
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_api_endpoint:
        type: str
        description:
          - 'Host, or host and port, in exported kubeconfigs. It is added to the certificate. Unset:
            C(slipway_api_vip), or a live server.'
      slipway_status_strict:
        type: bool
        description:
          - The playbook status fails when anything needs attention.
        default: false
