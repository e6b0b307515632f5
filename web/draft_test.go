package web_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web"
)

func (r *replica) trySave(changes ...adminapi.Change) (adminapi.Draft, error) {
	return try(r, adminapi.SaveDraft, to(shop, adminapi.DraftRequest{Changes: changes}))
}

func TestSavesOfADraftThatRaceLoseNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		const saves = 12
		replicas := []*replica{start(t, settings), start(t, settings)}
		replicas[0].publish(shop, file("a.properties", "# keys\n"))
		var editors sync.WaitGroup
		for i := range saves {
			editors.Go(func() {
				if _, err := replicas[i%2].trySave(setKey("a.properties", fmt.Sprint("k", i), "1")); err != nil {
					t.Error(err)
				}
			})
		}
		editors.Wait()
		query := adminapi.EntryQuery{ScopePath: at(shop), View: adminapi.View{Draft: true}, Name: "a.properties"}
		equal(t, "the keys", len(call(replicas[0], adminapi.GetEntry, query).Keys), saves)
	})
}

func TestASaveThatRacesAPublishIsNeitherLostNorLeftInPlainText(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		a, b := start(t, settings), start(t, settings)
		race := func(save adminapi.Change, publish adminapi.PublishRequest) error {
			var saving sync.WaitGroup
			defer saving.Wait()
			saving.Go(func() {
				if _, err := b.trySave(save); err != nil {
					t.Error(err)
				}
			})
			_, err := try(a, adminapi.Publish, to(shop, publish))
			return err
		}
		drafted := func(name string) adminapi.EntryDetail {
			return call(a, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(shop), View: adminapi.View{Draft: true}, Name: name})
		}
		for round := range 8 {
			name, typed := fmt.Sprint("password", round), fmt.Sprint("typed", round)
			a.publish(shop, item(name, "plain"))
			equal(t, "marking it", race(item(name, "drafted"), changes(secret(item(name, "hidden")))), nil)
			equal(t, "whether the draft's is secret", drafted(name).Secret, true)
			call(a, adminapi.DiscardDraft, adminapi.DiscardQuery{ScopePath: at(shop)})

			reviewed, err := a.trySave(item(typed, "first"))
			equal(t, "saving", err, nil)
			if err := race(item(typed, "second"), adminapi.PublishRequest{Draft: reviewed.Stamp}); err != nil {
				contains(t, err.Error(), "your draft has changed")
			}
			equal(t, "what was typed last", *drafted(typed).Text, "second")
			lacks(t, a.delivered(shop)[typed], "second")
		}
	})
}
