package sdk

import (
	"context"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk/internal/decode"
)

// Binding holds a typed value that follows a file or items. It is safe for concurrent use.
// All readers share the maps, slices and pointers within a value, so none may change them.
type Binding[T any] struct {
	client   *Client
	index    int // among a snapshot's values
	name     string
	optional bool
	defaults T
	// inputs returns the entries that fill reads.
	inputs func(*Snapshot) []wire.Entry
	// fill lays the entries over target, and returns what it used of them, or nil for all.
	fill func(entries []wire.Entry, target *T) (used []string, err error)
}

// binder is a binding of any type.
type binder interface {
	decode(old, next *Snapshot) (*decoded, error)
}

// decoded is a binding's value in a snapshot. Snapshots share one for as long as the value stays the same.
type decoded struct {
	value any // *T
	used  []string
}

// BindOption changes how a binding treats a release.
type BindOption func(*bindOptions)

type bindOptions struct{ optional bool }

// Optional accepts a release that lacks the file or item. The binding then holds its defaults, which are not validated.
func Optional() BindOption { return func(o *bindOptions) { o.optional = true } }

// Bind declares a value that follows a file. A release that lacks the file is rejected.
//
// The keys of a properties, YAML, JSON, JSONC, TOML, env or INI file fill T as the package's comment describes,
// and an XML file is read by [encoding/xml]. If T is string, []byte or has UnmarshalText, it takes the whole of any file.
//
// Like the other Bind functions, it panics if the client has been started.
func Bind[T any](c *Client, file string, options ...BindOption) *Binding[T] {
	return bind(c, file, oneEntry(wire.File, file), options, func(entries []wire.Entry, target *T) ([]string, error) {
		return fillFromFile(entries[0], target)
	})
}

// BindFunc declares a value that parse makes from a file's exact bytes. An error rejects the release.
// If the file is secret, the error's text is withheld from logs and reports.
func BindFunc[T any](c *Client, file string, parse func(content []byte) (T, error), options ...BindOption) *Binding[T] {
	return bind(c, file, oneEntry(wire.File, file), options, func(entries []wire.Entry, target *T) (_ []string, err error) {
		*target, err = parse(slices.Clone(entries[0].Content))
		return nil, withhold(entries[0], err)
	})
}

// BindItem declares a value, such as a number or a duration, that follows one item. A release that lacks the item is rejected.
func BindItem[T any](c *Client, key string, options ...BindOption) *Binding[T] {
	return bind(c, "item "+key, oneEntry(wire.Item, key), options, func(entries []wire.Entry, target *T) ([]string, error) {
		return decode.Source{Tree: itemKey(entries[0]), Flat: true, Secret: secretIf(entries[0].Secret)}.Into(target)
	})
}

// BindItems declares a struct or map that the scope's items fill, as the keys of one file would.
func BindItems[T any](c *Client) *Binding[T] {
	return bind(c, "items", (*Snapshot).items, nil, func(entries []wire.Entry, target *T) ([]string, error) {
		release := client.Release{Entries: entries}
		secret := func(key format.Key) bool {
			entry, _ := release.Entry(wire.Ref{Kind: wire.Item, Name: key.Name})
			return entry.Secret
		}
		return decode.Source{Tree: itemTree(entries), Flat: true, Secret: secret}.Into(target)
	})
}

// Fixed returns a binding that always holds value, for tests of code that takes a binding.
func Fixed[T any](value T) *Binding[T] {
	c := &Client{listeners: map[listener]bool{}}
	c.current.Store(&Snapshot{client: c, values: []*decoded{{value: &value}}})
	return &Binding[T]{client: c}
}

