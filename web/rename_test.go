package web_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func renaming(from, to string) adminapi.Change { return adminapi.Change{Name: from, RenameTo: &to} }

// addToDraft lists the draft's changes afterwards.
func (r *replica) addToDraft(list ...adminapi.Change) []string {
	return spellDraft(call(r, adminapi.SaveDraft, to(shop, adminapi.DraftRequest{Changes: list})))
}

func spellDraft(draft adminapi.Draft) (lines []string) {
	for _, change := range draft.Changes {
		line := strings.Join(strings.Fields(fmt.Sprint(change.Change, " ", change.From, " ", change.Name)), " ")
		if change.Conflict {
			line += " in conflict"
		}
		lines = append(lines, line)
	}
	return lines
}

func (r *replica) publishOwnDraft() adminapi.Outcome {
	return call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{Draft: call(r, adminapi.GetDraft, at(shop)).Stamp}))
}

func (r *replica) discardFromDraft(name string) []string {
	return spellDraft(call(r, adminapi.DiscardDraft, adminapi.DiscardQuery{ScopePath: at(shop), Name: name}))
}

func (r *replica) settleInDraft(name, keep string) []string {
	return spellDraft(call(r, adminapi.SettleDraft, to(shop, adminapi.SettleRequest{Name: name, Keep: keep})))
}

func TestRenames(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		// Each story starts from an empty release, and has names of its own.
		for _, story := range []func(*testing.T, *replica){
			diffsAndBlameFollowRenames, aDraftHoldsARename, aDraftFollowsARename, aRenameConflictsInADraft,
			aRenameTellsNothingOfASecret, aNewSecretIsHiddenUnderEachName,
		} {
			story(t, r)
			equal(t, "what is left in the draft", spellDraft(call(r, adminapi.GetDraft, at(shop))), nil)
			call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{Prune: true}))
		}
	})
}

func diffsAndBlameFollowRenames(t *testing.T, r *replica) {
	r.publish(shop, file("a.yaml", "x: 1\ny: 1\n"))
	r.publish(shop, setKey("a.yaml", "x", "2"))
	r.publish(shop, renaming("a.yaml", "b.yaml"))
	r.publish(shop, file("a.yaml", "x: 9\n"))
	r.publish(shop, renaming("b.yaml", "c.yaml"), setKey("c.yaml", "y", "2"))

	diff := call(r, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(shop), From: 2}).Entries
	equal(t, "the diff", []string{diff[0].Change, diff[1].Change, diff[1].From}, []string{"added", "renamed", "a.yaml"})
	contains(t, diff[1].Unified, "--- a/a.yaml\n+++ b/c.yaml\n", "\n x: 2\n-y: 1\n+y: 2\n")
	back := call(r, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(shop), From: 3, To: 2}).Entries
	equal(t, "the diff backwards", asJSON(back),
		`[{"kind":"file","name":"a.yaml","change":"renamed","format":"yaml","secret":false,"from":"b.yaml"}]`)

	blame := func(name, key string) (lines []string) {
		query := adminapi.KeyHistoryQuery{Kind: "file", Name: name, Key: key}
		query.ScopePath, query.Limit = at(shop), 1
		for {
			page := call(r, adminapi.ListKeyChanges, query)
			for _, change := range page.Changes {
				called := cmp.Or(change.Name, name)
				lines = append(lines, fmt.Sprintf("r%d %s %s", change.Release.Revision, change.Change, called))
			}
			if query.Before = page.Before; page.Before == 0 {
				return lines
			}
		}
	}
	equal(t, "the file's history", blame("c.yaml", ""),
		[]string{"r5 renamed c.yaml", "r3 renamed b.yaml", "r2 changed a.yaml", "r1 added a.yaml"})
	equal(t, "a key's", blame("c.yaml", "x"), []string{"r2 changed a.yaml", "r1 added a.yaml"})
	equal(t, "that of a key that changed with it", blame("c.yaml", "y"), []string{"r5 changed c.yaml", "r1 added a.yaml"})
	equal(t, "an old name's", blame("b.yaml", "")[0], "r5 renamed c.yaml")
	contains(t, asJSON(call(r, adminapi.ListAudit, adminapi.AuditQuery{})), "Renames file:a.yaml to b.yaml")
}

