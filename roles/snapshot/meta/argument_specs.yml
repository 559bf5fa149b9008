# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Takes a snapshot now, and publishes its places as slipway_saved_snapshot
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_snapshot_fetch:
        type: str
        description:
          - A directory on the controller, where the playbook snapshot puts an encrypted copy.
      slipway_backup_passphrase:
        type: str
        description:
          - Encrypts every snapshot that leaves a server.
