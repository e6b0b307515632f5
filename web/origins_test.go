package web_test

import (
	"cmp"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestOriginsTellOfAParentOnlyToThoseWhoSeeIt(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		const team = "team/default/prod"
		r.publish(base, item("host", "base-host"), secret(item("pw", "base-password")), file("motd.txt", "hello"),
			file("a.yaml", "url: db://${rollcall:host}\npool: base-pool\nzone: base-zone\n"),
			secret(file("s.yaml", "token: base-token\nuser: base-user\n")))
		r.extend(team, base, file("a.yaml", "zone: team-zone\n"))
		plain := file("s.yaml", "user: me\n")
		plain.Secret = new(false)
		r.extend(shop, team, item("host", "own-host"), secret(item("pw", "own-password")), file("motd.txt", "hi"),
			file("a.yaml", "pool: 9\n"), plain)
		query := func(name string) adminapi.EntryQuery { return adminapi.EntryQuery{ScopePath: at(shop), Name: name} }
		everything := func(as *replica) string {
			own := query("s.yaml")
			own.Own = true
			return asJSON([]any{
				call(as, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: at(shop)}),
				call(as, adminapi.GetEntry, query("a.yaml")), call(as, adminapi.GetEntry, query("pw")),
				call(as, adminapi.GetEntry, query("s.yaml")), call(as, adminapi.GetEntry, own),
			})
		}
		over := func(value string) *adminapi.Overridden { return &adminapi.Overridden{Scope: base, Value: &value} }

		equal(t, "keys", call(r, adminapi.GetEntry, query("a.yaml")).Keys, []adminapi.Key{
			{
				Key: "url", Value: "db://own-host", Line: 1, WrittenIn: base, Written: "db://${rollcall:host}",
				Items: []adminapi.ItemOrigin{{Name: "host", Overrides: over("base-host")}},
			},
			{Key: "pool", Value: "9", Line: 2, Overrides: over("base-pool")},
			{Key: "zone", Value: "team-zone", Line: 3, From: team, WrittenIn: team, Overrides: over("base-zone")},
		})
		equal(t, "an item", call(r, adminapi.GetEntry, query("host")).Overrides, over("base-host"))
		for _, name := range []string{"motd.txt", "pw"} {
			equal(t, name, call(r, adminapi.GetEntry, query(name)).Overrides, &adminapi.Overridden{Scope: base})
		}
		lacks(t, everything(r), "base-password", "token", "base-user")
		revealed := call(r, adminapi.RevealEntry, query("s.yaml")).Keys
		equal(t, "a secret's inherited key", revealed[0].From, base)
		equal(t, "a secret's overridden key", revealed[1].Overrides, over("base-user"))

		compared := func(own bool) map[string]string {
			cells := map[string]string{}
			query := adminapi.CompareQuery{ScopePath: at(shop), With: team, Own: own, All: true}
			for _, row := range call(r, adminapi.Compare, query).Rows {
				cells[cmp.Or(row.Key, row.Name)] = row.Cells[0].From + "|" + row.Cells[0].Overrides
			}
			return cells
		}
		want := map[string]string{"pool": "|" + base, "zone": team + "|", "host": "|" + base, "pw": "|" + base}
		want["motd.txt"], want["user"] = "|"+base, "|" // that the secret file has a user too is not told
		equal(t, "own entries compared", compared(true), want)
		delete(want, "user")
		want["url"], want["s.yaml"] = "|"+base, "|"+base
		equal(t, "compared", compared(false), want)

		viewer := r.newUser("vera", "viewer "+shop)
		lacks(t, everything(viewer), "base-host", "base-pool", "base-zone", "base-password", "token", "base-user")
		keys := call(viewer, adminapi.GetEntry, query("a.yaml")).Keys
		equal(t, "its own override", keys[1].Overrides, &adminapi.Overridden{Scope: base})
		equal(t, "one between hidden scopes", keys[2].Overrides, nil)

		deleted := adminapi.DraftRequest{Changes: []adminapi.Change{deletion("a.yaml"), deletion("host")}}
		drafted := call(r, adminapi.SaveDraft, to(shop, deleted)).Changes
		equal(t, "inherited again", []string{drafted[0].Inherits, drafted[1].Inherits}, []string{team, base})
		inDraft := query("a.yaml")
		inDraft.Draft = true
		equal(t, "in the draft", call(r, adminapi.GetEntry, inDraft).Keys[0].From, base)
	})
}

func TestACheckNamesTheKeysThatAnEditMeets(t *testing.T) {
	r := start(t, embedded(t))
	r.publish(base, file("a.yaml", "max-pool: 5\ndb:\n  host: h\n  port: 1\n"), secret(file("s.yaml", "token: t\n")))
	r.extend(shop, base)
	for _, row := range []struct{ file, text, key, replaced, alike string }{
		{"a.yaml", "own: 1\n", "own", "own=1 ", ""},
		{"a.yaml", "own: x\n", "own", "own=x ", ""},
		{"a.yaml", "", "max-pool", "max-pool=5 ", ""},
		{"a.yaml", "", "db", "db.host=h db.port=1 ", ""},
		{"a.yaml", "", "maxPool", "", "max-pool=5 "},
		{"a.yaml", "", "DB.Host", "", "db.host=h "},
		{"a.yaml", "", "db.user", "", ""},
		{"a.env", "HTTP_PROXY=a\n", "http_proxy", "", ""},
		{"my.cnf", "[mysqld]\nmax_connections=1\n", "mysqld.max-connections", "", "mysqld.max_connections=1 "},
		{"s.yaml", "", "token", "", ""},
		{"s.yaml", "user: me\n", "user", "user=me ", ""},
	} {
		request := adminapi.CheckRequest{Name: row.file, Text: row.text, Edits: []adminapi.KeyEdit{{Key: row.key, Value: "x"}}}
		result := call(r, adminapi.CheckFile, to(shop, request))
		spell := func(keys []adminapi.Key) (text string) {
			for _, key := range keys {
				text += key.Key + "=" + key.Value + " "
			}
			return text
		}
		equal(t, row.key, []string{spell(result.Replaced), spell(result.Alike)}, []string{row.replaced, row.alike})
	}
}

func TestEachChangeOfASaveCanHaveItsOwnStart(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, file("a.txt", "1"), file("b.txt", "1"))
		r.publish(shop, file("a.txt", "2"), file("b.txt", "2"))
		request := adminapi.DraftRequest{
			Changes: []adminapi.Change{file("b.txt", "3"), file("a.txt", "3")},
			Starts:  []adminapi.Start{{Base: new(int64(1))}},
		}
		refused(r, adminapi.SaveDraft, to(shop, request), adminapi.Invalid, "for each change")
		request.Starts = append(request.Starts, adminapi.Start{Base: new(int64(2)), Stamp: new("")})
		var conflicts []wire.Ref
		for _, change := range call(r, adminapi.SaveDraft, to(shop, request)).Changes {
			if change.Conflict {
				conflicts = append(conflicts, change.Ref)
			}
		}
		equal(t, "conflicts", conflicts, []wire.Ref{{Kind: wire.File, Name: "b.txt"}})
		refused(r, adminapi.SaveDraft, to(shop, request), adminapi.DraftChanged, "a.txt")
	})
}
