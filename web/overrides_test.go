package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
)

// onlyFor makes a change one of an override.
func onlyFor(selector string, change adminapi.Change) adminapi.Change {
	change.For = selector
	return change
}

func (r *replica) overrides(scope string) []adminapi.Override {
	r.t.Helper()
	return call(r, adminapi.ListOverrides, adminapi.OverridesQuery{ScopePath: at(scope)}).Overrides
}

func entryFor(selectors, name string) adminapi.EntryQuery {
	return adminapi.EntryQuery{ScopePath: at(shop), View: adminapi.View{For: selectors}, Name: name}
}

func TestOnlyThoseWhoseFilesChangeAreStaged(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		r := start(t, behindProxy(settings))
		r.publish(shop, item("pool", "5"))
		east, west := newMember("e", "10.0.0.1", "zone=east"), newMember("w", "10.0.0.2", "zone=west")
		east.follow(r)
		west.follow(r)

		request := staged(adminapi.Plan{Stages: []string{"zone=west", "1"}, BakeSeconds: new(0.0)}, onlyFor("zone=east", item("pool", "9")))
		request.Body.DryRun = true
		preview := call(r, adminapi.Publish, request).Scopes[0]
		equal(t, "affected", *preview.Affected, 1)
		equal(t, "the second stage", preview.Stages[1].Instances, []string{"e"})
		request.Body.DryRun = false
		call(r, adminapi.Publish, request)
		equal(t, "west in the rollout", west.pull(r).Revision, 1)
		equal(t, "east in the rollout", east.pull(r).Canary, true)
		inDrawer := adminapi.EntryQuery{ScopePath: at(shop), View: adminapi.View{Instance: "e"}, Name: "pool"}
		equal(t, "what a member gets", *call(r, adminapi.GetEntry, inDrawer).Value, "9")
		east.report(r)
		equal(t, "members", r.awaitRollout("promoted", 2).Members, 1)
		equal(t, "what west is sent", len(west.pull(r).Entries), 0)

		// A key that east overrides cannot be tried out there.
		call(r, adminapi.Publish, staged(adminapi.Plan{Stages: []string{"100%"}, BakeSeconds: new(0.0)}, item("pool", "6")))
		equal(t, "east", east.pull(r).Revision, 2)
		west.follow(r)
		equal(t, "members", r.awaitRollout("promoted", 0).Members, 1)

		plan := adminapi.PlanBody{EnvPath: adminapi.EnvPath{Env: at(shop).Env}, Body: adminapi.Plan{Stages: []string{"1"}}}
		call(r, adminapi.SetPlan, plan)
		r.publish(shop, onlyFor("id:not-up-yet", item("pool", "1")))
		contains(t, r.awaitRollout("promoted", 0).Reason, "no instance gets other files")
	})
}

func TestAClientThatNamesNoLabelsHasThoseOfItsReports(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		a, b := start(t, unwatched(settings)), start(t, unwatched(settings))
		a.publish(shop, item("pool", "5"), onlyFor("zone=east", item("pool", "9")))
		inEast := func(report *wire.Report) { report.Labels = map[string]string{"zone": "east"} }

		a.answer(shop, "old", wire.Applied, inEast) // its pull came before its report
		roll := a.rollCall(shop)
		equal(t, "state", roll.Instances[0].State, wire.Pending)
		equal(t, "why", roll.Instances[0].MissesOverrides, "labels")
		equal(t, "counted", roll.Counts.MissOverrides, 1)

		epoch := a.pull(shop, wire.Cursor{}).Epoch
		updates := b.stream(shop, wire.Cursor{Instance: "old", Epoch: epoch})
		first := next(t, updates)
		equal(t, "on another replica", contents(first)["pool"], "9")
		a.report(shop, wire.Report{
			Instance: "old", Labels: map[string]string{"zone": "east"}, State: wire.Applied, Offered: first.Release, Release: first.Release,
		})
		equal(t, "applied", a.rollCall(shop).Counts, adminapi.Counts{Live: 1, Applied: 1})
		a.publish(shop, onlyFor("zone=east", deletion("pool")))
		equal(t, "once it is dropped", contents(next(t, updates))["pool"], "5")

		a.publish(shop, onlyFor("zone=east", item("pool", "7")))
		for query, want := range map[string]string{"": "5", "?label=zone=east": "7", "?instance=old": "7", "?instance=old&label=": "5"} {
			equal(t, query, a.send(http.MethodGet, clientPath(shop, wire.ItemsRoute+"pool"+query), "").body, want)
		}
	})
}

