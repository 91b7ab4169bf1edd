---
# package.json is part of a release's hash, so a new major version of Node is always an upgrade to a new release.
magenta_node_major: "{{ magenta_package.engines.node | regex_search('[0-9]+') }}"
magenta_node_directory: runtimes/node-{{ magenta_node_major }}

# Debian has neither package. Each is installed in `directory` under the home, and programs use it at `prefix`.
magenta_runtimes:
  - { package: "nodejs={{ magenta_node_major }}", directory: "{{ magenta_node_directory }}", prefix: node }
  - { package: code-server, directory: code-server, prefix: code-server }
