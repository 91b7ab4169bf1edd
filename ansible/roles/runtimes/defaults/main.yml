---
# It is fetched only if the host has no /usr/local/bin/micromamba.
magenta_micromamba_url: >-
  https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-{{
  ansible_facts.architecture | replace('x86_64', '64') }}
