package upgrade

import (
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// This file holds the intended differences in inheritance, comparison and promotion.

const layered = "app.yaml"

func editing(edit adminapi.KeyEdit) adminapi.PublishRequest {
	return changing(adminapi.Change{Kind: wire.File, Name: layered, Edits: []adminapi.KeyEdit{edit}})
}

func textIn(t *testing.T, c *adminapi.Client, scope string) string {
	t.Helper()
	return string(do(t, c, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(scope), Name: layered}).Content)
}

// promoteKey takes one key from the scope parent into child, which need not extend it.
func promoteKey(t *testing.T, c *adminapi.Client, key string) {
	t.Helper()
	keys := []adminapi.KeyRef{{Ref: wire.Ref{Kind: wire.File, Name: layered}, Key: key}}
	do(t, c, adminapi.Promote, to(child, adminapi.PromoteRequest{From: parent, Keys: keys}))
}

func TestAKeySetInAChildTakesItsParentsTypeAndQuotes(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) string {
		do(t, c, adminapi.Publish, to(parent, changing(file(layered, "url: \"1\"\nhost: \"a\"\n"))))
		do(t, c, adminapi.Publish, to(child, extending(changing(), parent)))
		do(t, c, adminapi.Publish, to(child, editing(adminapi.KeyEdit{Key: "url", Value: "10"})))
		do(t, c, adminapi.Publish, to(child, editing(adminapi.KeyEdit{Key: "host", Value: "b"})))
		return textIn(t, c, child)
	})
	equal(t, "on the released server", before, "url: 10\nhost: b\n")
	equal(t, "on today's", now, "url: \"10\"\nhost: \"b\"\n")
}

func TestTypesTellValuesApart(t *testing.T) {
	t.Parallel()
	type effect struct {
		Differences int
		Promoted    string
	}
	before, now := onBothVersions(t, func(c *adminapi.Client) effect {
		do(t, c, adminapi.Publish, to(parent, changing(file(layered, "url: \"1\"\n"))))
		do(t, c, adminapi.Publish, to(child, changing(file(layered, "url: 1\n"))))
		rows := do(t, c, adminapi.Compare, adminapi.CompareQuery{ScopePath: at(child), With: parent}).Rows
		do(t, c, adminapi.Promote, to(child, adminapi.PromoteRequest{From: parent}))
		return effect{len(rows), textIn(t, c, child)}
	})
	equal(t, "on the released server", before, effect{0, "url: 1\n"})
	equal(t, "on today's", now, effect{1, "url: \"1\"\n"})
}

// ofOneType makes a string that needs quotes of the number that an edit would add to a file, under a key that other
// files have in quotes. So no key of a history has two types. One that the file has keeps its type on both servers.
func (h *history) ofOneType(user, scope string, view adminapi.View, change adminapi.Change) adminapi.Change {
	if len(change.Edits) == 0 || change.Edits[0].Delete || !slices.Contains(keyNames[1:], change.Edits[0].Key) {
		return change
	}
	edit := change.Edits[0]
	view.Own = true
	query := adminapi.EntryQuery{ScopePath: at(scope), View: view, Kind: string(change.Kind), Name: change.Name}
	own := as[adminapi.EntryDetail](h.t, ask(h.t, h.team.client(h.released.server, user), adminapi.GetEntry, query).Body)
	if !slices.ContainsFunc(own.Keys, func(key adminapi.Key) bool { return key.Key == edit.Key }) {
		edit.Value = "#" + edit.Value
		change.Edits = []adminapi.KeyEdit{edit}
	}
	return change
}

func TestACommentGoesWithItsKey(t *testing.T) {
	t.Parallel()
	type texts struct{ Promoted, Inherited string }
	before, now := onBothVersions(t, func(c *adminapi.Client) (got texts) {
		do(t, c, adminapi.Publish, to(parent, changing(file(layered, "min: 1\n# the most\nmax: 1\n"))))
		do(t, c, adminapi.Publish, to(child, changing(file(layered, "min: 2\n"))))
		promoteKey(t, c, "max")
		got.Promoted = textIn(t, c, child)
		do(t, c, adminapi.Publish, to(child, extending(changing(file(layered, "min: 2 # mine\n")), parent)))
		got.Inherited = textIn(t, c, child)
		return got
	})
	equal(t, "on the released server", before, texts{"min: 2\nmax: 1\n", "min: 2\n# the most\nmax: 1\n"})
	equal(t, "on today's", now, texts{"min: 2\n# the most\nmax: 1\n", "min: 2 # mine\n# the most\nmax: 1\n"})
}

func TestAListOfAnotherLengthIsPromotedWhole(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) string {
		do(t, c, adminapi.Publish, to(parent, changing(file(layered, "hosts: [new, a, b]\n"))))
		do(t, c, adminapi.Publish, to(child, changing(file(layered, "hosts: [a, b]\n"))))
		promoteKey(t, c, "hosts[2]")
		return textIn(t, c, child)
	})
	equal(t, "on the released server", before, "hosts: [a, b, b]\n")
	equal(t, "on today's", now, "hosts: [new, a, b]\n")
}

// whatIsSkippedComesInAnyOrder sorts it. Today's server judges the chosen keys of a file together, after whole entries.
func whatIsSkippedComesInAnyOrder(a *answer) {
	outcome, _ := a.Body.(object)
	skipped, _ := outcome["skipped"].([]any)
	slices.SortFunc(skipped, func(a, b any) int { return strings.Compare(spell(a), spell(b)) })
}

func TestAnOverrideWithNoKeyLeftIsDropped(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) int {
		do(t, c, adminapi.Publish, to(parent, changing(file(layered, "max: 1\n"))))
		do(t, c, adminapi.Publish, to(child, extending(changing(file(layered, "max: 2\n")), parent)))
		do(t, c, adminapi.Publish, to(child, editing(adminapi.KeyEdit{Key: "max", Delete: true})))
		own := adminapi.EntriesQuery{ScopePath: at(child), View: adminapi.View{Own: true}}
		return len(do(t, c, adminapi.ListEntries, own).Entries)
	})
	equal(t, "the child's own files", []int{before, now}, []int{1, 0})
}

// leavesAnIdleOverride says whether today's dry run takes the last key out of a file that overrides another.
// Histories leave those out.
func leavesAnIdleOverride[In any](
	h *history, user string, op adminapi.Operation[In, adminapi.Outcome], dryRun In,
) bool {
	now := ask(h.t, h.team.client(h.today.server, user), op, meantLiterally(h.today, dryRun))
	idle := strings.Contains(spell(now.Body), "this empties the scope's own file")
	h.count("left out: an override has no key left", idle)
	return idle
}

// originsSayMore drops what is overridden, and credits a key to the file that has it, whatever its items.
func originsSayMore(a *answer) {
	eachObject(*a, func(o object) {
		if o["writtenIn"] != nil {
			o["from"] = o["writtenIn"]
		}
		if _, isCell := o["present"]; isCell {
			delete(o, "from")
		}
		if o["written"] != nil {
			delete(o, "items")
		}
		for _, added := range []string{"writtenIn", "written", "overrides", "inherits"} {
			delete(o, added)
		}
	})
}
