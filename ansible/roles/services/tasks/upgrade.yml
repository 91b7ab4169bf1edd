---
# What is wrong already is no fault of the new release.
- name: Note what fails now
  ansible.builtin.command: timeout 120 /usr/local/bin/magenta doctor --json
  register: magenta_doctor_before
  changed_when: false
  failed_when: false

- name: Read control's address
  ansible.builtin.slurp:
    src: "{{ magenta_home }}/server.json"
  register: magenta_running
  failed_when: false
  no_log: true

# A control that does not answer has no turn that could end, and must not stand in the way of its own repair.
- name: Let running turns finish
  vars:
    running: "{{ magenta_running.content | b64decode | from_json }}"
    # Otherwise the journal gets the token.
    ansible_no_target_syslog: true
  ansible.builtin.uri:
    url: "{{ running.url }}/api/status"
    headers:
      Authorization: Bearer {{ running.token }}
    use_proxy: false
    status_code: [200, -1]
  register: magenta_status
  until: not magenta_status.json.workers | default([]) | selectattr('busy') | list
  retries: "{{ [1, magenta_turn_wait_seconds | int // 2] | max }}"
  delay: 2
  when: magenta_running.content is defined

- name: Note what the host worker cannot do now
  ansible.builtin.command: timeout 120 /usr/local/bin/magenta plan --json
  register: magenta_plan_before
  changed_when: false
  failed_when: false

- name: Name the backup
  ansible.builtin.set_fact:
    magenta_backup: "{{ magenta_home }}/backups/{{ now(utc=true, fmt='%Y%m%dT%H%M%SZ') }}-{{ magenta_previous }}"
    magenta_format_before: ""

- name: Change over
  block:
    - name: Back up
      ansible.builtin.include_tasks: stop.yml

    - name: Keep the record's format
      ansible.builtin.set_fact:
        magenta_format_before: "{{ magenta_format.stdout }}"

    - name: Run the new release
      ansible.builtin.include_tasks: run.yml
      vars:
        magenta_target_release: "{{ magenta_release }}"
        magenta_target_node_directory: "{{ magenta_node_directory }}"

  rescue:
    - name: Roll back
      ansible.builtin.include_tasks: roll-back.yml

- name: Remove all releases but this one and the one before
  ansible.builtin.command:
    cmd: >-
      find {{ magenta_home }}/releases -mindepth 1 -maxdepth 1 ! -name {{ magenta_release }} ! -name {{ magenta_previous }}
      -print -exec rm -rf {} +
  register: magenta_removed
  changed_when: magenta_removed.stdout != ''

- name: Remove each Node that neither of those releases uses
  ansible.builtin.command:
    cmd: >-
      find {{ magenta_home }}/runtimes -mindepth 1 -maxdepth 1 ! -name {{ magenta_node_directory | basename }}
      ! -name {{ magenta_previous_node_directory | basename }} -print -exec rm -rf {} +
  register: magenta_removed_nodes
  changed_when: magenta_removed_nodes.stdout != ''
