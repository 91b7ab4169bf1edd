---
# Makes the host run the release `magenta_target_release` on the Node in `magenta_target_node_directory`,
# and fails unless it becomes healthy.
- name: Link the release {{ magenta_target_release }}
  ansible.builtin.file:
    path: "{{ magenta_home }}/current"
    src: releases/{{ magenta_target_release }}
    state: link
    follow: false

# A running container keeps the directory that it mounted, even a renamed one, until the host worker replaces the container.
- name: Link Node to {{ magenta_target_node_directory }}
  ansible.builtin.shell:
    cmd: |
      set -e
      [ "$(readlink node)" != {{ magenta_target_node_directory }} ] || exit 0
      ln -sfT {{ magenta_target_node_directory }} node.new
      [ -L node ] || [ ! -e node ] || mv -T node {{ magenta_unversioned_node_directory }}
      mv -T node.new node
      echo linked
    chdir: "{{ magenta_home }}"
  register: magenta_node_link
  changed_when: magenta_node_link.stdout == 'linked'

# They come from the release, so that a rollback brings back its own.
- name: Install its units
  ansible.builtin.copy:
    src: "{{ magenta_home }}/current/ansible/units/"
    remote_src: true
    dest: /etc/systemd/system/
    mode: preserve

- name: Start the services
  ansible.builtin.systemd:
    name: "{{ item }}"
    enabled: true
    state: started
    daemon_reload: "{{ item == magenta_services[0] }}"
  loop: "{{ magenta_services }}"

- name: Start the daily backup
  ansible.builtin.systemd:
    name: magenta-backup.timer
    enabled: true
    state: started

- name: Wait until the host matches its settings, and all of it works
  ansible.builtin.command:
    cmd: python3 -
    stdin: "{{ lookup('file', 'await-health.py') }}"
    chdir: "{{ magenta_home }}"
  environment:
    LIMIT: "{{ magenta_health_wait_seconds }}"
    DOCTOR_BEFORE: "{{ magenta_doctor_before.stdout | default('') | b64encode }}"
    PLAN_BEFORE: "{{ magenta_plan_before.stdout | default('') | b64encode }}"
  register: magenta_health
  changed_when: false
