#!/bin/sh
# Runs in new network, mount and PID namespaces, and reproduces the mounts and users that the playbook sets up.
set -eu
root=$1 checkout=$2 node=$3 code_server=$4 cgroup=$5

mount -t tmpfs tmpfs /run
mkdir -p /run/magenta-caddy "$root/etc-docker"
mount --bind "$root/etc-docker" /etc/docker
{ echo 'magenta:x:3001:3001::/opt/magenta/control:/usr/sbin/nologin'; cat /etc/passwd; } >"$root/passwd"
mount --bind "$root/passwd" /etc/passwd
bind_read_only() {
  mkdir -p "$root/opt/magenta/$2"
  mount --bind --read-only "$1" "$root/opt/magenta/$2"
}
bind_read_only "$checkout" current
bind_read_only "$node" node
bind_read_only "$code_server" code-server
mount --rbind "$root/opt" /opt
ip link set lo up

exec dockerd --log-level error --data-root "$root/docker" --exec-root /run/docker \
  --cgroup-parent "$cgroup" --exec-opt native.cgroupdriver=cgroupfs
