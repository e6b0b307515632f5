package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk/internal/decode"
)

// Provider gives a file or the items to github.com/knadh/koanf, whose Provider interface it satisfies.
type Provider struct {
	client *Client
	file   string

	mu   sync.Mutex
	stop func()
}

// Provider returns a koanf provider of a file, or of all items if file is "". It reads the release that runs.
func (c *Client) Provider(file string) *Provider { return &Provider{client: c, file: file} }

// Read returns the keys as nested maps. koanf calls it when it is given no parser.
func (p *Provider) Read() (map[string]any, error) {
	if p.file == "" {
		return decode.Plain(itemTree(p.client.Snapshot().items())).(map[string]any), nil
	}
	entry, err := p.entry()
	if err != nil {
		return nil, err
	}
	file := fileOf(entry)
	if !file.Format.Structured() {
		return nil, fmt.Errorf("%s: a %s file has no keys: give koanf a parser", p.file, file.Format)
	}
	document, err := file.Parse()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.file, withhold(entry, err))
	}
	keys, ok := decode.Plain(document.Tree()).(map[string]any)
	if !ok {
		return nil, fmt.Errorf("%s: the top level has no keys", p.file)
	}
	return keys, nil
}

// ReadBytes returns the file's exact bytes, or the items as JSON. koanf calls it when it is given a parser.
func (p *Provider) ReadBytes() ([]byte, error) {
	if p.file == "" {
		return json.Marshal(decode.Plain(itemTree(p.client.Snapshot().items())))
	}
	entry, err := p.entry()
	return slices.Clone(entry.Content), err
}

func (p *Provider) entry() (wire.Entry, error) {
	entry, ok := p.client.Snapshot().release.Entry(wire.Ref{Kind: wire.File, Name: p.file})
	if !ok {
		return entry, fmt.Errorf("%s is not in the release", p.file)
	}
	return entry, nil
}

// Watch calls changed, as [Client.OnChange] would, when what the provider reads has changed.
// The event is a [Change] and the error is always nil.
func (p *Provider) Watch(changed func(event any, err error)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil {
		return errors.New("the provider is already watched")
	}
	p.stop = p.client.OnChange(func(change Change) {
		if slices.Contains(change.Files, p.file) || slices.ContainsFunc(change.Keys, func(k KeyChange) bool { return k.File == p.file }) {
			changed(change, nil)
		}
	})
	return nil
}

// Unwatch ends [Provider.Watch]. It always returns nil.
func (p *Provider) Unwatch() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop != nil {
		p.stop()
		p.stop = nil
	}
	return nil
}
