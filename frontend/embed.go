// Package frontend holds the built console, so that the server needs only Go to build.
package frontend

import "embed"

// Dist holds the folder dist, which `npm run build` makes from src.
//
//go:embed all:dist
var Dist embed.FS
