package release

import (
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
)

// declare settles how a changed file is read. before is the file that it replaces or overrides, if there is one.
func declare(entry *Entry, before format.File, change Change) (err error) {
	if err := declareByName(entry, change); err != nil {
		return err
	}
	before.Format = entry.Format
	switch {
	case change.Text != nil && len(entry.Content) == 0: // it has no BOM to keep
		entry.Charset, err = before.CharsetFor([]byte(*change.Text), change.Charset)
	case change.Text != nil:
		entry.Charset, err = before.CharsetForText(*change.Text, change.Charset)
	case change.Content != nil, change.Format != "", change.Charset != "":
		entry.Charset, err = before.CharsetFor(entry.Content, change.Charset)
	}
	return err
}

// escapeToASCII spells what a change brings to a properties file in us-ascii with escapes, and returns the change
// that is left to make. So it does where the file is stored as text, as an imported one that does not parse is.
func escapeToASCII(entry *Entry, before format.File, change Change) Change {
	named, _ := format.ByName(entry.Name)
	isProperties := entry.Format == format.Properties || entry.Format == format.Text && named == format.Properties
	if !isProperties || entry.Charset != format.ASCII {
		return change
	}
	escaped := func(content []byte) []byte {
		return format.File{Format: format.Properties, Charset: format.ASCII, Content: content}.Escaped().Content
	}
	switch {
	case change.Text != nil:
		change.Text = new(string(escaped([]byte(*change.Text))))
	case change.Content != nil, before.Charset == format.DefaultCharset:
		entry.Content = escaped(entry.Content)
	}
	return change
}

// laysOver says whether a file of one format is merged with a parent's of another, rather than hiding it.
func laysOver(child, parent format.Format) bool {
	return child.Structured() && child.Family() == parent.Family()
}

// checkUnescaped looks at a resolved file that is stored as text, although by its name and content it is XML or
// JSON. Items go into such a file as they are, which its author may mean. That they break it, nobody does.
func (l Layers) checkUnescaped(resolved Entry) []problem.Finding {
	if resolved.Format != format.Text || len(resolved.Uses) == 0 {
		return nil
	}
	named, _ := format.ByName(resolved.Name)
	if named != format.XML && named.Family() != format.JSON {
		return nil
	}
	if named == format.JSON { // comments are the usual reason to store it as text
		named = format.JSONC
	}
	stack := l.stack(resolved.Ref)
	last := stack[len(stack)-1]
	written, delivered := last.Entries[resolved.Ref].File, resolved.File
	written.Format, delivered.Format = named, named
	if references, err := written.References(); err != nil || len(references) == 0 {
		return nil
	}
	advice := problem.Say("give it the format %s (publish --declare FILE --format %[1]s)", named)
	if last.Scope != "" {
		advice = problem.Say("%s in %s", advice, last.Scope)
	}
	if _, err := delivered.Parse(); err != nil {
		const text = "is stored as text, so an item's value goes in unescaped and leaves it malformed: %s"
		return []problem.Finding{Fault(resolved.Name, text, advice)}
	}
	return []problem.Finding{Warn(resolved.Name, "is stored as text, so items' values go in unescaped: %s", advice)}
}
