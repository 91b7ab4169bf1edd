---
magenta_package: "{{ lookup('file', magenta_source ~ '/package.json') | from_json }}"
magenta_shipped: "{{ (magenta_package.files + ['package.json', 'package-lock.json', 'ansible/units']) | join(' ') }}"
magenta_part: "{{ magenta_home }}/releases/part"
