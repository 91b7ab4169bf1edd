---
# The checkout to install, on the machine that runs Ansible.
magenta_source: "{{ playbook_dir | dirname }}"
