package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rollcall-config/rollcall/internal/format"
)

// A flat file has neither nesting nor types, so it takes both from the schema:
// pool.max is one property if the schema names it so, and max in pool if it names that.

// entry is a key with the part of its name that is not yet placed.
type entry struct {
	rest string
	key  format.Key
	// mayRepeat says that the file makes a list by repeating a key, so that one line is a list too.
	mayRepeat bool
}

// flatInstances returns each document with the keys that it lacks taken from the first.
// The first takes those that it lacks from the others, since a required key may be set for each profile alone.
func flatInstances(root *jsonschema.Schema, f format.Format, d *format.Document) []*instance {
	var documents [][]entry
	keys := d.Keys
	for _, local := range d.KeysByDocument() {
		entries := make([]entry, len(local))
		for i, key := range local {
			entries[i] = entry{key.Name, keys[i], f.Family() == format.INI}
		}
		documents, keys = append(documents, entries), keys[len(local):]
	}
	if len(documents) == 0 {
		documents = append(documents, nil)
	}
	v := newView([]*jsonschema.Schema{root})
	instances := []*instance{flatObject(v, "", firstOfEachName(documents...), 0)}
	for _, later := range documents[1:] {
		instances = append(instances, flatObject(v, "", firstOfEachName(later, documents[0]), 0))
	}
	return instances
}

func firstOfEachName(documents ...[]entry) []entry {
	if len(documents) == 1 {
		return documents[0]
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(documents...), func(e entry) bool {
		repeated := seen[e.rest]
		seen[e.rest] = true
		return repeated
	})
}

// maxDepth stops a recursive schema from nesting a long name without end.
const maxDepth = 200

func flatObject(v view, name string, entries []entry, depth int) *instance {
	isValue := make(map[string]bool, len(entries))
	for _, e := range entries {
		isValue[e.rest] = true
	}
	groups := map[string][]entry{}
	for _, e := range entries {
		property := e.rest
		if index := strings.LastIndexByte(property, '['); e.key.Repeated && index > 0 {
			property = property[:index]
		}
		if depth < maxDepth {
			property = v.propertyOf(property, isValue)
		}
		groups[property] = append(groups[property], entry{e.rest[len(property):], e.key, e.mayRepeat})
	}
	i := &instance{name: name, children: make(map[string]*instance, len(groups))}
	members := make(map[string]any, len(groups))
	for property, group := range groups {
		i.children[property] = flatValue(v.property(property), join(name, property), group, depth+1)
		members[property] = i.children[property].value
	}
	if i.value = members; depth > 0 {
		i.line = entries[0].key.Line
	}
	return i
}

// flatValue builds one property or item from the entries at and below it.
func flatValue(v view, name string, entries []entry, depth int) *instance {
	wantsValue := slices.ContainsFunc([]string{"string", "number", "boolean"}, v.asksFor)
	switch last := entries[len(entries)-1]; {
	case last.key.Repeated && wantsValue && !v.asksFor("array") && listItems(entries) != nil: // the last one counts
		entries = []entry{{key: last.key}}
	case len(entries) == 1 && last.rest == "" && last.mayRepeat && v.asksFor("array") && !wantsValue:
		entries = []entry{{rest: "[0]", key: last.key}}
	}
	if key := entries[0].key; len(entries) == 1 && entries[0].rest == "" {
		return &instance{value: v.coerce(key), name: key.Name, line: key.Line}
	}
	if items := listItems(entries); items != nil && depth < maxDepth {
		i := &instance{name: name, line: entries[0].key.Line, children: map[string]*instance{}}
		values := make([]any, len(items))
		for n, item := range items {
			index := strconv.Itoa(n)
			i.children[index] = flatValue(v.item(n), name+"["+index+"]", item, depth+1)
			values[n] = i.children[index].value
		}
		i.value = values
		return i
	}
	for n := range entries {
		entries[n].rest = strings.TrimPrefix(entries[n].rest, ".")
	}
	return flatObject(v, name, entries, depth)
}

// listItems groups entries by the [i] that they start with. It returns nil unless all do, and count up from 0.
func listItems(entries []entry) [][]entry {
	items := make([][]entry, len(entries))
	count := 0
	for _, e := range entries {
		digits, rest, _ := strings.Cut(e.rest, "]")
		n, err := strconv.Atoi(strings.TrimPrefix(digits, "["))
		if err != nil || n < 0 || n >= len(items) || !strings.HasPrefix(e.rest, "["+strconv.Itoa(n)+"]") {
			return nil
		}
		items[n], count = append(items[n], entry{rest: rest, key: e.key}), max(count, n+1)
	}
	if slices.ContainsFunc(items[:count], func(item []entry) bool { return item == nil }) {
		return nil
	}
	return items[:count]
}

// propertyOf returns the start of a name that is a property of the viewed object.
func (v view) propertyOf(name string, isValue map[string]bool) string {
	if v.names(name) {
		return name
	}
	var cuts []int
	for i := 1; i < len(name) && len(cuts) < maxDepth; i++ {
		if name[i] == '.' || name[i] == '[' {
			cuts = append(cuts, i)
		}
	}
	for _, cut := range slices.Backward(cuts) {
		if start := name[:cut]; v.names(start) {
			if below := v.property(start); below.wantsCollection() || !isValue[start] && !below.isTyped() {
				return start
			}
		}
	}
	for _, cut := range cuts {
		if v.property(name[:cut]).wantsCollection() {
			return name[:cut]
		}
	}
	return name
}

// coerce reads a string as a number or boolean if the schema asks for one and has no use for the string.
func (v view) coerce(key format.Key) any {
	var typed any
	if n, ok := number(key); ok && v.asksFor("number") {
		typed = n
	} else if lower := strings.ToLower(key.Value); (lower == "true" || lower == "false") && v.asksFor("boolean") {
		typed = lower == "true"
	} else if key.Type == format.Flag && v.asksFor("boolean") {
		typed = true
	}
	if typed == nil || v.asksFor("string") && v.accepts(key.Value) {
		return key.Value
	}
	return typed
}
