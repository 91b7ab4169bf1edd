---
- name: Install or upgrade Magenta
  hosts: magenta
  become: true
  gather_facts: false
  vars:
    magenta_home: /opt/magenta
  roles:
    - system
    - runtimes
    - release
    - config
    - services
  post_tasks:
    - name: Read the settings
      ansible.builtin.slurp:
        src: "{{ magenta_home }}/magenta.yaml"
      register: magenta_file
      no_log: true

    - name: Say what comes next
      vars:
        host: "{{ (magenta_file.content | b64decode | from_yaml).host }}"
        address: "{{ ansible_facts.default_ipv4.address | default('<its public address>') }}"
        url: "https://{{ host.domain }}{{ (':' ~ host.httpsPort) if host.httpsPort | default(443) != 443 else '' }}"
      ansible.builtin.debug:
        msg: |
          Magenta {{ magenta_release }} is running.

          It needs these DNS records. If the host is behind NAT, give its public address instead.
              {{ host.domain }}.    A  {{ address }}
              *.{{ host.domain }}.  A  {{ address }}
          Let TCP ports {{ host.httpPort | default(80) }}, {{ host.httpsPort | default(443) }} and {{ host.sshPort | default(2240) }} in.

          The first admin signs in with the link that this prints on the host:
              sudo magenta login
          or, with their SSH key, from their own machine:
              magenta login --server {{ url }}
          Then give the agent a model key, on the host:
              sudo magenta secret set ANTHROPIC_API_KEY
