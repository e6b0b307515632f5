// Package decode fills Go values from the keys of a file, or from items.
//
// It is no general mapper: one dotted name finds a key whether the format nests or not,
// no conversion loses anything, and an error about a secret never holds its value.
package decode

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
)

const maxProblems = 10

// Source is a tree of keys.
type Source struct {
	// Tree is as [format.Document.Tree] returns it.
	Tree any
	// Flat says that names nest only by convention, so that "a" and "a.b" have nothing to do with each other.
	Flat bool
	// Secret says whether a key's value must stay out of errors.
	Secret func(format.Key) bool
}

type decoder struct {
	Source
	used     []string
	problems []error
}

// Into lays the source's keys over the value that target points to. It returns what it used of
// the source: two sources that give the same list give the same value.
func (s Source) Into(target any) (used []string, err error) {
	d := decoder{Source: s}
	d.value("", s.Tree, reflect.ValueOf(target).Elem())
	if more := len(d.problems) - maxProblems; more > 0 {
		d.problems = append(d.problems[:maxProblems], fmt.Errorf("and %d more", more))
	}
	return d.used, errors.Join(d.problems...)
}

// Defaults calls SetDefaults on the value that target points to, after doing so on the structs within it.
func Defaults(target any) { setDefaults(reflect.ValueOf(target).Elem()) }

func setDefaults(v reflect.Value) {
	if v.Kind() == reflect.Struct {
		for field, inner := range v.Fields() {
			if field.IsExported() {
				setDefaults(inner)
			}
		}
	}
	if target, ok := v.Addr().Interface().(interface{ SetDefaults() }); ok {
		target.SetDefaults()
	}
}

// fresh returns a settable value that holds its defaults.
func fresh(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	setDefaults(v)
	return v
}

func (d *decoder) fail(path, message string, args ...any) {
	err := fmt.Errorf(message, args...)
	if path != "" {
		err = fmt.Errorf("%.200s: %w", path, err)
	}
	d.problems = append(d.problems, err)
}

// value leaves v alone if node is nil. It replaces pointers, slices and maps, because defaults may be shared.
func (d *decoder) value(path string, node any, v reflect.Value) {
	if node = d.visible(node, v.Type()); node == nil {
		if v.Kind() == reflect.Struct && !isScalar(v.Type()) {
			d.fields(path, nil, v) // some may be required
		}
		return
	}
	d.used = append(d.used, path)
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer:
		inner := fresh(t.Elem())
		if !v.IsNil() {
			inner.Set(v.Elem())
		}
		d.value(path, node, inner)
		v.Set(inner.Addr())
	case isScalar(t):
		d.scalar(path, node, v)
	case t.Kind() == reflect.Struct:
		if members, ok := d.section(path, node); ok {
			d.fields(path, members, v)
		}
	case t.Kind() == reflect.Map:
		d.mapping(path, node, v)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		d.list(path, node, v)
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		d.used = append(d.used, describe(node))
		v.Set(reflect.ValueOf(Plain(node)))
	default:
		d.fail(path, "cannot be bound to a %s", t)
	}
}

// visible returns the part of a node that concerns a type, or nil. A null is as good as no key.
func (d *decoder) visible(node any, t reflect.Type) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch node := node.(type) {
	case format.Key:
		if node.Type == format.Null {
			return nil
		}
	case []any:
		if last, repeated := lastRepeat(node); repeated && isScalar(t) {
			return last
		}
	case map[string]any:
		if last, repeated := lastRepeat(itemsAmong(node)); repeated && isScalar(t) {
			return last
		}
		if own, has := node[""]; isScalar(t) && (has || d.Flat) {
			return d.visible(own, t)
		}
	}
	return node
}

// section returns a node's members.
func (d *decoder) section(path string, node any) (map[string]any, bool) {
	members, ok := node.(map[string]any)
	if key, leaf := node.(format.Key); ok || leaf && (key.Type == format.EmptyMap || d.Flat && key.Value == "") {
		return members, true
	}
	d.fail(path, "is %s, where keys are expected below it", shape(node))
	return nil, false
}

func (d *decoder) fields(path string, members map[string]any, v reflect.Value) {
	for field, inner := range v.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("config"), ",")
		switch {
		case name == "-":
			continue
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct && !isScalar(field.Type):
			d.fields(path, members, inner)
			continue
		case !field.IsExported():
			if name != "" {
				d.fail(join(path, name), "the field %s is not exported", field.Name)
			}
			continue
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Pointer && !isScalar(field.Type):
			d.value(path, members, inner)
			continue
		}
		name = cmp.Or(name, field.Name)
		node := d.find(path, members, name)
		switch {
		case option != "" && option != "required":
			d.fail(join(path, name), "the field %s has the unknown tag option %q", field.Name, option)
		case option != "" && d.visible(node, field.Type) == nil:
			d.fail(join(path, name), "is required")
		default:
			d.value(join(path, name), node, inner)
		}
	}
}

func (d *decoder) mapping(path string, node any, v reflect.Value) {
	members, ok := d.section(path, node)
	if !ok {
		return
	}
	t := v.Type()
	if !isScalar(t.Key()) {
		d.fail(path, "cannot be bound to a %s", t)
		return
	}
	if isScalar(t.Elem()) {
		members = leaves(members)
	}
	v.Set(reflect.MakeMapWithSize(t, len(members)))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if name == "" && d.Flat { // the value of the map's own name
			continue
		}
		key, element := reflect.New(t.Key()).Elem(), fresh(t.Elem())
		d.value(join(path, name), format.Key{Name: name, Value: name, Type: format.String}, key)
		d.value(join(path, name), members[name], element)
		v.SetMapIndex(key, element)
	}
}

func (d *decoder) list(path string, node any, v reflect.Value) {
	t := v.Type()
	elements, ok := d.elements(path, node)
	switch {
	case !ok:
		return
	case t.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(t, len(elements), len(elements)))
	case len(elements) != t.Len():
		d.fail(path, "has %d values, where %d are expected", len(elements), t.Len())
		return
	}
	d.used = append(d.used, strconv.Itoa(len(elements)))
	for i, node := range elements {
		element := fresh(t.Elem())
		d.value(fmt.Sprintf("%s[%d]", path, i), node, element)
		v.Index(i).Set(element)
	}
}

// elements takes a list, keys numbered from [0], or one value with commas.
func (d *decoder) elements(path string, node any) (elements []any, ok bool) {
	switch node := node.(type) {
	case []any:
		return node, true
	case format.Key:
		if node.Type == format.EmptyList || strings.TrimSpace(node.Value) == "" {
			return nil, true
		}
		if node.Type != format.EmptyMap {
			for part := range strings.SplitSeq(node.Value, ",") {
				node.Value = strings.TrimSpace(part)
				elements = append(elements, node)
			}
			return elements, true
		}
	case map[string]any:
		numbered := 0
		for name := range node {
			if strings.HasPrefix(name, "[") {
				numbered++
			}
		}
		if own, has := node[""]; has && numbered == 0 {
			return d.elements(path, own)
		}
		for i := range numbered {
			element, has := node[fmt.Sprintf("[%d]", i)]
			if !has {
				d.fail(path, "has no [%d]: number its values from [0], without a gap", i)
				return nil, false
			}
			elements = append(elements, element)
		}
		if numbered > 0 {
			return elements, true
		}
	}
	d.fail(path, "is %s, where a list is expected", shape(node))
	return nil, false
}
