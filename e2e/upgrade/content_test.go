package upgrade

import (
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Names and values are few, so that entries collide, override each other and repeat.
var (
	fileNames = []string{"app.yaml", "db.properties", "flags.json", "notes.txt"}
	// The first item is secret from its start, and stays so. The others start plain.
	itemNames = []string{"token", "rate", "password"}
	keyNames  = []string{"max", "min", "url"}
)

func (h *history) value() string { return fmt.Sprint(h.IntN(12)) }

func (h *history) fileWith(name, value string) adminapi.Change {
	// The comment belongs to no key: see TestACommentGoesWithItsKey.
	layouts := map[string]string{
		"app.yaml":      "# limits\n\nmax: %s\n%s: \"%s\"\n",
		"db.properties": "max=%s\n%s=%s\n",
		"flags.json":    `{"max": %s, "%s": "%s"}`,
		"notes.txt":     "%s\n%s is %s\n",
	}
	return file(name, fmt.Sprintf(layouts[name], h.value(), pick(h, keyNames[1:]...), value))
}

func (h *history) plainEntry() adminapi.Change {
	if h.chance(35) {
		return item(pick(h, itemNames[1:]...), h.value())
	}
	return h.fileWith(pick(h, fileNames...), h.value())
}

func (h *history) plainEntries() (changes []adminapi.Change) {
	for range 1 + h.IntN(3) {
		changes = append(changes, h.plainEntry())
	}
	return distinct(changes)
}

func distinct(changes []adminapi.Change) []adminapi.Change {
	seen := map[string]bool{}
	return slices.DeleteFunc(changes, func(change adminapi.Change) bool {
		repeated := seen[change.Name]
		seen[change.Name] = true
		return repeated
	})
}

func (h *history) ownEntries(scope string) []adminapi.Entry {
	query := adminapi.EntriesQuery{ScopePath: at(scope), View: adminapi.View{Own: true}}
	return look(h, adminapi.ListEntries, query).Entries
}

// change is a write that suits what a scope has, with the name of its kind.
func (h *history) change(scope string, own []adminapi.Entry) (adminapi.Change, string) {
	entry := pick(h, own...)
	existing := adminapi.Change{Kind: entry.Kind, Name: entry.Name}
	marked := slices.IndexFunc(own, func(entry adminapi.Entry) bool { return entry.Secret && entry.Name != itemNames[0] })
	if marked >= 0 && h.chance(25) {
		return h.unmarking(own[marked].Ref), "secret unmarked"
	}
	switch roll := h.IntN(100); {
	case roll < 14 && entry.Kind == wire.File:
		existing.Edits = []adminapi.KeyEdit{{Key: pick(h, keyNames...), Value: h.value()}}
		if h.chance(20) {
			existing.Edits = []adminapi.KeyEdit{{Key: pick(h, keyNames...), Delete: true}}
		}
		return h.ofOneType(admin, scope, adminapi.View{}, existing), "key edit"
	case roll < 24 && len(own) > 0:
		return deletion(entry.Ref), "deletion"
	case roll < 33 && len(own) > 0:
		if entry.Kind == wire.Item && h.chance(50) {
			existing.Text = new("hunter" + h.value())
		}
		return secret(existing), "secret marked later"
	case roll < 42:
		return secret(item(itemNames[0], "hunter"+h.value())), "secret"
	case roll < 54 && !slices.Contains(importedScopes, scope):
		return h.fileWith(pick(h, fileNames...), "${rollcall:"+pick(h, itemNames...)+"}"), "reference"
	case roll < 57:
		broken := []adminapi.Change{file("app.yaml", "max: [1"), file("flags.json", "{"), file("../up.txt", "")}
		return pick(h, broken...), "invalid content"
	case roll < 61:
		return file("notes.txt", ""), "empty file"
	case roll < 65:
		content := []byte{0, 0xff, byte(h.IntN(3))}
		return adminapi.Change{Kind: wire.File, Name: "logo.bin", Content: &content}, "binary file"
	}
	return h.plainEntry(), "entry"
}

// unmarking mostly brings the new content without which a secret stays one.
func (h *history) unmarking(ref wire.Ref) adminapi.Change {
	change := adminapi.Change{Kind: ref.Kind, Name: ref.Name, Secret: new(false)}
	switch {
	case h.chance(15):
	case slices.Contains(fileNames, ref.Name):
		change.Text = h.fileWith(ref.Name, h.value()).Text
	default:
		change.Text = new(h.value())
	}
	return change
}

func (h *history) changes(scope string) (changes []adminapi.Change, kinds []string) {
	own := h.ownEntries(scope)
	for range pick(h, 1, 1, 2, 3) {
		change, kind := h.change(scope, own)
		if !slices.ContainsFunc(changes, func(other adminapi.Change) bool { return other.Name == change.Name }) {
			changes, kinds = append(changes, change), append(kinds, kind)
		}
	}
	return changes, kinds
}

// plan makes one whose steps follow from reports alone, and never from the clock.
func (h *history) plan() *adminapi.Plan {
	stages := pick(h, []string{"id:web1"}, []string{"host=web1", "100%"}, []string{"id:web1", "id:web2", "100%"})
	return &adminapi.Plan{Stages: stages, BakeSeconds: new(0.0), Manual: h.chance(40), TimeoutSeconds: day.Seconds()}
}

func (h *history) passage() (passage adminapi.Passage) {
	switch roll := h.IntN(100); {
	case roll < 10:
		passage.Review = true
	case roll < 18:
		passage.Emergency = "The site is down"
	}
	return passage
}

func (h *history) delivery() adminapi.Delivery {
	delivery := adminapi.Delivery{Passage: h.passage(), Message: fmt.Sprint("Step ", h.step), AtOnce: h.chance(10)}
	if delivery.Emergency != "" && h.chance(80) {
		delivery.AtOnce = true // or it is left out wherever there is a default plan
	}
	if h.chance(15) {
		delivery.Plan = h.plan()
	}
	return delivery
}

// base is now and then a recent revision, which may be stale.
func (h *history) base(scope string) *int64 {
	if !h.chance(15) {
		return nil
	}
	return new(max(0, look(h, adminapi.GetScope, at(scope)).Revision-h.Int64N(4)))
}
