package web_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
)

const shop = "shop/1.0/prod"

func TestPublishLaysChangesOverTheStableRelease(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		first := r.publish(shop, file("a.properties", "z=1\r\na=2\r\n"), file("conf/空.txt", ""), item("rate", "5"))
		equal(t, "first", first.Scopes[0].Created && first.Scopes[0].Revision == 1, true)
		r.publish(shop, setKey("a.properties", "z", "9"), deletion("rate"))
		equal(t, "delivered", r.delivered(shop), map[string]string{"a.properties": "z=9\r\na=2\r\n", "conf/空.txt": ""})
		equal(t, "changed", r.history(shop)[0].Changed, []string{"file:a.properties", "item:rate"})

		diff := call(r, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(shop), From: 1, To: 2})
		equal(t, "keys", diff.Entries[0].Keys, []adminapi.KeyDiff{{Key: "z", Old: new("1"), New: new("9")}})
		equal(t, "item", diff.Entries[1].Change, "deleted")

		rehearsal := changes(item("rate", "6"))
		rehearsal.DryRun = true
		contains(t, call(r, adminapi.Publish, to(shop, rehearsal)).Scopes[0].Diff[0].Unified, "+6")
		call(r, adminapi.Publish, to("new/prod", rehearsal))
		equal(t, "after a dry run", r.scope(shop).Revision, 2)
		refused(r, adminapi.GetScope, at("new/prod"), adminapi.NotFound)
	})
}

func TestARollbackIsANewReleaseThatLaterChangesBuildOn(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, item("a", "1"), item("b", "2"))
		r.publish(shop, deletion("b"))
		equal(t, "revision", call(r, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 1})).Scopes[0].Revision, 3)
		r.publish(shop, item("c", "3"))
		equal(t, "delivered", r.delivered(shop), map[string]string{"a": "1", "b": "2", "c": "3"})
		equal(t, "rollback of", r.history(shop)[1].RollbackOf, 1)
	})
}

func TestAStaleBaseIsRefusedWithADiff(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, file("a.properties", "x=1\ny=1\n"))
		r.publish(shop, setKey("a.properties", "x", "2"))
		stale := changes(file("a.properties", "x=7\ny=1\n"))
		stale.Base = new(int64(1))
		contains(t, refused(r, adminapi.Publish, to(shop, stale), adminapi.Conflict, "since r1").Conflicts[0].Unified, "+x=2")
	})
}

func TestADraftSurvivesAConflictAndPublishesOnlyAsReviewed(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		save := func(request adminapi.DraftRequest, list ...adminapi.Change) adminapi.Draft {
			request.Changes = list
			return call(r, adminapi.SaveDraft, to(shop, request))
		}
		publishing := func(draft adminapi.Draft) adminapi.ScopeBody[adminapi.PublishRequest] {
			return to(shop, adminapi.PublishRequest{Draft: draft.Stamp})
		}
		r.publish(shop, file("a.json", `{"x":1}`), item("old", "1"))
		broken := save(adminapi.DraftRequest{}, file("a.json", `{"x":`), deletion("old"))
		refused(r, adminapi.Publish, publishing(broken), adminapi.Invalid, "a.json:1")
		refused(r, adminapi.SaveDraft, to(shop, adminapi.DraftRequest{Changes: []adminapi.Change{file("a.json", "{}")}, Stamp: new("")}), adminapi.DraftChanged)
		mended := save(adminapi.DraftRequest{Stamp: &broken.Changes[0].Stamp}, file("a.json", `{"y":7}`))
		refused(r, adminapi.Publish, publishing(broken), adminapi.DraftChanged)

		r.publish(shop, setKey("a.json", "x", "2"))
		refused(r, adminapi.Publish, publishing(mended), adminapi.Conflict, "a.json")
		equal(t, "conflict", call(r, adminapi.GetDraft, at(shop)).Changes[0].Conflict, true)
		kept := call(r, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(shop), View: adminapi.View{Draft: true, Own: true}, Name: "a.json"})
		equal(t, "text", *kept.Text, `{"y":7}`)

		call(r, adminapi.Publish, publishing(save(adminapi.DraftRequest{Base: new(int64(2))}, file("a.json", `{"x":2,"y":7}`))))
		equal(t, "delivered", r.delivered(shop), map[string]string{"a.json": `{"x":2,"y":7}`})
		equal(t, "left", call(r, adminapi.GetDraft, at(shop)).Stamp, "")

		save(adminapi.DraftRequest{}, item("new", "1"), item("newer", "2"))
		equal(t, "after undoing one", len(save(adminapi.DraftRequest{}, deletion("new")).Changes), 1)
		equal(t, "after discarding", len(call(r, adminapi.DiscardDraft, adminapi.DiscardQuery{ScopePath: at(shop), Name: "newer"}).Changes), 0)
	})
}

