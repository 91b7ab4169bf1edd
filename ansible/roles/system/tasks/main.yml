---
- name: Learn about the host
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution, platform, default_ipv4]

- name: Look for a Caddy that serves something else
  ansible.builtin.systemd:
    name: caddy
  register: magenta_other_caddy

- name: Refuse a host that does not fit
  ansible.builtin.assert:
    that: "{{ item.that }}"
    fail_msg: "{{ item.otherwise }}"
    quiet: true
  loop:
    - that: ansible_facts.distribution == 'Debian' and ansible_facts.distribution_major_version in ['12', '13']
      otherwise: This playbook is for Debian 12 and 13. docs/hosting.md says what another system would need.
    - that: magenta_other_caddy.status.ActiveState != 'active'
      otherwise: caddy.service is running, and Magenta needs its ports. Stop it once nothing depends on it.

# Debian starts a service on installing it, and this one would take port 80.
- name: Mask the service that comes with Caddy
  ansible.builtin.file:
    path: /etc/systemd/system/caddy.service
    src: /dev/null
    state: link
    follow: false

# Before the packages, whose own users could take these numbers.
- name: Add the groups
  ansible.builtin.group:
    name: "{{ item.key }}"
    gid: "{{ item.value }}"
  with_dict: { moods: 3000, magenta: 3001 }

- name: Add control's user
  ansible.builtin.user:
    name: magenta
    uid: 3001
    group: magenta
    home: "{{ magenta_home }}/control"
    create_home: false
    shell: /usr/sbin/nologin

- name: See which packages are installed
  ansible.builtin.command:
    argv: "{{ ['dpkg-query', '--show', '--showformat=${db:Status-Status}\n'] + magenta_packages }}"
  register: magenta_dpkg
  changed_when: false
  failed_when: false

- name: Install the packages
  ansible.builtin.apt:
    name: "{{ magenta_packages }}"
    update_cache: true
  when: magenta_dpkg.stdout_lines != ['installed'] * magenta_packages | length

- name: Start Docker
  ansible.builtin.systemd:
    name: docker
    enabled: true
    state: started

- name: Make the directories
  ansible.builtin.file:
    path: "{{ magenta_home }}/{{ item.key }}"
    state: directory
    owner: root
    group: root
    mode: "{{ item.value }}"
  with_dict: { "": "0755", releases: "0755", runtimes: "0755", backups: "0700" }

- name: Install the command
  ansible.builtin.copy:
    src: magenta
    dest: /usr/local/bin/magenta
    mode: "0755"
