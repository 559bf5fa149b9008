# Creates the objects of objects.yml in AWX. It needs the collection awx.awx, and CONTROLLER_HOST with a login in the
# environment. Set the variables below, here or with -e. See docs/guides/awx.md.
#
#   ansible-playbook examples/awx/configure.yml
- name: Set up AWX for one cluster
  hosts: localhost
  gather_facts: false
  vars_files: [objects.yml]
  vars:
    # The start of each name. Give each cluster its own.
    awx_prefix: Slipway
    awx_project_url: https://git.example/slipway/k8s.git
    awx_project_branch: main
    # Built from execution-environment.yml.
    awx_image: registry.example/slipway-ee:1
    # These exist already. Once you have made a credential of the type "Slipway secrets", add it to the list.
    awx_organization: Default
    awx_inventory: Cluster
    awx_credentials: [Cluster SSH]
  tasks:
    - name: Register the execution environment
      awx.awx.execution_environment:
        name: "{{ awx_prefix }}"
        organization: "{{ awx_organization }}"
        image: "{{ awx_image }}"

    - name: Create the credential type
      awx.awx.credential_type:
        name: "{{ awx_credential_type.name }}"
        kind: cloud
        inputs: "{{ awx_credential_type.inputs }}"
        injectors: "{{ awx_credential_type.injectors }}"

    - name: Create the project
      awx.awx.project:
        name: "{{ awx_prefix }}"
        organization: "{{ awx_organization }}"
        scm_type: git
        scm_url: "{{ awx_project_url }}"
        scm_branch: "{{ awx_project_branch }}"
        default_environment: "{{ awx_prefix }}"

    - name: Create the job templates
      awx.awx.job_template:
        name: "{{ awx_prefix }}: {{ item.name }}"
        description: "{{ item.description }}"
        organization: "{{ awx_organization }}"
        project: "{{ awx_prefix }}"
        playbook: "{{ item.playbook }}"
        job_type: "{{ item.job_type | default('run') }}"
        inventory: "{{ awx_inventory }}"
        credentials: "{{ awx_credentials }}"
        extra_vars: "{{ awx_extra_vars }}"
        forks: 25
        # Each slice would see only some of the hosts.
        job_slice_count: 1
        diff_mode: true
        ask_job_type_on_launch: "{{ 'job_type' not in item }}"
        ask_limit_on_launch: true
        survey_enabled: "{{ 'questions' in item }}"
        survey_spec: "{{ dict(name='', description='', spec=item.questions) if 'questions' in item else omit }}"
      loop: "{{ awx_templates }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Create the schedule
      awx.awx.schedule:
        name: "{{ awx_prefix }}: {{ awx_schedule.name }}"
        organization: "{{ awx_organization }}"
        unified_job_template: "{{ awx_prefix }}: {{ awx_schedule.template }}"
        rrule: "{{ awx_schedule.rrule }}"

    - name: Create the workflow
      awx.awx.workflow_job_template:
        name: "{{ awx_prefix }}: {{ awx_workflow.name }}"
        description: "{{ awx_workflow.description }}"
        organization: "{{ awx_organization }}"
        survey_enabled: true
        survey_spec:
          name: ""
          description: ""
          spec: "{{ awx_workflow.questions }}"

    # From the last, as a step can only lead to one that exists.
    - name: Create the workflow's steps
      awx.awx.workflow_job_template_node:
        identifier: "{{ item }}"
        workflow_job_template: "{{ awx_prefix }}: {{ awx_workflow.name }}"
        organization: "{{ awx_organization }}"
        unified_job_template: "{{ awx_prefix }}: {{ item }}"
        lookup_organization: "{{ awx_organization }}"
        success_nodes: "{{ [ansible_loop.previtem] if not ansible_loop.first else [] }}"
      loop: "{{ awx_workflow.steps | reverse | list }}"
      loop_control:
        extended: true
