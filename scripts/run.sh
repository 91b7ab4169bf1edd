#!/bin/sh
# Runs a development command in this checkout: set up, built, and with a recent Node first on PATH.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/node.sh"
. "$root/scripts/checkout.sh"
[ "$node" = node ] || PATH=${node%/*}:$PATH
PATH=$root/node_modules/.bin:$PATH
cd "$root"
exec "$@"
