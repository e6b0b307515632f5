#!/bin/sh
# Puts golangci-lint into the given folder. Building it takes minutes, so conda-forge's build is taken where micromamba is at hand.
set -eu

version=2.12.2
mkdir -p "$1"
folder=$(cd "$1" && pwd)

if command -v micromamba >/dev/null 2>&1; then
	prefix=$(mktemp -d)
	trap 'rm -rf "$prefix"' EXIT
	if micromamba create --quiet --yes --prefix "$prefix/env" --channel conda-forge "golangci-lint=$version"; then
		install "$prefix/env/bin/golangci-lint" "$folder"
		exit
	fi
fi

GOBIN=$folder CGO_ENABLED=0 go install -ldflags='-s -w' "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
