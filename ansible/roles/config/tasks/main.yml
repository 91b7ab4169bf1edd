---
- name: Look for magenta.yaml
  ansible.builtin.stat:
    path: "{{ magenta_home }}/magenta.yaml"
    get_checksum: false
  register: magenta_config

- name: Write the first magenta.yaml
  when: not magenta_config.stat.exists
  block:
    - name: Check the inventory
      ansible.builtin.assert:
        that: magenta_host.domain is defined and magenta_admin is defined and magenta_admin_key is defined
        fail_msg: Set magenta_host.domain, magenta_admin and magenta_admin_key, as inventory.example.yml does.
        quiet: true

    # The file is never written again, so a mistake must not get into it.
    - name: Write it, if Magenta accepts it
      ansible.builtin.template:
        src: magenta.yaml.j2
        dest: "{{ magenta_home }}/magenta.yaml"
        owner: root
        group: magenta
        mode: "0640"
        validate: >-
          {{ magenta_home }}/node/bin/node --eval
          "import(process.argv[1]).then((m) => m.readConfig(process.argv[2])).catch((e) => { console.error(e.message); process.exit(1) })"
          {{ magenta_home }}/releases/{{ magenta_release }}/dist/cli/config-file.js %s
