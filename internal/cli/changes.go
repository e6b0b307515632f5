package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// readingFlags say how the bytes of files are to be read.
type readingFlags struct{ format, charset string }

func (f *readingFlags) add(command *cobra.Command, note string) {
	command.Flags().StringVar(&f.format, "format", "", "read files in this `FORMAT`, whatever their extension"+note)
	command.Flags().StringVar(&f.charset, "charset", "", "read files in this `CHARSET` instead of UTF-8"+note)
	var formats []string
	for _, name := range format.Formats() {
		formats = append(formats, string(name))
	}
	completeFlag(command, "format", oneOf(formats...))
}

func (f *readingFlags) check() error {
	if f.format != "" {
		parsed, err := format.ParseFormat(f.format)
		if err != nil {
			return Usage(err)
		}
		f.format = string(parsed)
	}
	_, err := format.ParseCharset(f.charset)
	return Usage(err)
}

// changeFlags name the entries that a publish or a draft changes. They are all
// string arrays, because pflag would split a string slice at commas.
type changeFlags struct {
	readingFlags
	items, secrets, secretFiles, deletions []string
	marked, unmarked, declared, literal    []string
	name                                   string
	only                                   forFlag
}

func (f *changeFlags) add(p *program, command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.items, "item", nil, "set an item, as `KEY=VALUE`")
	flags.StringArrayVar(&f.secrets, "secret", nil, "set a secret item, as `KEY=VALUE`, KEY=@FILE, or KEY=@- for stdin")
	flags.StringArrayVar(&f.secretFiles, "secret-file", nil, "take the file or folder at `PATH` as secret")
	flags.StringArrayVar(&f.deletions, "delete", nil, "delete the entry `NAME`")
	flags.StringVar(&f.name, "name", "", "give the one file this `NAME` instead of its base name; the PATH - is stdin")
	f.readingFlags.add(command, "; remembered")
	flags.StringArrayVar(&f.declared, "declare", nil,
		"apply --format and --charset to the published `FILE`; its bytes stay, but us-ascii escapes a properties file")
	flags.StringArrayVar(&f.marked, "mark-secret", nil, "make the entry `NAME` secret, with its history")
	flags.StringArrayVar(&f.unmarked, "unmark-secret", nil, "store the entry `NAME`, whose content is given too, as no secret")
	flags.StringArrayVar(&f.literal, "literal", nil, literalUsage)
	f.only.add(p, command)
	for _, flag := range []string{"delete", "declare", "mark-secret", "unmark-secret", "literal"} {
		completeFlag(command, flag, p.complete("NAME"))
	}
}

// edit reads the files at paths and joins them with what the flags say.
func (f *changeFlags) edit(c *invocation, paths []string) (adminapi.Edit, error) {
	var edit adminapi.Edit
	if err := f.check(); err != nil {
		return edit, err
	}
	if err := f.addFiles(c, &edit, slices.Concat(paths, f.secretFiles), len(paths)); err != nil {
		return edit, err
	}
	for _, name := range f.declared {
		edit.Changes = append(edit.Changes, adminapi.Change{Kind: wire.File, Name: strings.TrimPrefix(name, "file:")})
	}
	switch declares := f.format != "" || f.charset != ""; {
	case declares && len(edit.Changes) == 0:
		return edit, usagef("--format and --charset are about files: name a PATH, or a published file with --declare")
	case !declares && len(f.declared) > 0:
		return edit, usagef("--declare needs --format or --charset")
	}
	for i, change := range edit.Changes {
		if change.Kind == wire.File {
			edit.Changes[i].Format, edit.Changes[i].Charset = cmp.Or(f.format, change.Format), cmp.Or(f.charset, change.Charset)
		}
	}
	for i, text := range slices.Concat(f.items, f.secrets) {
		change, err := c.parseItem(text, i >= len(f.items))
		if err != nil {
			return edit, err
		}
		edit.Changes = append(edit.Changes, change)
	}
	for _, name := range f.deletions {
		ref := parseRef(name)
		edit.Changes = append(edit.Changes, adminapi.Change{Kind: ref.Kind, Name: ref.Name, Delete: true})
	}
	for i, name := range slices.Concat(f.marked, f.unmarked) {
		if err := markSecret(&edit, parseRef(name), i < len(f.marked)); err != nil {
			return edit, err
		}
	}
	for _, name := range f.literal {
		if eachNamed(edit.Changes, name, func(change *adminapi.Change) { change.Literal = true }) == 0 {
			return edit, usagef("--literal names %q, whose content is not given", name)
		}
	}
	if err := f.only.overrideAll(&edit); err != nil {
		return edit, err
	}
	seen := map[wire.Ref]bool{}
	for _, change := range edit.Changes {
		ref := wire.Ref{Kind: change.Kind, Name: change.Name}
		if seen[ref] {
			return edit, usagef("%q is named twice", change.Name)
		}
		seen[ref] = true
	}
	return edit, nil
}

