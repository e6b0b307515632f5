package schema

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
)

// instance is a value as the validator wants it, with its place in the file.
type instance struct {
	value    any
	name     string
	line     int
	children map[string]*instance // by key, or by index in decimal
}

// at follows a path from the validator as far as it leads.
func (i *instance) at(path []string) *instance {
	for _, token := range path {
		child := i.children[token]
		if child == nil {
			break
		}
		i = child
	}
	return i
}

func join(parent, key string) string {
	if parent == "" || strings.HasPrefix(key, "[") {
		return parent + key
	}
	return parent + "." + key
}

func nestedInstances(d *format.Document) []*instance {
	var roots []*instance
	for i, tree := range d.Trees() {
		name := ""
		if i > 0 {
			// A --- at the end of a file does not start a document worth checking.
			if members, ok := tree.(map[string]any); ok && len(members) == 0 {
				continue
			}
			name = "#" + strconv.Itoa(i+1)
		}
		root, _ := nestedInstance(d, name, tree)
		roots = append(roots, root)
	}
	return roots
}

// landmark is a key from which the line of a collection above it can be found.
type landmark struct {
	key      format.Key
	levelsUp int
}

func nestedInstance(d *format.Document, name string, tree any) (*instance, landmark) {
	if key, ok := tree.(format.Key); ok {
		return &instance{value: typedValue(key), name: key.Name, line: key.Line}, landmark{key: key}
	}
	i := &instance{name: name, children: map[string]*instance{}}
	var mark landmark
	switch t := tree.(type) {
	case map[string]any:
		members := make(map[string]any, len(t))
		for key, below := range t {
			i.children[key], mark = nestedInstance(d, join(name, key), below)
			members[key] = i.children[key].value
		}
		i.value = members
	case []any:
		items := make([]any, len(t))
		for n, below := range t {
			index := strconv.Itoa(n)
			i.children[index], mark = nestedInstance(d, name+"["+index+"]", below)
			items[n] = i.children[index].value
		}
		i.value = items
	}
	if mark.levelsUp++; len(i.children) > 0 {
		i.line = d.Start(mark.key, mark.levelsUp)
	}
	return i, mark
}

func typedValue(key format.Key) any {
	switch key.Type {
	case format.Null:
		return nil
	case format.EmptyMap:
		return map[string]any{}
	case format.EmptyList:
		return []any{}
	case format.Bool:
		return strings.EqualFold(key.Value, "true") || strings.EqualFold(key.Value, "yes") || strings.EqualFold(key.Value, "on")
	case format.Number:
		if n, ok := number(key); ok {
			return n
		}
		// JSON has no infinity or NaN. The largest number still breaks any bound that they would.
		if strings.HasPrefix(key.Value, "-") {
			return -math.MaxFloat64
		}
		return math.MaxFloat64
	}
	return key.Value
}

// number is exact, except where the validator's exact arithmetic would take too long.
func number(key format.Key) (any, bool) {
	const longestExact = 100
	text, ok := key.Decimal()
	if !ok {
		return nil, false
	}
	if len(text) <= longestExact && !strings.ContainsAny(text, "eE") {
		return json.Number(text), true
	}
	approximate, err := strconv.ParseFloat(text, 64)
	return approximate, err == nil
}