func TestAPatchIsAgainstTheOverridesThatTheInstanceHad(t *testing.T) {
	settings := unwatched(embedded(t))
	r := start(t, settings)
	r.publish(shop, file("all.txt", longText("1")), file("zone.txt", longText("${rollcall:zone}")), item("zone", "none"),
		onlyFor("zone=east", item("zone", "east")), onlyFor("zone=west", item("zone", "west")))
	had := map[string]wire.Update{}
	for _, zone := range []string{"east", "west"} {
		had[zone] = r.pull(shop, wire.Cursor{Labels: wire.LabelsOf(map[string]string{"zone": zone})})
	}
	follow := func(zone, name string) map[string]string {
		cursor := after(had[zone])
		cursor.Labels, cursor.Packed, cursor.Revision = wire.LabelsOf(map[string]string{"zone": zone}), true, 1
		update := r.pull(shop, cursor)
		update.Entries = update.Entries[:1]
		return packings(t, update, contents(had[zone])[name])
	}
	r.publish(shop, onlyFor("zone=east", item("zone", "far-east")))
	r.stop()
	r = start(t, settings)
	equal(t, "after a restart", follow("east", "zone.txt"), map[string]string{"zone.txt": "patch"})
}

func TestOverridesAreListedExplainedAndBlamed(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		const parent = "base/1/all"
		r.publish(parent, file("app.yaml", "host: a\nlevel: info\n"), onlyFor("zone=east", file("app.yaml", "host: hidden\nlevel: warn\n")))
		r.extend(shop, parent, file("app.yaml", "host: shop\n"))
		r.report(shop, wire.Report{Instance: "e", Labels: map[string]string{"zone": "east"}, State: wire.Pending})
		call(r, adminapi.Publish, to(shop, forAWhile(3600, onlyFor(" id: web1 ", setKey("app.yaml", "level", "debug")))))
		r.publish(shop, setKey("app.yaml", "pool", "1"))
		r.rollCall(shop)

		viewer := r.newUser("vic", "viewer shop/*/*")
		listed := viewer.overrides(shop)
		equal(t, "selectors", []string{listed[0].For, listed[1].For}, []string{"id:web1", "zone=east"})
		equal(t, "has an end", time.Until(*listed[0].Entries[0].Keys[0].EndsAt) > 59*time.Minute, true)
		equal(t, "inherited keys", listed[1].Entries[0].Keys, []adminapi.KeyValue{{Key: "level", Value: "warn"}})
		equal(t, "matches", []int{listed[0].Instances, listed[1].Instances, r.overrides(parent)[0].Below}, []int{0, 1, 1})
		lacks(t, asJSON(call(viewer, adminapi.Search, adminapi.SearchQuery{Text: "hidden", Limit: 10})), "hidden")
		contains(t, asJSON(call(viewer, adminapi.Search, adminapi.SearchQuery{Text: "warn", Limit: 10})), "app.yaml@{zone=east}")

		entry := call(viewer, adminapi.GetEntry, entryFor("zone=east", "app.yaml"))
		equal(t, "entry", []any{entry.Name, entry.For, entry.Keys[1].For, entry.Keys[1].From},
			[]any{"app.yaml", []string{"zone=east"}, "zone=east", parent})
		lacks(t, asJSON(entry), "hidden")
		lacks(t, asJSON(call(viewer, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: at(shop)})), "@{")
		client := r.newToken("fleet", "client", shop)
		equal(t, "for a client", call(client, adminapi.GetEntry, entryFor("zone=east,id:web1", "app.yaml")).Keys[1].Value, "debug")
		refused(r, adminapi.GetEntry, entryFor("zone=a,zone=b", "app.yaml"), adminapi.Invalid, "no instance could match")
		refused(r, adminapi.Publish, to(shop, changes(onlyFor("east", item("a", "1")))), adminapi.Invalid, "a@{east}", "write labels")

		blame := func(selectors, key string) (revisions []int64) {
			query := adminapi.KeyHistoryQuery{Kind: "file", Name: "app.yaml", Key: key, For: selectors}
			query.ScopePath, query.Limit = at(shop), 10
			for _, change := range call(r, adminapi.ListKeyChanges, query).Changes {
				revisions = append(revisions, change.Release.Revision)
			}
			return revisions
		}
		equal(t, "blame", [][]int64{blame("id:web1", "level"), blame("", "level"), blame("id:web1", "host"), blame("id:web1", "pool")},
			[][]int64{{2, 1}, {1}, {1}, {3}})

		schema := adminapi.SchemaBody{Body: adminapi.SchemaRequest{File: "app.yaml", Text: `{"properties": {"level": {"enum": ["info", "warn"]}}}`}}
		schema.App = "shop"
		contains(t, asJSON(call(r, adminapi.SetSchema, schema)), `app.yaml@{id:web1}`)
	})
}