// addFiles reads paths, of which all but the first plain are secret.
func (f *changeFlags) addFiles(c *invocation, edit *adminapi.Edit, paths []string, plain int) error {
	switch {
	case f.name != "" && (len(paths) != 1 || isFolder(paths[0])):
		return usagef("--name needs exactly one file")
	case f.name == "" && slices.Contains(paths, "-"):
		return usagef("a file from the standard input needs --name")
	}
	total := 0
	for i, path := range paths {
		if err := refuseOverridePath(path); err != nil && !f.only.given() {
			return err
		}
		part, err := c.readPath(path, f.name)
		if err != nil {
			return err
		}
		if part.Extends != nil {
			if edit.Extends != nil {
				return fmt.Errorf("%s is the second folder whose %s says what the scope extends", path, bundle.Manifest)
			}
			edit.Extends = part.Extends
		}
		edit.Keep = append(edit.Keep, part.Keep...)
		for _, change := range part.Changes {
			if i >= plain {
				change.Secret = new(true)
			}
			total += len(*change.Content)
			edit.Changes = append(edit.Changes, change)
		}
		if total > wire.MaxReleaseSize {
			return fmt.Errorf("the files together are larger than the limit of %d MiB", wire.MaxReleaseSize>>20)
		}
	}
	return nil
}

func (c *invocation) readPath(path, name string) (adminapi.Edit, error) {
	if isFolder(path) {
		folder, err := bundle.ReadDir(path)
		return adminapi.EditOf(folder), about(path, err)
	}
	content, err := c.read(path, wire.MaxFileSize, "a file")
	if err != nil {
		return adminapi.Edit{}, err
	}
	ref := wire.Ref{Kind: wire.File, Name: respell(cmp.Or(name, filepath.Base(path)))}
	return adminapi.Edit{Changes: []adminapi.Change{{Kind: ref.Kind, Name: ref.Name, Content: &content}}}, ref.Check()
}

// about says which path an error is about.
func about(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

// parseItem never quotes text, which may be a secret.
func (c *invocation) parseItem(text string, secret bool) (adminapi.Change, error) {
	name, value, ok := cutAfterName(text, "=")
	name = respell(name)
	switch {
	case (!ok || name == "") && secret:
		return adminapi.Change{}, usagef("--secret takes KEY=VALUE or KEY=@FILE")
	case !ok || name == "":
		return adminapi.Change{}, usagef("--item takes KEY=VALUE")
	}
	content := []byte(value)
	change := adminapi.Change{Kind: wire.Item, Name: name, Content: &content}
	if secret {
		change.Secret = new(true)
	}
	if path, fromFile := strings.CutPrefix(value, "@"); secret && fromFile {
		var err error
		if content, err = c.read(path, wire.MaxItemSize, "an item"); err != nil {
			return change, secretFileError(name, err)
		}
		if bytes.HasSuffix(content, []byte("\n")) && bytes.Count(content, []byte("\n")) == 1 {
			c.log.line("warning: the secret %s ends in a line break, which is kept: write the file with printf to leave it out", name)
		}
	}
	return change, wire.Ref{Kind: wire.Item, Name: name}.Check()
}

// secretFileError leaves out a path that cannot be opened, since it may be a password that starts with '@'.
func secretFileError(name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("--secret %s: cannot read the file after '@': %w", name, failed.Err)
	}
	return fmt.Errorf("--secret %s: %w", name, err)
}

func markSecret(edit *adminapi.Edit, ref wire.Ref, secret bool) error {
	found := false
	for i, change := range edit.Changes {
		if change.Name != ref.Name || ref.Kind != "" && ref.Kind != change.Kind {
			continue
		}
		if found {
			return usagef("%q is both a file and an item: write file:%[1]s or item:%[1]s", ref.Name)
		}
		if change.Secret != nil && *change.Secret != secret {
			return usagef("%q cannot become both secret and not secret", ref.Name)
		}
		edit.Changes[i].Secret, found = &secret, true
	}
	if !found {
		edit.Changes = append(edit.Changes, adminapi.Change{Kind: ref.Kind, Name: ref.Name, Secret: &secret})
	}
	return nil
}

const literalUsage = "let the entry `NAME` have text in place of a reference, or the value of a secret"

// eachNamed visits the changes to an entry, which may be spelt file:NAME or item:NAME, and counts them.
func eachNamed(changes []adminapi.Change, name string, visit func(*adminapi.Change)) (count int) {
	ref := parseRef(name)
	for i, change := range changes {
		if change.Name == ref.Name && (ref.Kind == "" || ref.Kind == change.Kind) && !change.Delete {
			visit(&changes[i])
			count++
		}
	}
	return count
}