func TestConcurrentPublishesWithABaseLoseNoUpdate(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		replicas := []*replica{start(t, settings), start(t, settings)}
		replicas[0].publish(shop, item("n", "0"))
		var writers sync.WaitGroup
		for i := range 4 {
			writers.Go(func() {
				r := replicas[i%2]
				// Each writes a value of its own, since two equal writes are one.
				for done := 0; done < 5 && !t.Failed(); {
					entry, err := try(r, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(shop), Name: "n"})
					if err == nil {
						request := changes(item("n", *entry.Text+strconv.Itoa(i)))
						request.Base = &entry.Revision
						_, err = try(r, adminapi.Publish, to(shop, request))
					}
					if err == nil {
						done++
					} else if !strings.Contains(err.Error(), "changed in") {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		equal(t, "writes kept", len(replicas[0].delivered(shop)["n"]), 21)
		equal(t, "revision", replicas[1].scope(shop).Revision, 21)
	})
}

func TestBadInputGetsOneClearMessageAndChangesNothing(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish("pay/1_0/qa", item("a", "y"))
		refused(r, adminapi.CreateScope, with(adminapi.ScopeRequest{Name: "pay/1_0/qa"}), adminapi.Exists, "already exists")
		refused(r, adminapi.CreateScope, with(adminapi.ScopeRequest{Name: "pay/-x/qa"}), adminapi.Invalid, "start with a letter or digit")
		refused(r, adminapi.GetScope, at("pay/1_0/ga"), adminapi.NotFound, "did you mean pay/1_0/qa")
		refused(r, adminapi.Publish, to("pay/1_0/qa", changes(item("good", "1"), item("a\x00b", ""))), adminapi.Invalid, "control character")
		refused(r, adminapi.Publish, to("fresh/qa", changes(file("b.json", "{"))), adminapi.Invalid)
		for body, want := range map[string]string{
			`{"changes":[{"name":"k","text":"` + "\xff" + `"}]}`: "not UTF-8",
			`{"changes":[{"name":"k","content":"hunter2!"}]}`:    "base64",
			`{"unheard":"hunter2"}`:                              "unheard",
			`{`:                                                  "body",
		} {
			answer := r.send(http.MethodPost, "/api/v1/scopes/pay/1_0/qa/releases", body)
			contains(t, answer.header.Get("Content-Type")+answer.body, "problem+json", want)
			lacks(t, answer.body, "hunter2")
		}
		equal(t, "NUL in a URL", r.send(http.MethodGet, "/api/v1/scopes?app=%00", "").status, http.StatusUnprocessableEntity)
		equal(t, "unknown route", r.send(http.MethodGet, "/api/v1/nothing", "").status, http.StatusNotFound)
		equal(t, "scopes", len(call(r, adminapi.ListScopes, adminapi.ScopeQuery{}).Scopes), 1)
		equal(t, "revision", r.scope("pay/1_0/qa").Revision, 1)
	})
}

