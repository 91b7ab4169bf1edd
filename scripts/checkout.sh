# Sourced in a checkout, after node.sh. Installs and builds in $root when what is there is missing or out of date.

(
  cd "$root"
  [ "$node" = node ] || PATH=${node%/*}:$PATH
  if [ ! -f node_modules/.package-lock.json ] || [ -n "$(find package-lock.json -newer node_modules/.package-lock.json)" ]; then
    echo "Installing dependencies ..." >&2
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2 </dev/null
    rm -f dist/.built
  fi
  if [ ! -f dist/.built ] || [ -n "$(find . \( -name node_modules -o -name dist -o -name test -o -name '.?*' \) -prune \
    -o -type f \( -name '*.ts' -o -name '*.tsx' -o -name '*.json' -o -path './web/*' \) -newer dist/.built -print)" ]; then
    echo "Building ..." >&2
    npm run --silent build >&2 </dev/null
    touch dist/.built
  fi
)
