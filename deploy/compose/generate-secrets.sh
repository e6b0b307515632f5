#!/bin/sh
# Usage: generate-secrets.sh DATABASE-DIR SERVER-DIR
# Writes each secret that is not there yet, and never replaces one.
set -eu
umask 077

# generate FILE BYTES writes random bytes as hex. The rename keeps a crash from leaving half a secret.
generate() {
	[ -s "$1" ] && return
	secret=$(od -An -v -N "$2" -tx1 /dev/urandom | tr -d ' \n')
	[ "${#secret}" -eq $(($2 * 2)) ]
	echo "$secret" >"$1.new"
	mv "$1.new" "$1"
	echo "generated $1"
}

generate "$1/password" 24
generate "$2/admin-password" 12
generate "$2/admin-token" 24
generate "$2/master-key" 32
