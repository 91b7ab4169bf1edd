#!/bin/sh
# The `magenta` command: finds a recent Node, sets a checkout up if it needs it, and hands over.
set -eu

self=$0
[ ! -L "$self" ] || self=$(readlink -f "$self")
case $self in */*) root=${self%/*} ;; *) root=. ;; esac

. "$root/scripts/node.sh"
[ ! -f "$root/scripts/checkout.sh" ] || . "$root/scripts/checkout.sh"

exec "$node" "$root/dist/cli/main.js" "$@"
