# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Prepares a host with packages, verified binaries, kernel settings and containerd
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_version:
        type: str
        description:
          - 'Kubernetes version: C(1.34.3), C(v1.34.3) or C(v1.34.3+k3s1). Unset: the cluster''s own,
            or the default (docs/reference/versions.md).'
      slipway_versions:
        type: raw
        description:
          - Versions of C(etcd), C(containerd), C(runc), C(cni) and C(helm).
      slipway_mirror:
        type: str
        description:
          - Base URL of the release files, instead of the official sites.
      slipway_airgap_dir:
        type: str
        description:
          - A directory on the controller that the playbook bundle fills. Hosts then download only
            packages. See docs/guides/air-gap.md.
      slipway_checksums:
        type: raw
        description:
          - 'SHA-256 sums of release files, used instead of the published ones: a mapping by file,
            or sha256sum''s lines.'
      slipway_registries:
        type: raw
        description:
          - k3s's C(registries.yaml), as a mapping or text. It replaces the host's file.
      slipway_env:
        type: raw
        description:
          - Environment of the services, packages and downloads, such as proxies.
      slipway_ca_certificates:
        type: raw
        description:
          - Your site's CAs, as PEM text or a list of texts. Hosts add them to their trust store.
      slipway_manage_firewall:
        type: bool
        description:
          - 'Opens the cluster''s ports in an active ufw or firewalld. Unset: true, but in a cluster
            that 0.2.0 built only if C(slipway_firewall_ports) is set.'
        default: false
      slipway_allow_reboot:
        type: bool
        description:
          - Lets site.yml turn on a new Raspberry Pi's memory cgroup, which takes a reboot.
        default: false
      slipway_runtimes:
        type: raw
        description:
          - 'More runtimes: a mapping from a RuntimeClass''s name to C(path), C(type) and C(options).
            See docs/guides/runtimes.md.'
      slipway_containerd_config:
        type: raw
        description:
          - A mapping or TOML text, merged over containerd's configuration.
