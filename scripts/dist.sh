#!/bin/sh
# Builds dist/rollcall_VERSION_OS_ARCH.tar.gz for each of PLATFORMS, and dist/SHA256SUMS.
set -eu
cd "$(dirname "$0")/.."

version=$(git describe --tags --always --dirty 2>/dev/null || echo devel)
rm -rf dist
mkdir dist
for platform in ${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}; do
	os=${platform%/*} arch=${platform#*/}
	name=rollcall_${version}_${os}_$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -buildvcs=auto -trimpath -ldflags='-s -w' -o "dist/$name/" ./cmd/...
	cp -R README.md docs deploy "dist/$name/"
	tar -C dist -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi | tee SHA256SUMS
