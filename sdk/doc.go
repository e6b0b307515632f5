// Package sdk keeps a Rollcall scope's config live in a Go program.
//
// Declare bindings, start the client, and read:
//
//	client, err := sdk.New(sdk.Options{Scope: "shop/1.0/prod"})
//	limits := sdk.Bind[Limits](client, "limits.properties")
//	err = client.Start(ctx)
//	defer client.Close()
//
//	limits.Get().MaxConns
//
// A release is the unit of change. Either all bindings accept it and change together, or the
// program keeps what it has and tells the server why. The last good release is kept on disk,
// so the program also starts while no server can be reached.
//
// The server also stops a release that the program accepts and then fares badly on. [Client.Middleware] and
// [Client.Record] tell it of failures and latency, and [Client.Close] of how the program ends.
//
// # Keys and fields
//
// A field's tag names its key, as in `config:"pool.max"` or `config:"dsn,required"`; `config:"-"` skips it.
// A field without a name in its tag goes by its own. Dots reach into sections in every format.
// If no key is spelled exactly so, one that differs only in letter case, '-' and '_' is taken.
//
// Fields may be strings, booleans, numbers, []byte, [time.Duration], [net/url.URL], any type with
// UnmarshalText, any, and structs, pointers, slices, arrays and maps of these.
//
// A key that an INI file repeats fills a slice, and any other field with its last value.
// One that stands alone, such as skip-name-resolve, is true.
//
// Two optional methods complete a bound type. SetDefaults() is called on a fresh value before its
// keys are read, so a deleted key returns to its default. Validate() error is called afterwards,
// and an error from it rejects the whole release.
//
// Package [github.com/rollcall-config/rollcall/sdk/sdktest] tests all this without a server.
package sdk