func aDraftHoldsARename(t *testing.T, r *replica) {
	r.publish(shop, item("host", "db1"), file("d.yaml", "h: ${rollcall:host}\n"), file("d.txt", "${rollcall:host}"))
	renamed := []string{"changed d.txt", "changed d.yaml", "renamed host server"}
	equal(t, "the draft", r.addToDraft(renaming("host", "server")), renamed)
	equal(t, "renamed back", r.addToDraft(renaming("server", "host")), nil)

	r.addToDraft(renaming("host", "between"), setKey("d.yaml", "k", "1"))
	equal(t, "renamed again", r.addToDraft(renaming("between", "server")), renamed)
	list := call(r, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: at(shop), View: adminapi.View{Draft: true}})
	equal(t, "the entries", []any{len(list.Entries), list.Entries[2].RenamedFrom}, []any{3, "host"})
	discarding := adminapi.DiscardQuery{ScopePath: at(shop), Name: "d.txt"}
	refused(r, adminapi.DiscardDraft, discarding, adminapi.Invalid, "discard that rename")
	equal(t, "without the rename", r.discardFromDraft("server"), []string{"changed d.yaml"})

	// A colleague's edits come along, and the references stay with the renamed item when a new one takes its name.
	r.addToDraft(renaming("host", "server"), renaming("d.txt", "e.txt"))
	r.publish(shop, item("host", "db2"), file("d.txt", "at ${rollcall:host}"), file("new.txt", "${rollcall:host}"))
	adding := adminapi.DraftRequest{Changes: []adminapi.Change{item("host", "another")}, Stamp: new("")}
	call(r, adminapi.SaveDraft, to(shop, adding))
	r.publishOwnDraft()
	equal(t, "delivered", r.delivered(shop), map[string]string{
		"d.yaml": "h: \"db2\"\nk: 1\n", "e.txt": "at db2", "new.txt": "db2", "host": "another", "server": "db2",
	})
}

func aDraftFollowsARename(t *testing.T, r *replica) {
	opened := r.publish(shop, file("f.yaml", "x: 1\ny: 1\n"), secret(file("f.env", "A=1\n"))).Scopes[0].Revision
	r.addToDraft(setKey("f.yaml", "x", "2"))
	r.publish(shop, renaming("f.yaml", "g.yaml"), renaming("f.env", "g.env"), setKey("g.yaml", "y", "2"))
	typed := adminapi.DraftRequest{Changes: []adminapi.Change{file("f.env", "A=2\n")}, Base: &opened}
	equal(t, "after a save from an open editor", spellDraft(call(r, adminapi.SaveDraft, to(shop, typed))),
		[]string{"changed g.env", "changed g.yaml"})
	r.addToDraft(file("f.yaml", "new: 1\n"))
	outcome := r.publishOwnDraft()
	equal(t, "delivered", r.delivered(shop),
		map[string]string{"f.yaml": "new: 1\n", "g.yaml": "x: 2\ny: 2\n", "g.env": "A=2\n"})
	equal(t, "whether it is still secret", outcome.Scopes[0].Diff[1].Secret, true)
	r.publish(shop, deletion("g.env"))
}

func aRenameConflictsInADraft(t *testing.T, r *replica) {
	r.publish(shop, file("h.yaml", "x: 1\ny: 1\n"), item("one", "1"), item("two", "2"), item("three", "3"))
	r.addToDraft(renaming("h.yaml", "i.yaml"), setKey("i.yaml", "x", "2"),
		renaming("one", "mine"), renaming("two", "taken"), deletion("three"))
	r.publish(shop, file("h.yaml", "x: 3\ny: 3\n"), renaming("one", "theirs"), item("taken", "4"), renaming("three", "3"))
	contains(t, strings.Join(spellDraft(call(r, adminapi.GetDraft, at(shop))), "\n"),
		"renamed h.yaml i.yaml in conflict", "deleted 3 in conflict", "renamed theirs mine in conflict",
		"renamed two taken in conflict")
	again := adminapi.DraftRequest{Changes: []adminapi.Change{renaming("i.yaml", "j.yaml")}}
	refused(r, adminapi.SaveDraft, to(shop, again), adminapi.Conflict, "settle that first")
	r.settleInDraft("i.yaml", adminapi.KeepMine)
	r.settleInDraft("3", adminapi.KeepMine)
	r.settleInDraft("mine", adminapi.KeepMine)
	equal(t, "settled", r.settleInDraft("taken", adminapi.KeepTheirs),
		[]string{"renamed h.yaml i.yaml", "deleted 3", "renamed theirs mine"})
	r.publishOwnDraft()
	equal(t, "delivered", r.delivered(shop),
		map[string]string{"i.yaml": "x: 2\ny: 3\n", "mine": "1", "two": "2", "taken": "4"})
}

