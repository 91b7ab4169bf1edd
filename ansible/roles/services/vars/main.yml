---
magenta_services: [magenta-host, magenta-control, magenta-caddy]
magenta_previous: "{{ magenta_current.stat.lnk_target | default('') | basename }}"
# Where `node` is moved on a host that has it as a directory, not as a link.
magenta_unversioned_node_directory: runtimes/node-unversioned
magenta_previous_node_directory: >-
  {{ magenta_current_node.stat.lnk_target
  | default(magenta_unversioned_node_directory if magenta_current_node.stat.exists else magenta_node_directory) }}
magenta_read_format: import sqlite3, sys; print(*sqlite3.connect(sys.argv[1]).execute("PRAGMA user_version").fetchone())
