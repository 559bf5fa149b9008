# Written by scripts/options-page. Change plugins/plugin_utils/_options/ and run it again.
argument_specs:
  variables:
    short_description: Puts a snapshot on one server, and leaves the others ready for site.yml to
      join
    description:
      - The role follows the plan that slipway.k8s.preflight has made, so list that first.
      - This entry point is for ansible-doc, and cannot be run. The role preflight checks these variables.
    author: The Slipway authors
    options:
      slipway_confirm:
        type: str
        description:
          - The cluster's name again, which destructive playbooks ask for.
      slipway_snapshot:
        type: str
        description:
          - 'What the playbook restore restores: a name, a path on a server or the controller, an
            C(s3://) address, or C(survivor). See docs/guides/backup.md.'
      slipway_backup_passphrase:
        type: str
        description:
          - Encrypts every snapshot that leaves a server.