func TestContentUpToTheLimitArrivesIntactAndOneByteMoreIsRefused(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		for _, size := range []int{1<<20 + 1, wire.MaxFileSize} {
			content := strings.Repeat("\x00\xfe", size)[:size]
			r.publish(shop, file("big.bin", content))
			if r.send(http.MethodGet, clientPath(shop, "/files/big.bin"), "").body != content {
				t.Fatalf("%d bytes came back changed", size)
			}
		}
		problem := refused(r, adminapi.Publish, to(shop, changes(file("big.bin", strings.Repeat("x", wire.MaxFileSize+1)))), adminapi.TooLarge, "10 MiB")
		equal(t, "status", problem.Status, http.StatusRequestEntityTooLarge)
		contains(t, r.send(http.MethodPost, "/api/v1/session", strings.Repeat(" ", 17<<10)).body, "too_large", "16 KiB")
		equal(t, "revision", r.scope(shop).Revision, 2)
	})
}

func TestAnArchivedScopeKeepsItsHistory(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish("base/prod", item("a", "1"))
		r.extend(shop, "base/prod")
		equal(t, "delivered", r.delivered(shop)["a"], "1")
		refused(r, adminapi.ArchiveScope, at("base/prod"), adminapi.Conflict, shop)
		call(r, adminapi.ArchiveScope, at(shop))
		equal(t, "pull", r.send(http.MethodGet, clientPath(shop, wire.PullRoute), "").status, http.StatusGone)
		refused(r, adminapi.Publish, to(shop, changes(item("a", "2"))), adminapi.Archived)
		equal(t, "history", len(r.history(shop)), 1)
		equal(t, "listed", len(call(r, adminapi.ListScopes, adminapi.ScopeQuery{}).Scopes), 1)

		call(r, adminapi.ArchiveScope, at("base/prod"))
		refused(r, adminapi.UnarchiveScope, at(shop), adminapi.Conflict, "unarchive that first")
		call(r, adminapi.UnarchiveScope, at("base/prod"))
		call(r, adminapi.UnarchiveScope, at(shop))
		equal(t, "revision", r.publish(shop, item("a", "2")).Scopes[0].Revision, 2)
	})
}

func TestFormatAndCharsetAreRemembered(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		declared := file("city.conf", "city=\xb1\xb1\xbe\xa9\r\nn=1\r\n")
		declared.Format, declared.Charset = "properties", "GBK"
		r.publish(shop, declared)
		r.publish(shop, setKey("city.conf", "n", "京"))
		equal(t, "bytes", r.delivered(shop)["city.conf"], "city=\xb1\xb1\xbe\xa9\r\nn=\xbe\xa9\r\n")
		equal(t, "key", call(r, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(shop), Name: "city.conf"}).Keys[0].Value, "北京")
		contains(t, asJSON(r.publish(shop, file("A.YML", "country: NO\n")).Warnings), `"line":1`, "NO")
	})
}

func TestASchemaGuardsAllOfAnAppsScopes(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish("shop/dev", file("a.properties", "# pool\npool.max=0\n"))
		attach := func(text string) adminapi.SchemaBody {
			return adminapi.SchemaBody{AppPath: adminapi.AppPath{App: "shop"}, Body: adminapi.SchemaRequest{File: "a.properties", Text: text}}
		}
		refused(r, adminapi.SetSchema, attach(`{"$ref":"file:///nowhere.json"}`), adminapi.Invalid)
		broken := call(r, adminapi.SetSchema, attach(`{"properties":{"pool.max":{"type":"integer","minimum":1}}}`)).Violations
		equal(t, "violation", fmt.Sprint(broken[0].Scope, " ", broken[0].Key, " ", broken[0].Line), "shop/default/dev pool.max 2")
		refused(r, adminapi.Publish, to(shop, changes(file("a.properties", "pool.max=many"))), adminapi.Invalid, "a.properties:1", "pool.max")
		r.publish(shop, file("a.properties", "pool.max=5"))
		checked := call(r, adminapi.CheckFile, to(shop, adminapi.CheckRequest{Name: "a.properties", Text: "\npool.max=5", Edits: []adminapi.KeyEdit{{Key: "pool.max", Value: "0"}}}))
		equal(t, "checked", fmt.Sprint(checked.Text, checked.Findings[0].Line), "\npool.max=02")
		call(r, adminapi.DeleteSchema, adminapi.SchemaQuery{AppPath: adminapi.AppPath{App: "shop"}, File: "a.properties"})
		r.publish(shop, file("a.properties", "pool.max=many"))
	})
}
