---
- name: Pack the release # noqa: command-instead-of-module
  delegate_to: localhost
  become: false
  ansible.builtin.shell:
    cmd: archive=$(mktemp) && COPYFILE_DISABLE=1 tar -czf "$archive" {{ magenta_shipped }} && echo "$archive"
    chdir: "{{ magenta_source }}"
  register: magenta_archive
  changed_when: true

- name: Send the archive
  block:
    - name: Copy it
      ansible.builtin.copy:
        src: "{{ magenta_archive.stdout }}"
        dest: "{{ magenta_part }}.tar.gz"
        mode: "0600"
  always:
    - name: Remove it here
      delegate_to: localhost
      become: false
      ansible.builtin.file:
        path: "{{ magenta_archive.stdout }}"
        state: absent

# The release gets its name last, so one that has a name is whole. An unchanged lock file needs no download.
- name: Unpack it and install its dependencies
  ansible.builtin.shell:
    cmd: |
      set -e
      umask 022
      rm -rf {{ magenta_part }}
      mkdir {{ magenta_part }}
      cd {{ magenta_part }}
      tar --no-same-owner -xzf {{ magenta_part }}.tar.gz
      rm {{ magenta_part }}.tar.gz
      chmod -R u=rwX,go=rX .
      if cmp -s package-lock.json {{ magenta_home }}/current/package-lock.json; then
        cp -al {{ magenta_home }}/current/node_modules .
      else
        PATH={{ magenta_home }}/{{ magenta_node_directory }}/bin:$PATH npm ci --omit=dev --ignore-scripts --no-audit --no-fund
      fi
      mv {{ magenta_part }} {{ magenta_home }}/releases/{{ magenta_release }}
    creates: "{{ magenta_home }}/releases/{{ magenta_release }}"
