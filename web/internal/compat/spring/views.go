package spring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// merge lays the sources over each other. A list comes whole from the highest source that has any of it.
func merge(sources []source) (merged properties) {
	stem := func(key string) string {
		before, _, _ := strings.Cut(key, "[")
		return before
	}
	owners := map[string]int{}
	for i, s := range slices.Backward(sources) {
		for _, member := range s.Properties {
			owners[stem(member.key)] = i
		}
	}
	for i, s := range slices.Backward(sources) {
		for _, member := range s.Properties {
			if owners[stem(member.key)] == i && member.key != "spring.profiles" {
				merged = append(merged, member)
			}
		}
	}
	return merged
}

// serveView resolves each value before it is written, so that no value can break the view's syntax.
func (q *request) serveView(merged properties) (err error) {
	if q.resolves() {
		r := newResolver(merged)
		for i, member := range merged {
			if text, ok := member.value.(string); ok && err == nil {
				merged[i].value, err = r.resolve(text)
			}
		}
	}
	if err != nil {
		return err
	}
	if q.view == "properties" {
		lines := make([]string, len(merged))
		for i, member := range merged {
			lines[i] = fmt.Sprintf("%s: %v", member.key, member.value)
		}
		q.Data(http.StatusOK, textType, []byte(strings.Join(lines, "\n")))
		return nil
	}
	root := nest(merged)
	if q.view == "json" {
		q.PureJSON(http.StatusOK, root.json())
		return nil
	}
	text, err := yaml.Dump(root.yaml(), yaml.WithIndent(2), yaml.WithCompactSeqIndent(), yaml.WithLineWidth(-1))
	if err == nil {
		q.Data(http.StatusOK, textType, text)
	}
	return err
}

// branch is a value, or else a list or a map of branches. In a list, nil is a gap.
type branch struct {
	value any
	items []*branch
	keys  []string
	byKey map[string]*branch
}

// maxSteps bounds a view's depth, and maxGap what one key can add to a list. Past them, the rest of a key stays whole.
const maxSteps, maxGap = 200, 100

var keyStep = regexp.MustCompile(`^\.?(?:\[(\d{1,9})]|\[([^]]*)]|([^.[]+))`)

func nest(flat properties) *branch {
	root := &branch{byKey: map[string]*branch{}}
	for _, member := range flat {
		root.put(member.key, member.value, 0)
	}
	return root
}

// put keeps the rest of a key whole where it cannot go deeper, as with a.b beside a value of a.
func (b *branch) put(key string, value any, depth int) bool {
	if key == "" && depth > 0 {
		free := b.value == nil && b.items == nil && b.byKey == nil
		if free {
			b.value = value
		}
		return free
	}
	step := keyStep.FindStringSubmatch(key)
	if step != nil && step[1] != "" && b.value == nil && b.byKey == nil && depth < maxSteps {
		if index, _ := strconv.Atoi(step[1]); index <= len(b.items)+maxGap {
			if b.items = append(b.items, make([]*branch, max(0, index+1-len(b.items)))...); b.items[index] == nil {
				b.items[index] = new(branch)
			}
			return b.items[index].put(key[len(step[0]):], value, depth+1)
		}
	}
	if b.value != nil || b.items != nil {
		return false
	}
	if step != nil && depth < maxSteps {
		name, rest := step[1]+step[2]+step[3], key[len(step[0]):]
		child := b.child(name)
		if child.put(rest, value, depth+1) {
			return true
		}
		if rest == "" { // the value takes the name, and what was below it keeps its whole key
			below := *child
			*child = branch{value: value}
			below.each(name, func(key string, value any) { b.child(key).value = value })
			return true
		}
	}
	*b.child(strings.TrimPrefix(key, ".")) = branch{value: value}
	return true
}

func (b *branch) child(name string) *branch {
	if b.byKey == nil {
		b.byKey = map[string]*branch{}
	}
	if b.byKey[name] == nil {
		b.keys, b.byKey[name] = append(b.keys, name), new(branch)
	}
	return b.byKey[name]
}

// each visits the values below b with their flat keys.
func (b *branch) each(path string, visit func(string, any)) {
	if b == nil {
		return
	}
	if b.value != nil {
		visit(path, b.value)
	}
	for i, item := range b.items {
		item.each(fmt.Sprintf("%s[%d]", path, i), visit)
	}
	for _, key := range b.keys {
		b.byKey[key].each(path+"."+key, visit)
	}
}

func (b *branch) json() any {
	switch {
	case b == nil:
		return nil
	case b.value != nil:
		return b.value
	case b.items != nil:
		items := make([]any, len(b.items))
		for i, item := range b.items {
			items[i] = item.json()
		}
		return items
	}
	var object properties
	for _, key := range b.keys {
		object = append(object, property{key, b.byKey[key].json()})
	}
	return object
}

func (b *branch) yaml() *yaml.Node {
	switch {
	case b == nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case b.value != nil:
		return yamlScalar(b.value)
	case b.items != nil:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range b.items {
			n.Content = append(n.Content, item.yaml())
		}
		return n
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range b.keys {
		n.Content = append(n.Content, yamlScalar(key), b.byKey[key].yaml())
	}
	return n
}

// yamlScalar quotes a text that either version of YAML would take for something else.
func yamlScalar(value any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
	switch value.(type) {
	case bool, json.Number:
	default:
		if n.Tag = "!!str"; scalar(n) != value || value == "" || value == "<<" {
			n.Style = yaml.SingleQuotedStyle
		}
	}
	return n
}
