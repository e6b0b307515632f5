package config

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/format"
)

const maxFileSize = 1 << 20

// readFile takes the scopes from the settings file, and the shared settings that are not yet given.
func (c *Config) readFile(given *pflag.FlagSet) (err error) {
	(&Scope{}).flags(false).VisitAll(func(flag *pflag.Flag) {
		if given.Changed(flag.Name) {
			err = fmt.Errorf("with --config, %s is set for each scope in that file, not by flag or variable", flag.Name)
		}
	})
	if err != nil {
		return err
	}
	content, err := ReadLimited(c.file)
	if err != nil {
		return err
	}
	document, err := format.File{Format: format.YAML, Charset: format.DefaultCharset, Content: content}.Parse()
	switch {
	case err != nil:
	case slices.ContainsFunc(document.Keys, func(key format.Key) bool { return strings.HasPrefix(key.Name, "#") }):
		err = errors.New("it must be one document: list all scopes under one 'scopes', with no second '---'")
	default:
		err = c.readTop(document.Tree(), given)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.file, err)
	}
	return nil
}

// ReadLimited reads a settings file or a template.
func ReadLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	return content, err
}

func (c *Config) readTop(tree any, given *pflag.FlagSet) error {
	shared := newFlagSet()
	(&Config{}).addSharedFlags(shared)
	flags := newFlagSet()
	shared.VisitAll(func(flag *pflag.Flag) {
		switch {
		case flag.Name == "label":
		case given.Changed(flag.Name):
			flags.AddFlag(flag) // checked, and then dropped
		default:
			flags.AddFlag(given.Lookup(flag.Name))
		}
	})
	top, err := c.fill(flags, tree, "labels", "scopes")
	if err != nil {
		return err
	}
	if err := c.readLabels(top["labels"]); err != nil {
		return err
	}
	scopes, err := listOf(top["scopes"], "scopes")
	if err != nil {
		return err
	}
	for _, node := range scopes {
		if err := c.readScope(node); err != nil {
			return err
		}
	}
	if len(c.Scopes) == 0 {
		return errors.New("it has no scopes")
	}
	return nil
}

func (c *Config) readLabels(node any) error {
	labels, ok := node.(map[string]any)
	if !ok && !isEmpty(node) {
		return at(node, errors.New("labels must be lines of KEY: VALUE"))
	}
	for name, label := range labels {
		key, ok := label.(format.Key)
		if !ok {
			return at(label, fmt.Errorf("label %s takes one value", name))
		}
		c.labels = slices.Insert(c.labels, 0, name+"="+key.Value) // those of flags come later, and win
	}
	return nil
}

func (c *Config) readScope(node any) error {
	scope := &Scope{}
	flags := scope.flags(false)
	flags.BoolVar(&scope.ListedOnly, "listed-only", false, "")
	define(flags, &scope.tokenFile, "token-file", "", parsePath, "")
	fields, err := c.fill(flags, node, "files")
	if err != nil {
		return err
	}
	if err := scope.check(false); err != nil {
		return at(node, errors.New(strings.ReplaceAll(err.Error(), "--", "")))
	}
	files, err := listOf(fields["files"], "files")
	if err != nil {
		return err
	}
	for _, file := range files {
		rule := Rule{Placement: scope.Placement}
		if _, err := c.fill(rule.flags(), file); err != nil {
			return err
		}
		if err := rule.settle(scope); err != nil {
			return at(file, err)
		}
		scope.Rules = append(scope.Rules, rule)
	}
	c.Scopes = append(c.Scopes, scope)
	return nil
}

// fill sets a flag for each field of a mapping, other than the nested ones, and returns the mapping.
func (c *Config) fill(flags *pflag.FlagSet, node any, nested ...string) (map[string]any, error) {
	fields, ok := node.(map[string]any)
	if !ok && !isEmpty(node) {
		return nil, at(node, errors.New("want lines of NAME: VALUE here"))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if slices.Contains(nested, name) {
			continue
		}
		flag := flags.Lookup(name)
		if flag == nil {
			var known []string
			flags.VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
			return nil, at(fields[name], fmt.Errorf("unknown setting %q: here the settings are %s", name, strings.Join(append(known, nested...), ", ")))
		}
		if err := c.set(flag, fields[name]); err != nil {
			return nil, at(fields[name], fmt.Errorf("%s: %w", name, err))
		}
	}
	return fields, nil
}

func (c *Config) set(flag *pflag.Flag, node any) error {
	nodes, isList := node.([]any)
	if !isList {
		nodes = []any{node}
	}
	var texts []string
	for _, node := range nodes {
		key, ok := node.(format.Key)
		switch {
		case !ok || isList && !slices.Contains(listFlags, flag.Name):
			return errors.New("takes one value; quote it if it starts with [ or {")
		case isEmpty(key):
			continue
		case slices.Contains(pathFlags, flag.Name) && key.Value != "" && !filepath.IsAbs(key.Value):
			key.Value = filepath.Join(filepath.Dir(c.file), key.Value)
		}
		texts = append(texts, key.Value)
	}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.Replace(texts)
	}
	if len(texts) == 0 {
		return errors.New("has no value")
	}
	err := flag.Value.Set(strings.Join(texts, ","))
	if err != nil && flag.Value.Type() == "bool" {
		return errors.New("want true or false")
	}
	return err
}

func listOf(node any, name string) ([]any, error) {
	list, ok := node.([]any)
	if !ok && !isEmpty(node) {
		return nil, at(node, fmt.Errorf("%s must be a list, each entry starting with '- '", name))
	}
	return list, nil
}

func isEmpty(node any) bool {
	key, ok := node.(format.Key)
	return node == nil || ok && (key.Type == format.Null || key.Type == format.EmptyList || key.Type == format.EmptyMap)
}

func at(node any, err error) error { return fmt.Errorf("line %d: %w", firstLine(node), err) }

func firstLine(node any) int {
	children, _ := node.([]any)
	switch node := node.(type) {
	case format.Key:
		return node.Line
	case map[string]any:
		children = slices.Collect(maps.Values(node))
	}
	line := 1
	for i, child := range children {
		if found := firstLine(child); i == 0 || found < line {
			line = found
		}
	}
	return line
}
