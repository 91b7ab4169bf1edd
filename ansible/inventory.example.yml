---
# Copy this to inventory.yml. The magenta_ values go into the first magenta.yaml; from then on, that file rules.
magenta:
  hosts:
    hunter:
      ansible_host: hunter.example.org
      ansible_user: root
      magenta_admin: ada
      magenta_admin_key: "{{ lookup('file', '~/.ssh/id_ed25519.pub') }}"
      # The `host` section of magenta.yaml. Only the domain is needed.
      magenta_host:
        domain: hunter.example.org
        email: ada@example.org