func TestADraftHoldsOverridesAndFollowsAColleaguesRename(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, file("a.properties", "x=1\ny=1\n"), onlyFor("zone=west", setKey("a.properties", "x", "3")))
		_, err := r.trySave(onlyFor("zone=east", setKey("a.properties", "x", "2")), onlyFor("zone=west", setKey("a.properties", "y", "3")))
		equal(t, "saving", err, nil)
		colleague := r.newUser("bob", "publisher shop/*/*")
		colleague.publish(shop, adminapi.Change{Name: "a.properties", RenameTo: new("b.properties")})
		colleague.publish(shop, onlyFor("zone=west", setKey("b.properties", "x", "4")))

		drafted := call(r, adminapi.ListOverrides, adminapi.OverridesQuery{ScopePath: at(shop), Draft: true}).Overrides
		equal(t, "in the draft", []string{drafted[0].Entries[0].Draft, drafted[1].Entries[0].Draft}, []string{"added", "changed"})
		call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{Draft: call(r, adminapi.GetDraft, at(shop)).Stamp}))
		equal(t, "east", *call(r, adminapi.GetEntry, entryFor("zone=east", "b.properties")).Text, "x=2\ny=1\n")
		equal(t, "west", *call(r, adminapi.GetEntry, entryFor("zone=west", "b.properties")).Text, "x=4\ny=3\n")

		rename := adminapi.Change{Name: "b.properties", RenameTo: new("c.properties")}
		_, err = r.trySave(rename)
		equal(t, "renaming in the draft", err, nil)
		drafted = call(r, adminapi.ListOverrides, adminapi.OverridesQuery{ScopePath: at(shop), Draft: true}).Overrides
		equal(t, "listed once", []any{len(drafted[0].Entries), drafted[0].Entries[0].Name}, []any{1, "c.properties"})
		left := call(r, adminapi.DiscardDraft, adminapi.DiscardQuery{ScopePath: at(shop), Name: "c.properties"})
		equal(t, "left of the rename", len(left.Changes), 0)

		_, err = r.trySave(rename)
		equal(t, "renaming again", err, nil)
		call(r, adminapi.Publish, to(shop, adminapi.PublishRequest{Draft: call(r, adminapi.GetDraft, at(shop)).Stamp}))
		equal(t, "renamed", *call(r, adminapi.GetEntry, entryFor("zone=east", "c.properties")).Text, "x=2\ny=1\n")
	})
}

func TestAnOverridesSecretsAreKeptLikeAnyOther(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		r := start(t, unwatched(settings))
		r.publish(shop, file("db.properties", "password=${rollcall:pw}\npool=1\n"), secret(item("pw", "common-secret")),
			onlyFor("zone=east", item("pw", "eastern-secret")), onlyFor("id:web1", setKey("db.properties", "pool", "2")))
		viewer := r.newUser("vic", "editor shop/*/*")
		diff := call(viewer, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(shop)})
		contains(t, asJSON(diff), "db.properties@{id:web1}")
		shown := asJSON(diff) + asJSON(viewer.overrides(shop)) + r.backup()
		shown += asJSON(call(viewer, adminapi.GetEntry, entryFor("zone=east,id:web1", "db.properties")))
		lacks(t, shown, append(inAnyForm("eastern-secret"), inAnyForm("common-secret")...)...)
		contains(t, *call(r, adminapi.RevealEntry, entryFor("zone=east,id:web1", "db.properties")).Text, "eastern-secret", "pool=2")
		contains(t, asJSON(call(r, adminapi.ListAudit, adminapi.AuditQuery{})), "db.properties@{zone=east}@{id:web1}")

		// A dry run answers a right guess as it does a wrong one.
		r.report(shop, wire.Report{Instance: "w", Labels: map[string]string{"zone": "west"}, State: wire.Pending})
		guess := func(value string) string {
			request := changes(onlyFor("zone=west", item("pw", value)))
			request.DryRun = true
			return asJSON(call(viewer, adminapi.Publish, to(shop, request)))
		}
		equal(t, "a right guess", guess("common-secret"), guess("another-value"))
	})
}

