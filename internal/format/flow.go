package format

import "strings"

// flowItem is one entry of a collection in brackets.
type flowItem struct {
	span
	removed bool
}

func flowItems(entries []*node) []flowItem {
	items := make([]flowItem, len(entries))
	for i, n := range entries {
		items[i] = flowItem{n.entry, n.removed}
	}
	return items
}

// onOwnLines reports whether a collection in brackets gives its last item a line of its own.
func (w *writer) onOwnLines(items []flowItem) bool {
	return len(items) > 0 && w.startsLine(items[len(items)-1].start)
}

// writeFlow removes items from a collection in brackets and adds others at its
// end, in the collection's own layout. JSON, YAML and TOML agree on these.
func (w *writer) writeFlow(brackets span, items []flowItem, added []string, comma string) {
	if len(items) == 0 {
		w.insert(brackets.start+1, strings.Join(added, comma))
		return
	}
	last := items[len(items)-1]
	trailingComma := w.at(w.skipFiller(last.end)) == ','
	lastKept := -1
	for i, item := range items {
		if item.removed {
			w.removeFlowItem(item)
		} else {
			lastKept = i
		}
	}
	switch {
	case len(added) > 0:
		w.appendFlowItems(last, added, comma, trailingComma)
	case lastKept < 0 && !strings.Contains(w.slice(brackets), "#") && !w.hasSlashComments(brackets, items):
		w.remove(span{brackets.start + 1, brackets.end - 1})
	case lastKept >= 0 && last.removed && !trailingComma:
		at := w.skipFiller(items[lastKept].end)
		end := at + 1
		if !w.endsLine(end) {
			end = w.skip(end, blanks)
		}
		w.remove(span{at, end})
	}
}

// removeFlowItem removes an item with the comma after it, and its lines if it has them to itself.
func (w *writer) removeFlowItem(item flowItem) {
	gone := item.span
	if at := w.skipFiller(item.end); w.at(at) == ',' {
		if at == w.skipSlashComments(item.end, blanks) {
			gone.end = at + 1
			if !w.endsLine(gone.end) {
				gone.end = w.skip(gone.end, blanks)
			}
		} else {
			w.remove(span{at, at + 1})
		}
	}
	if w.startsLine(gone.start) && w.endsLine(gone.end) {
		gone = w.lines(span{gone.start, w.skipSlashComments(gone.end, blanks)})
	}
	w.remove(gone)
}

func (w *writer) appendFlowItems(last flowItem, added []string, comma string, trailingComma bool) {
	end, final := last.end, ""
	if trailingComma {
		end, final = w.skipFiller(last.end)+1, ","
	}
	if !last.removed && !trailingComma {
		w.insert(end, ",")
	}
	gap := comma[1:]
	if w.startsLine(last.start) {
		gap = w.eol + w.indent(last.start)
		if w.endsLine(end) {
			below := w.nextLine(w.skipSlashComments(end, blanks))
			w.insertLines(below, w.indent(last.start)+strings.Join(added, ","+gap)+final)
			return
		}
	}
	text := strings.Join(added, ","+gap) + final
	if !last.removed {
		text = gap + text
	}
	w.insert(end, text)
}
