package decode

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/format"
)

// find returns the node with a dotted name, or nil. Names that are spelled exactly come first.
func (d *decoder) find(path string, members map[string]any, name string) any {
	var node any = members
	for part := range strings.SplitSeq(strings.TrimPrefix(strings.ReplaceAll(name, "[", ".["), "."), ".") {
		if node = d.member(path, node, part); node == nil {
			break
		}
		path = join(path, part)
	}
	if node == nil && strings.ContainsAny(name, ".[") {
		return d.member(path, members, name) // as in POOL_MAX
	}
	return node
}

// member also finds the keys that a nested format spells with dots, such as "pool.max" in JSON.
func (d *decoder) member(path string, node any, name string) any {
	if list, ok := node.([]any); ok {
		if i, err := strconv.Atoi(strings.Trim(name, "[]")); err == nil {
			if i >= 0 && i < len(list) {
				return list[i]
			}
			return nil
		}
	}
	if key, leaf := node.(format.Key); leaf && (key.Type == format.Null || key.Type == format.EmptyList) {
		return nil
	}
	if _, ok := node.(map[string]any); !ok && d.Flat {
		return nil
	}
	members, _ := d.section(path, node)
	if found := d.gather(path, members, name); found != nil {
		return found
	}
	var spellings []string
	for key := range members {
		if !strings.Contains(name, ".") {
			key, _, _ = strings.Cut(key, ".")
		}
		if loosely(key) == loosely(name) && !slices.Contains(spellings, key) {
			spellings = append(spellings, key)
		}
	}
	if len(spellings) == 0 {
		return nil
	}
	if slices.Sort(spellings); len(spellings) > 1 {
		d.fail(join(path, name), "is spelled both %.80q and %.80q: keep one", spellings[0], spellings[1])
	}
	return d.gather(path, members, spellings[0])
}

// gather joins the member called name with those called name.something.
func (d *decoder) gather(path string, members map[string]any, name string) any {
	if d.Flat {
		return members[name]
	}
	below := map[string]any{}
	for key, node := range members {
		if rest, ok := strings.CutPrefix(key, name+"."); ok {
			below[rest] = node
		}
	}
	if len(below) == 0 {
		return members[name]
	}
	own, nested := members[name].(map[string]any)
	if !nested && members[name] != nil {
		own = map[string]any{"": members[name]}
	}
	for _, key := range slices.Sorted(maps.Keys(own)) {
		if below[key] != nil {
			d.fail(join(join(path, name), key), "is given twice, once nested and once with dots: keep one")
		}
		below[key] = own[key]
	}
	return below
}

// loosely drops what differs between maxConns, max-conns and MAX_CONNS.
func loosely(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func join(path, name string) string {
	if path == "" || name == "" || strings.HasPrefix(name, "[") {
		return path + name
	}
	return path + "." + name
}

func shape(node any) string {
	key, leaf := node.(format.Key)
	switch _, list := node.([]any); {
	case list || key.Type == format.EmptyList:
		return "a list"
	case !leaf || key.Type == format.EmptyMap:
		return "a section with keys"
	}
	return "one value"
}

// leaves returns the values below a section by their flat names, so that levels.com.acme gives "com.acme".
func leaves(members map[string]any) map[string]any {
	flat := map[string]any{}
	walk("", members, func(path string, key format.Key) {
		if key.Type != format.EmptyList && key.Type != format.EmptyMap {
			if key.Repeated { // the last one counts
				path = path[:strings.LastIndexByte(path, '[')]
			}
			if earlier, _ := flat[path].(format.Key); !key.Repeated || earlier.Line < key.Line {
				flat[path] = key
			}
		}
	})
	return flat
}

// lastRepeat returns the last line of an INI key that is repeated, which counts where one value is wanted.
func lastRepeat(list []any) (format.Key, bool) {
	if len(list) == 0 {
		return format.Key{}, false
	}
	last, _ := list[len(list)-1].(format.Key)
	return last, last.Repeated
}

// itemsAmong returns the members [0], [1] and so on.
func itemsAmong(members map[string]any) (list []any) {
	for next := members["[0]"]; next != nil; next = members["["+strconv.Itoa(len(list))+"]"] {
		list = append(list, next)
	}
	return list
}

func walk(path string, node any, visit func(path string, key format.Key)) {
	switch node := node.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(node)) {
			walk(join(path, name), node[name], visit)
		}
	case []any:
		for i, element := range node {
			walk(fmt.Sprintf("%s[%d]", path, i), element, visit)
		}
	case format.Key:
		visit(path, node)
	}
}

// describe spells out a tree without its lines, so that equal trees have equal texts.
func describe(node any) string {
	var text strings.Builder
	walk("", node, func(path string, key format.Key) { fmt.Fprintf(&text, "%q %s %q\n", path, key.Type, key.Value) })
	return text.String() + fmt.Sprint(Plain(node)) // paths alone do not tell {"a.b": 1} from {"a": {"b": 1}}
}

// Nest builds the tree of keys that have flat names, as items do.
func Nest(keys []format.Key) map[string]any {
	root := map[string]any{}
	for _, key := range keys {
		parts := strings.Split(strings.ReplaceAll(key.Name, "[", ".["), ".")
		if slices.Contains(parts, "") {
			parts = []string{key.Name}
		}
		section := root
		for _, part := range parts[:len(parts)-1] {
			inner, ok := section[part].(map[string]any)
			if !ok {
				if inner = map[string]any{}; section[part] != nil {
					inner[""] = section[part]
				}
				section[part] = inner
			}
			section = inner
		}
		if inner, ok := section[parts[len(parts)-1]].(map[string]any); ok {
			inner[""] = key
		} else {
			section[parts[len(parts)-1]] = key
		}
	}
	return root
}

// Plain returns a tree in built-in types: map[string]any, []any, string, bool, int64, float64 and nil.
// A whole number that no int64 holds stays a string.
func Plain(node any) any {
	switch node := node.(type) {
	case map[string]any:
		members := make(map[string]any, len(node))
		for name, member := range node {
			members[name] = Plain(member)
		}
		return members
	case []any:
		elements := make([]any, len(node))
		for i, element := range node {
			elements[i] = Plain(element)
		}
		return elements
	case format.Key:
		return plainKey(node)
	}
	return nil
}

func plainKey(key format.Key) any {
	switch key.Type {
	case format.Null:
		return nil
	case format.EmptyList:
		return []any{}
	case format.EmptyMap:
		return map[string]any{}
	case format.Bool:
		return strings.EqualFold(key.Value, "true")
	case format.Number:
		decimal, _ := key.Decimal()
		if n, err := strconv.ParseInt(decimal, 10, 64); err == nil {
			return n
		}
		if x, err := strconv.ParseFloat(decimal, 64); err == nil && strings.ContainsAny(decimal, ".eE") {
			return x
		}
	}
	return key.Value
}
