#!/bin/sh
set -eu
biome check --error-on-warnings
tsc -p . --noEmit
tsc -p web
echo "Lint, format and types are clean."
