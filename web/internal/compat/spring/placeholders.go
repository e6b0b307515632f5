package spring

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Placeholders multiply text, so one answer's are bounded in depth, in number and in the bytes that they read.
const (
	maxDepth        = 100
	maxPlaceholders = 100_000
	maxResolved     = wire.MaxReleaseSize
)

// resolver fills in ${key} and ${key:default}. One that names no key, or leads back to itself, stays as it is.
type resolver struct {
	values map[string]string
	// open holds the keys that are being resolved.
	open                []string
	placeholders, bytes int
}

func newResolver(merged properties) *resolver {
	r := &resolver{values: make(map[string]string, len(merged))}
	for _, member := range merged {
		r.values[member.key] = fmt.Sprint(member.value)
	}
	return r
}

func (r *resolver) resolve(text string) (string, error) {
	var out strings.Builder
	if !r.write(&out, text, 0) {
		return "", problem.Refuse(problem.TooLarge, "the placeholders go past a limit: %d deep, %d in number or %d MiB", maxDepth, maxPlaceholders, maxResolved>>20)
	}
	return out.String(), nil
}

// write returns false past a limit.
func (r *resolver) write(out *strings.Builder, text string, depth int) bool {
	if r.bytes += len(text); depth > maxDepth || r.bytes > maxResolved {
		return false
	}
	for {
		before, rest, _ := strings.Cut(text, "${")
		end := closing(rest)
		if end < 0 {
			out.WriteString(text)
			return true
		}
		inside := rest[:end]
		before, escaped := strings.CutSuffix(before, `\`)
		out.WriteString(before)
		if r.placeholders++; escaped {
			out.WriteString("${" + inside + "}")
		} else if r.placeholders > maxPlaceholders || !r.fill(out, inside, depth+1) {
			return false
		}
		text = rest[end+1:]
	}
}

// closing finds the brace that ends a placeholder, or -1.
func closing(text string) int {
	open := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			open++
		case '}':
			if open--; open < 0 {
				return i
			}
		}
	}
	return -1
}

func (r *resolver) fill(out *strings.Builder, inside string, depth int) bool {
	var filled strings.Builder
	if !r.write(&filled, inside, depth) {
		return false
	}
	key, fallback, hasFallback := filled.String(), "", false
	if _, whole := r.values[key]; !whole {
		key, fallback, hasFallback = strings.Cut(key, ":")
	}
	switch value, found := r.values[key]; {
	case found && !slices.Contains(r.open, key):
		r.open = append(r.open, key)
		defer func() { r.open = r.open[:len(r.open)-1] }()
		return r.write(out, value, depth)
	case !found && hasFallback:
		out.WriteString(fallback)
	default:
		out.WriteString("${" + inside + "}")
	}
	return true
}
