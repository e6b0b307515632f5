#!/bin/sh
# Usage: seed-example.sh TOKEN-FILE
# Publishes the example's config and writes its client token. A later run leaves both as they are.
set -eu
umask 077
scope=shop/1.0/prod

# Read first, so that a server that does not answer is never taken for an empty one.
scopes=$(rollcall scopes --app shop --archived)
tokens=$(rollcall token list)

# lists TABLE NAME succeeds if the table has a row of that name.
lists() { echo "$1" | cut -d ' ' -f 1 | grep -qxF "$2"; }

if ! lists "$scopes" "$scope"; then
	rollcall publish "$scope" "$(dirname "$0")/example" --create --at-once -m "Set up the example"
fi

if lists "$tokens" example; then
	[ -s "$1" ] && exit
	rollcall token revoke example # its secret is lost
fi
rollcall token create example --role client --scope "$scope" >"$1.new"
mv "$1.new" "$1"
