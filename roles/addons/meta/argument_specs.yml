# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Waits for the nodes, applies the addons and exports a kubeconfig
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_addons:
        type: raw
        description:
          - Manifests and Helm charts to keep in the cluster, as a list. See docs/guides/addons.md.
      slipway_addon_runner:
        type: str
        description:
          - 'What applies manifests: C(direct), a server, or C(job), a Job in the cluster.'
        default: direct
      slipway_dns:
        type: raw
        description:
          - 'The DNS addon: its provider and settings. See docs/guides/dns.md.'
      slipway_kubeconfig:
        type: str
        description:
          - 'Where the controller gets an admin kubeconfig, or C(none). Unset: C(~/.kube/slipway-<cluster>.yaml).'
      slipway_api_endpoint:
        type: str
        description:
          - 'Host, or host and port, in exported kubeconfigs. It is added to the certificate. Unset:
            C(slipway_api_vip), or a live server.'
      slipway_users:
        type: raw
        description:
          - 'The people with access (docs/guides/users.md), each with C(name), C(role), C(namespaces)
            and C(lifetime). Unset: those that the cluster has.'
      slipway_user:
        type: str
        description:
          - 'Whose file the playbook kubeconfig writes. Unset: the administrator''s.'
