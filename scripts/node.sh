# Sourced by the launcher. Sets $node to Node $node_major or newer, and downloads one if the system's is older.

node_major=26

check_node_version() {
  version=$("$1" --version 2>/dev/null) || return 1
  version=${version#v}
  [ "${version%%.*}" -ge "$node_major" ] 2>/dev/null
}

# Installs into a temporary prefix and renames it, so an interrupted or concurrent download leaves no partial $node_home.
download_node() (
  temporary_prefix=$node_home.part-$$
  trap 'rm -rf "$temporary_prefix"' EXIT
  trap 'exit 1' HUP INT TERM
  micromamba create --yes --quiet --prefix "$temporary_prefix" --relocate-prefix "$node_home" \
    --override-channels --channel conda-forge "nodejs=$node_major" >&2 </dev/null || exit 1
  check_node_version "$node" || { rm -rf "$node_home" && mv "$temporary_prefix" "$node_home"; }
)

node=node
if ! check_node_version node; then
  node_home=${XDG_CACHE_HOME:-$HOME/.cache}/magenta/node-$node_major
  node=$node_home/bin/node
  if ! check_node_version "$node"; then
    if ! command -v micromamba >/dev/null 2>&1; then
      echo "Magenta needs Node $node_major or newer: install it from https://nodejs.org, or install micromamba and Magenta downloads its own." >&2
      exit 1
    fi
    echo "Magenta needs Node $node_major or newer. Downloading it into $node_home ..." >&2
    if ! download_node || ! check_node_version "$node"; then
      echo "Could not install a working Node $node_major in $node_home. Try again, or install it from https://nodejs.org." >&2
      exit 1
    fi
  fi
fi
