#!/bin/sh
# Usage: build-released.sh COMMIT FOLDER
# Builds both programs as they were at a commit into a folder, unless they are there.
set -eu
cd "$(dirname "$0")/.."

commit=$1 folder=$2
if [ -x "$folder/rollcall" ] && [ -x "$folder/rollcall-agent" ]; then
	exit
fi
if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
	echo "The released commit $commit is not in this checkout." >&2
	echo "If it is a shallow clone, run: git fetch --unshallow" >&2
	exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git archive --output "$work/source.tar" "$commit"
mkdir "$work/source"
tar -xf "$work/source.tar" -C "$work/source"
CGO_ENABLED=0 go build -C "$work/source" -buildvcs=false -trimpath -o "$work/programs/" ./cmd/...

# The last step is a rename, so that a run that is interrupted leaves nothing that passes for a build.
mkdir -p "$(dirname "$folder")"
rm -rf "$folder" "$folder.partial"
mv "$work/programs" "$folder.partial"
mv "$folder.partial" "$folder"
