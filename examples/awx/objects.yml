# What configure.yml creates. See docs/guides/awx.md.
#
# No question has a default, and each text has `min: 1`. AWX then sends nothing for a blank answer, which leaves the
# inventory's value in force.
awx_questions:
  version: &version
    variable: slipway_version
    question_name: Kubernetes version
    question_description: As 1.34.3. Leave it blank for the inventory's version, or else the cluster's own.
    type: text
    min: 1
    required: false
  serial: &serial
    variable: slipway_serial
    question_name: Agents at a time
    question_description: A number, or a percentage such as 20%.
    type: text
    min: 1
    required: false
  drain_timeout: &drain_timeout
    variable: slipway_drain_timeout
    question_name: Seconds that draining a node may take
    type: integer
    min: 1
    required: false
  confirm: &confirm
    variable: slipway_confirm
    question_name: The cluster's name, to confirm
    question_description: It is "default" unless the inventory sets slipway_cluster_name.
    type: text
    min: 1
    required: true
  remove: &remove
    variable: slipway_remove
    question_name: Hosts to remove
    question_description: One on each line.
    type: textarea
    min: 1
    required: true
  snapshot: &snapshot
    variable: slipway_snapshot
    question_name: Snapshot
    question_description: A name, a path on a server, an s3:// address, or "survivor".
    type: text
    min: 1
    required: true
  rotate: &rotate
    variable: slipway_rotate
    question_name: What to replace
    question_description: admins, secrets, service-accounts or ca.
    type: text
    min: 1
    required: true
  user: &user
    variable: slipway_user
    question_name: User
    question_description: A name from slipway_users.
    type: text
    min: 1
    required: true
  kubeconfig: &kubeconfig
    variable: slipway_kubeconfig
    question_name: Where to write it
    question_description: A path that outlasts the job, such as one on a mounted volume.
    type: text
    min: 1
    required: true

# A job's home is thrown away, and a kubeconfig with it.
awx_extra_vars:
  slipway_kubeconfig: none

awx_templates:
  - name: site
    description: Builds the cluster, or brings it in line with the inventory.
    playbook: site.yml
    questions: [*version, *serial, *drain_timeout]
  - name: check
    description: Shows what site would change.
    playbook: site.yml
    job_type: check
    questions: [*version]
  - name: status
    description: Shows nodes, etcd, certificates and snapshots.
    playbook: playbooks/status.yml
  - name: verify
    description: Proves that pods, DNS and Services work.
    playbook: playbooks/verify.yml
  - name: snapshot
    description: Takes a snapshot now.
    playbook: playbooks/snapshot.yml
  - name: restore
    description: Replaces the cluster's data by a snapshot.
    playbook: playbooks/restore.yml
    questions: [*snapshot, *confirm]
  - name: rotate_certs
    description: Renews the certificates now.
    playbook: playbooks/rotate_certs.yml
    questions: [*serial]
  - name: rotate
    description: Replaces one of the cluster's keys.
    playbook: playbooks/rotate.yml
    questions: [*rotate, *confirm]
  - name: kubeconfig
    description: Writes a user's kubeconfig.
    playbook: playbooks/kubeconfig.yml
    questions: [*user, *kubeconfig]
  - name: support
    description: Gathers logs and state into one archive, in slipway_support_dir.
    playbook: playbooks/support.yml
  - name: reboot
    description: Drains and reboots the hosts in turn.
    playbook: playbooks/reboot.yml
    questions: [*confirm, *serial, *drain_timeout]
  - name: remove_node
    description: Takes hosts out of the cluster, and resets them.
    playbook: playbooks/remove_node.yml
    questions: [*remove, *confirm, *drain_timeout]
  - name: adopt
    description: Takes over a live kubeadm cluster.
    playbook: playbooks/adopt.yml
    questions: [*confirm]
  - name: reset
    description: Takes Slipway off the hosts.
    playbook: playbooks/reset.yml
    questions: [*confirm]

awx_workflow:
  name: change
  description: Takes a snapshot, runs site and verifies the cluster. A step that fails stops the rest.
  steps: [snapshot, site, verify]
  questions: [*version, *serial]

awx_schedule:
  name: nightly check
  template: check
  rrule: DTSTART:20260101T030000Z RRULE:FREQ=DAILY;INTERVAL=1

awx_credential_type:
  name: Slipway secrets
  inputs:
    fields:
      - id: passphrase
        label: Passphrase of snapshots that leave a server
        type: string
        secret: true
      - id: token
        label: Token, for agents that join without their servers in the inventory
        type: string
        secret: true
    # Left blank, it would hide a passphrase in the inventory. A blank K3S_TOKEN hides nothing.
    required: [passphrase]
  injectors:
    extra_vars:
      slipway_backup_passphrase: !unsafe "{{ passphrase }}"
    env:
      K3S_TOKEN: !unsafe "{{ token }}"
