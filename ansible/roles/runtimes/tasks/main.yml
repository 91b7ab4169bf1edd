---
- name: Look for micromamba
  ansible.builtin.stat:
    path: /usr/local/bin/micromamba
    get_checksum: false
  register: magenta_micromamba

- name: Fetch micromamba
  ansible.builtin.get_url:
    url: "{{ magenta_micromamba_url }}"
    checksum: "sha256:{{ magenta_micromamba_url }}.sha256"
    dest: /usr/local/bin/micromamba
    mode: "0755"
  when: not magenta_micromamba.stat.exists

# Each is installed under a temporary name and then renamed, so an interrupted download starts over.
- name: Install Node and code-server
  ansible.builtin.shell:
    cmd: |
      set -e
      umask 022
      rm -rf {{ directory }}.part
      /usr/local/bin/micromamba create --yes --quiet --root-prefix /var/cache/micromamba \
        --prefix {{ directory }}.part --relocate-prefix {{ magenta_home }}/{{ item.prefix }} \
        --override-channels --channel conda-forge {{ item.package | quote }}
      mv {{ directory }}.part {{ directory }}
    creates: "{{ directory }}"
  vars:
    directory: "{{ magenta_home }}/{{ item.directory }}"
  loop: "{{ magenta_runtimes }}"

- name: See which Node is in use
  ansible.builtin.stat:
    path: "{{ magenta_home }}/node"
  register: magenta_current_node

# On an existing host the services role changes the link, while the services are stopped.
- name: Link Node on a new host
  ansible.builtin.file:
    path: "{{ magenta_home }}/node"
    src: "{{ magenta_node_directory }}"
    state: link
    follow: false
  when: not magenta_current_node.stat.exists
