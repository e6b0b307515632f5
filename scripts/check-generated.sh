#!/bin/sh
# Fails unless the console's API types and frontend/dist are what their sources make. Leaves both as they are.
set -eu
cd "$(dirname "$0")/../frontend"

types=src/api/schema.ts
scratch=$(mktemp -d)
cp -p "$types" "$scratch/types"
trap 'cp -p "$scratch/types" "$types"; rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

stale() {
	echo "frontend/$1 does not match its source: run 'make console' and commit the result." >&2
	exit 1
}

npm run --silent generate
cmp -s "$types" "$scratch/types" || stale "$types"

npm run --silent build -- --outDir "$scratch/dist" --logLevel warn
diff -rq dist "$scratch/dist" >&2 || stale dist