func aRenameTellsNothingOfASecret(t *testing.T, r *replica) {
	const script = "login ${rollcall:pw} opensesame"
	r.publish(shop, secret(item("pw", "hunter22")), secret(file("k.sh", script)), file("k.yaml", "p: ${rollcall:pw}\n"))
	eve := r.newUser("eve", "publisher "+shop)
	for _, guess := range []string{"hunter22", "wrong"} {
		eve.addToDraft(renaming("pw", "password"))
		guessing := adminapi.DraftRequest{Changes: []adminapi.Change{item("password", guess)}}
		refused(eve, adminapi.SaveDraft, to(shop, guessing), adminapi.Invalid, "who may reveal")
		equal(t, "discarded", eve.discardFromDraft("pw"), nil)

		eve.addToDraft(item("pw", guess))
		guessing.Changes = []adminapi.Change{renaming("pw", "password")}
		refused(eve, adminapi.SaveDraft, to(shop, guessing), adminapi.Invalid, "who may reveal")
		eve.discardFromDraft("pw")
	}
	for _, guess := range []string{script, "login ${rollcall:pw} wrong"} {
		eve.addToDraft(file("k.sh", guess))
		eve.addToDraft(renaming("pw", "password"))
		equal(t, "renamed back", eve.addToDraft(renaming("password", "pw")), []string{"changed k.sh"})
		eve.addToDraft(renaming("pw", "password"))
		equal(t, "discarded", eve.discardFromDraft("password"), []string{"changed k.sh"})
		eve.discardFromDraft("k.sh")
	}

	eve.addToDraft(renaming("pw", "password"))
	eve.addToDraft(renaming("k.sh", "l.sh"))
	preview := adminapi.PublishRequest{Draft: call(eve, adminapi.GetDraft, at(shop)).Stamp}
	preview.DryRun = true
	equal(t, "the preview", asJSON(call(eve, adminapi.Publish, to(shop, preview)).Scopes[0].Diff),
		`[{"kind":"file","name":"l.sh","change":"renamed","format":"text","secret":true,"from":"k.sh"},`+
			`{"kind":"item","name":"password","change":"renamed","secret":true,"from":"pw","usedBy":["k.yaml","l.sh"]}]`)
	eve.publishOwnDraft()
	equal(t, "delivered", r.delivered(shop)["l.sh"], "login hunter22 opensesame")
	r.publish(shop, deletion("l.sh"), deletion("k.yaml"), deletion("password"))
}

func aNewSecretIsHiddenUnderEachName(t *testing.T, r *replica) {
	first := r.publish(shop, file("m.txt", "swordfish"), file("m.yaml", "dsn: tuna-fish\n")).Scopes[0].Revision
	r.publish(shop, renaming("m.txt", "n.txt"), renaming("m.yaml", "n.yaml"))
	r.addToDraft(renaming("n.txt", "o.txt"), renaming("n.yaml", "o.yaml"))
	r.publish(shop, secret(adminapi.Change{Name: "n.txt"}))
	moves := []adminapi.SecretKey{{File: "n.yaml", Key: "dsn"}}
	call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{MakeSecret: moves}))
	for name, view := range map[string]adminapi.View{"m": {Revision: first}, "o": {Draft: true}} {
		for _, extension := range []string{".txt", ".yaml"} {
			entry := call(r, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(shop), View: view, Name: name + extension})
			equal(t, "whether "+entry.Name+" is masked", entry.Masked, true)
			lacks(t, asJSON(entry), "fish")
		}
	}
	r.publishOwnDraft()
	equal(t, "delivered", r.delivered(shop)["o.txt"], "swordfish")
}
