// Package version names the build of Rollcall that a program contains.
package version

import "runtime/debug"

const module = "github.com/rollcall-config/rollcall"

// String returns the version that the Go toolchain stamped on Rollcall's module,
// whether that is the program itself or one of its dependencies, or "devel".
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
