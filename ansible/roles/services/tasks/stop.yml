---
# With control stopped, the record's files are consistent. The containers go on running.
- name: Stop the services
  ansible.builtin.command: systemctl stop {{ magenta_services | join(' ') }} # noqa: command-instead-of-module
  changed_when: true

# Half a copy would leave the old release no room to start in.
- name: Copy the record and the settings to {{ magenta_backup }}
  ansible.builtin.shell:
    cmd: |
      set -e
      trap 'rm -rf {{ magenta_backup }}' EXIT
      mkdir -p {{ magenta_backup }}
      cp -a magenta.yaml {{ magenta_backup }}
      find control -maxdepth 1 -name 'record.db*' -type f -exec cp -a -t {{ magenta_backup }} {} +
      python3 -c '{{ magenta_read_format }}' {{ magenta_backup }}/record.db
      sync -f {{ magenta_backup }}
      trap - EXIT
    chdir: "{{ magenta_home }}"
  register: magenta_format
  changed_when: true