func TestAPurgeReachesWhatOverridesMadeOfAnEntry(t *testing.T) {
	r := start(t, unwatched(embedded(t)))
	r.publish(shop, file("a.properties", "note=leaked-by-all\npool=1\n"), item("host", "a"), file("url.txt", "${rollcall:host}"),
		onlyFor("zone=east", setKey("a.properties", "pool", "leaked-by-east")), onlyFor("id:web1", setKey("a.properties", "x", "1")),
		onlyFor("zone=east", item("host", "leaked-by-item")))
	r.publish(shop, setKey("a.properties", "note", "clean"), onlyFor("zone=east", setKey("a.properties", "pool", "2")),
		onlyFor("zone=east", deletion("host")))
	for _, name := range []string{"a.properties", "a.properties@{zone=east}", "host@{zone=east}"} {
		r.purge(shop, name)
	}
	stored := r.backup()
	for _, text := range []string{"leaked-by-all", "leaked-by-east", "leaked-by-item"} {
		lacks(t, stored, inAnyForm(text)...)
	}
	equal(t, "what stays", *call(r, adminapi.GetEntry, entryFor("zone=east", "a.properties")).Text, "note=clean\npool=2\n")
}

func TestATemporaryOverrideEnds(t *testing.T) {
	r := start(t, unwatched(embedded(t)))
	r.publish(shop, file("a.properties", "level=info\n"))
	call(r, adminapi.Publish, to(shop, forAWhile(1, onlyFor("id:web1", setKey("a.properties", "level", "debug")))))
	testenv.Eventually(t, "it has ended", func() bool { return len(r.overrides(shop)) == 0 })
	equal(t, "afterwards", contents(r.offer(shop, "web1")), map[string]string{"a.properties": "level=info\n"})
}

// endsOf says which keys of the scope's only override are temporary.
func (r *replica) endsOf(scope string) map[string]bool {
	ends := map[string]bool{}
	for _, key := range r.overrides(scope)[0].Entries[0].Keys {
		ends[key.Key] = key.EndsAt != nil
	}
	return ends
}

func TestOnlyTheTemporaryKeysOfAnOverrideHaveAnEnd(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		const parent = "common/1/all"
		r.publish(parent, file("a.properties", "a=1\nb=1\n"), onlyFor("id:x", setKey("a.properties", "a", "2")))
		r.publish(shop, item("own", "1"))
		r.extend(shop, parent)
		call(r, adminapi.Publish, to(parent, forAWhile(3600, onlyFor("id:x", setKey("a.properties", "b", "2")))))
		equal(t, "in the parent", r.endsOf(parent), map[string]bool{"a": false, "b": true})
		equal(t, "in the child", r.endsOf(shop), map[string]bool{"a": false, "b": true})

		r.publish(parent, onlyFor("id:x", deletion("a.properties")))
		r.publish(parent, onlyFor("id:x", setKey("a.properties", "b", "2")))
		equal(t, "once it is dropped, and set for good", r.endsOf(parent), map[string]bool{"b": false})
	})
}

func TestATemporaryChangeOverAnotherEndsWithBoth(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, file("a.properties", "level=info\n"))
		for i, level := range []string{"debug", "trace", "all"} {
			request := forAWhile(int64(2+i), onlyFor("id:web1", setKey("a.properties", "level", level)))
			lacks(t, asJSON(call(r, adminapi.Publish, to(shop, request)).Warnings), "will fail")
		}
		testenv.Eventually(t, "all have ended", func() bool { return len(r.overrides(shop)) == 0 })
		equal(t, "afterwards", contents(r.offer(shop, "web1")), map[string]string{"a.properties": "level=info\n"})
	})
}
