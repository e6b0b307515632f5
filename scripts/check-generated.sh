#!/bin/sh
# Fails unless the console's API types and frontend/dist are what their sources make. Leaves both as they are.
set -eu
cd "$(dirname "$0")/../frontend"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

stale() {
	echo "frontend/$1 does not match its source: run 'make console' and commit the result." >&2
	exit 1
}

npm run --silent generate -- --check || stale src/api/schema.ts

npm run --silent build -- --outDir "$scratch/dist" --logLevel warn
diff -rq dist "$scratch/dist" >&2 || stale dist
