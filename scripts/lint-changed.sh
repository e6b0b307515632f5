#!/bin/sh
# Lints the Go packages and the console's files that differ from the merge base with a branch, committed or not.
# Usage: lint-changed.sh LINTER BRANCH
set -eu
cd "$(dirname "$0")/.."
linter=$PWD/$1

if ! base=$(git merge-base HEAD "$2"); then
	echo "Found no merge base with $2: name another branch, as in 'make quick BASE=origin/main'." >&2
	exit 1
fi

# changed lists the paths below the current folder that match its arguments. A deleted file is among them.
changed() {
	git diff --name-only --no-renames --relative "$base" -- "$@"
	git ls-files --others --exclude-standard -- "$@"
}

# lint_go lints the changed packages of the module in the current folder. Its arguments are more pathspecs.
lint_go() {
	packages=$(changed '*.go' ':!*/testdata/*' "$@" | while read -r file; do
		folder=$(dirname "$file")
		if ls "$folder"/*.go >/dev/null 2>&1; then
			echo "./$folder"
		fi
	done | sort -u)
	if [ -n "$packages" ]; then
		echo "$packages" | CGO_ENABLED=0 xargs "$linter" run
	fi
}

lint_go ':!bench' ':!e2e/nacosclient'
(cd bench && lint_go)
(cd e2e/nacosclient && lint_go)

cd frontend
files=$(changed . ':!dist' ':!*.go' | while read -r file; do
	if [ -e "$file" ]; then
		echo "$file"
	fi
done)
if [ -n "$files" ]; then
	make -s -C .. frontend/node_modules/.package-lock.json
	echo "$files" | xargs npm run --silent lint -- --no-errors-on-unmatched --files-ignore-unknown=true
fi
