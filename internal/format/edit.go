package format

import (
	"strings"
	"unicode/utf8"
)

// Edit sets or adds one key, or deletes it.
type Edit struct {
	Key, Value string
	Delete     bool
}

// Edit applies edits in order, and changes no byte outside the keys that they name. YAML aliases follow their anchors.
// Deleting a map or list deletes all that is in it. List items move up only
// after the last edit, so an index means the same item throughout one call.
// The error is a *Problem.
func (f File) Edit(edits ...Edit) (File, error) {
	e, problem := newEditor(f)
	if problem != nil {
		return File{}, problem
	}
	for _, edit := range edits {
		if problem := e.apply(edit, inherited{}); problem != nil {
			return File{}, e.refusalOf(edit.Key, problem)
		}
	}
	result, problem := e.finishEdits(nil)
	if problem != nil && len(edits) == 1 && problem.Key != edits[0].Key {
		problem.setMessage("with the change to %s, %s", excerpt(edits[0].Key), problem.Phrase)
	}
	return outcome(result, problem)
}

// finishEdits is finish, and refuses a result in which a key that was set has followed an anchor to another value.
// The lines of a child's file are ordered as in the delivered one, which is nil for any other.
func (e *editor) finishEdits(delivered *Document) (File, *Problem) {
	result, problem := e.finish()
	if problem == nil {
		result, problem = lineOrder{base: e.doc, from: delivered}.apply(result)
	}
	if problem != nil || len(e.following) == 0 {
		return result, problem
	}
	got, problem := result.parse()
	if problem != nil {
		return File{}, problem
	}
	for _, edit := range e.following {
		if key, _ := got.Lookup(edit.Key); key.Value != edit.Value {
			return File{}, refusal("it follows a YAML anchor that changes too: set it afterwards").about(edit.Key)
		}
	}
	return result, nil
}

// refusalOf names the key whose change is refused, and its line if it has one.
func (e *editor) refusalOf(name string, problem *Problem) *Problem {
	key, _ := e.doc.Lookup(name)
	problem.Line = key.Line
	return problem.about(name)
}

func (e *editor) apply(edit Edit, from inherited) *Problem {
	if !utf8.ValidString(edit.Key) || !utf8.ValidString(edit.Value) {
		return refusal("the key or value is not valid Unicode")
	}
	if e.doc.format.Family() == INI {
		return e.applyINI(edit, from)
	}
	r, problem := e.locate(edit.Key, from.steps)
	if problem != nil {
		return problem
	}
	n := e.find(r)
	switch {
	case edit.Delete && n == nil:
		return refusal("there is no such key")
	case edit.Delete:
		return e.remove(r)
	case n == nil:
		return e.put(r, e.newScalar(edit.Value, from.value))
	}
	old := n.current()
	if leafValue(old) == edit.Value && (!old.isCollection() || e.size(old) == 0) {
		if e.doc.isAliased(edit.Key) {
			e.following = append(e.following, edit)
		}
		return nil
	}
	return e.put(r, e.scalarLike(old, edit.Value))
}

// newScalar makes the node for a new key, like the one that it overrides, if there is one.
func (e *editor) newScalar(value string, overridden *node) *node {
	if overridden != nil && !e.doc.format.Flat() {
		return e.scalarLike(overridden, value)
	}
	n := e.scalarLike(&node{typ: Null}, value)
	if e.doc.format == Env {
		n.inherit(overridden)
	}
	return n
}

// inherit has a new key of a .env or INI file written as if it replaced the parent's value, which may be nil.
func (n *node) inherit(overridden *node) {
	n.overridden = overridden
	if overridden != nil && overridden.value == n.value {
		n.spelling = overridden.spelling
	}
}

// scalarLike makes the node for a new value, with the type and quoting of the old one where the value allows.
func (e *editor) scalarLike(old *node, value string) *node {
	n := &node{typ: String, value: value, style: old.style, fresh: true}
	if e.doc.format.Flat() {
		return n
	}
	isYAML := e.doc.format == YAML
	typ := e.doc.format.syntax().bareType(value)
	doubt, oldDoubt := yamlDoubt(value), yamlDoubt(old.value)
	switch {
	case old.isCollection() || old.typ == Null:
		if n.typ, n.style = evidentType(value), doubleQuoted; isYAML {
			n.style = bare
		}
	case old.style != bare || old.typ == String && old.tag != "":
	case isYAML && doubt != "" && doubt == oldDoubt: // yes to no, 0644 to 0755: readers agree with the author as before
		n.typ, n.spelling = typ, value
	case old.typ == typ && (!isYAML || doubt == "" || doubt == doubtTrailingZero || doubt == doubtLargeNumber):
		n.typ = typ
	case old.typ != String || isPlaceholder(old.value) || isYAML && oldDoubt == doubtBool && typ == Bool:
		n.typ = evidentType(value)
	}
	if !old.isCollection() && (n.typ == old.typ || !strings.HasPrefix(old.tag, "!!")) {
		n.tag = old.tag
	}
	return n
}

// isPlaceholder reports whether text is a reference or another ${…}, and so says nothing of its key's type.
func isPlaceholder(text string) bool {
	return strings.HasPrefix(text, "${") && strings.IndexByte(text, '}') == len(text)-1
}