func bind[T any](c *Client, name string, inputs func(*Snapshot) []wire.Entry, options []BindOption, fill func([]wire.Entry, *T) ([]string, error)) *Binding[T] {
	var settings bindOptions
	for _, option := range options {
		option(&settings)
	}
	b := &Binding[T]{client: c, name: name, optional: settings.optional, inputs: inputs, fill: fill}
	// If this panics, it will again at the start, which then fails with the cause.
	_ = contain(c.log, false, func() error { decode.Defaults(&b.defaults); return nil })
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sealed {
		panic("sdk: " + name + " is bound after Start: declare all bindings first")
	}
	b.index = len(c.bindings)
	c.bindings = append(c.bindings, b)
	return b
}

// Get returns the value in the release that runs, or the defaults before the start. It takes one atomic load, and allocates nothing.
func (b *Binding[T]) Get() T { return b.in(b.client.current.Load()) }

// In returns the value in one of its client's snapshots. Values from one snapshot belong to one
// release, whereas a release may arrive between two calls of [Binding.Get].
func (b *Binding[T]) In(snapshot *Snapshot) T {
	if snapshot.client != b.client {
		return b.Get() // as for a fixed binding
	}
	return b.in(snapshot)
}

func (b *Binding[T]) in(snapshot *Snapshot) T {
	if snapshot.values == nil {
		return b.defaults
	}
	return *snapshot.values[b.index].value.(*T)
}

// Updates returns a channel with the current value (once there is one), and then each change of it.
// A reader that falls behind gets only the newest. The channel closes when ctx ends or the client is closed.
func (b *Binding[T]) Updates(ctx context.Context) <-chan T {
	u := &updates[T]{binding: b, values: make(chan T, 1)}
	stop := b.client.listen(u, func(current *Snapshot) {
		if current.values != nil {
			u.values <- b.in(current)
		}
	})
	forget := context.AfterFunc(ctx, stop)
	b.client.mu.Lock()
	defer b.client.mu.Unlock()
	if u.forget = forget; !b.client.listeners[u] {
		forget()
	}
	return u.values
}

type updates[T any] struct {
	binding *Binding[T]
	values  chan T
	forget  func() bool // lets go of the reader's context
}

func (u *updates[T]) changed(old, next *Snapshot) {
	if i := u.binding.index; old.values != nil && old.values[i] == next.values[i] {
		return
	}
	select {
	case <-u.values:
	default:
	}
	u.values <- u.binding.in(next)
}

func (u *updates[T]) end() {
	close(u.values)
	if u.forget != nil {
		u.forget()
	}
}

func (b *Binding[T]) decode(old, next *Snapshot) (*decoded, error) {
	var previous *decoded
	entries := b.inputs(next)
	if old.values != nil {
		if previous = old.values[b.index]; slices.EqualFunc(b.inputs(old), entries, sameContent) {
			return previous, nil
		}
	}
	if entries == nil && !b.optional {
		return nil, fmt.Errorf("%s is not in the release", b.name)
	}
	value := new(T)
	result := &decoded{value: value}
	secret := slices.ContainsFunc(entries, func(entry wire.Entry) bool { return entry.Secret })
	err := contain(b.client.log, secret, func() (err error) {
		if decode.Defaults(value); entries == nil {
			return nil
		}
		if result.used, err = b.fill(entries, value); err != nil {
			return err
		}
		if previous != nil && result.used != nil && slices.Equal(result.used, previous.used) {
			result = previous
			return nil
		}
		return validate(value, entries)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.name, err)
	}
	return result, nil
}

func validate[T any](value *T, entries []wire.Entry) error {
	for _, candidate := range []any{value, *value} { // T may be a pointer itself
		if v, ok := candidate.(interface{ Validate() error }); ok {
			if err := v.Validate(); err != nil {
				return &maskedError{text: client.Mask(err.Error(), &client.Release{Entries: entries}), cause: err}
			}
			break
		}
	}
	return nil
}

// oneEntry gives nil if the entry is missing.
func oneEntry(kind wire.Kind, name string) func(*Snapshot) []wire.Entry {
	return func(s *Snapshot) []wire.Entry {
		if entry, ok := s.release.Entry(wire.Ref{Kind: kind, Name: name}); ok {
			return []wire.Entry{entry}
		}
		return nil
	}
}
