---
magenta_packages: [acl, ca-certificates, caddy, docker.io, git, openssh-client, restic]
