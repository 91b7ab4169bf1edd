---
# The record stays as it is, with all that was posted meanwhile, unless the old release could no longer open it.
- name: Go back
  block:
    # Files are moved where they can be, since the disk may be full.
    - name: Undo a migration of the record, or damage to it
      ansible.builtin.shell:
        cmd: |
          set -e
          systemctl stop {{ magenta_services | join(' ') }}
          format=$(runuser -u magenta -- python3 -c '{{ magenta_read_format }}' control/record.db) || format=unreadable
          [ "$format" != {{ magenta_format_before }} ] || exit 0
          mkdir -p {{ magenta_backup }}/failed
          find control -maxdepth 1 -name 'record.db*' -exec mv -t {{ magenta_backup }}/failed {} +
          cp -a {{ magenta_backup }}/record.db* control/ || mv {{ magenta_backup }}/record.db* control/
          echo restored
        chdir: "{{ magenta_home }}"
      when: magenta_format_before | string != ''
      register: magenta_restored
      changed_when: magenta_restored.stdout == 'restored'

  always:
    - name: Run the old release
      ansible.builtin.include_tasks: run.yml
      vars:
        magenta_target_release: "{{ magenta_previous }}"
        magenta_target_node_directory: "{{ magenta_previous_node_directory }}"

- name: Report the rollback
  ansible.builtin.fail:
    msg: >-
      The upgrade to {{ magenta_release }} failed, as the first error above says. {{ magenta_previous }} is running again,
      {{ 'with the record from before the upgrade. What was posted since is in ' ~ magenta_backup ~ '/failed.'
      if magenta_restored is changed else 'with the whole record.' }}
