---
- name: See which release is in use
  ansible.builtin.stat:
    path: "{{ magenta_home }}/current"
  register: magenta_current

- name: Upgrade
  ansible.builtin.include_tasks: upgrade.yml
  when: magenta_previous not in ['', magenta_release]

- name: Run the release
  ansible.builtin.include_tasks: run.yml
  vars:
    magenta_target_release: "{{ magenta_release }}"
    magenta_target_node_directory: "{{ magenta_node_directory }}"
  when: magenta_previous in ['', magenta_release]
