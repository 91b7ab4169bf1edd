---
# A release is named for its version and its content, so that any change to the checkout is an upgrade.
- name: Build the checkout and name the release
  delegate_to: localhost
  become: false
  run_once: true # noqa: run-once[task]
  ansible.builtin.shell:
    cmd: |
      set -eo pipefail
      version=$(./magenta.sh --version)
      content=$(find {{ magenta_shipped }} -type f ! -name '.*' | LC_ALL=C sort | xargs git hash-object | git hash-object --stdin)
      echo "$version-${content:0:10}"
    chdir: "{{ magenta_source }}"
    executable: bash
  register: magenta_built
  changed_when: false

- name: Keep its name
  ansible.builtin.set_fact:
    magenta_release: "{{ magenta_built.stdout }}"

- name: Look for the release on the host
  ansible.builtin.stat:
    path: "{{ magenta_home }}/releases/{{ magenta_release }}"
  register: magenta_installed

- name: Install the release
  ansible.builtin.include_tasks: install.yml
  when: not magenta_installed.stat.exists
