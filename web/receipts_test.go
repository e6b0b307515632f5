package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

const shopPath = adminapi.BasePath + "/scopes/" + shop

func (r *replica) sendUnder(id, method, path string, body any) response {
	r.t.Helper()
	return r.send(method, path, asJSON(body), "Content-Type", "application/json", adminapi.WriteIDHeader, id)
}

func (r *replica) settle(id string) adminapi.Receipt {
	r.t.Helper()
	return call(r, adminapi.SettleWrite, adminapi.WritePath{ID: id})
}

func TestAReceiptSaysWhatBecameOfAWrite(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		publish := func(id, value string) response {
			return r.sendUnder(id, http.MethodPost, shopPath+"/releases", changes(item("a", value)))
		}
		equal(t, "a publish", publish("first", "1").status, http.StatusOK)
		made := adminapi.Receipt{Done: true, Action: "release.publish", Scope: shop, Revision: 1}
		equal(t, "its receipt", r.settle("first"), made)
		ann := r.newUser("ann", "owner shop/*/*")
		equal(t, "what another learns of it", ann.settle("first"), adminapi.Receipt{})

		equal(t, "a write that has not arrived", r.settle("late"), adminapi.Receipt{})
		for _, id := range []string{"first", "late"} {
			again := publish(id, "2")
			equal(t, id+", sent after it was settled", again.status, http.StatusConflict)
			equal(t, "the mark of that", again.header.Get(adminapi.WriteSettledHeader), "true")
		}
		equal(t, "the stable release", r.scope(shop).Revision, 1)
		equal(t, "a bad id", publish("a b", "2").status, http.StatusUnprocessableEntity)

		request := changes(item("a", "3"))
		request.Review = true
		r.sendUnder("asked", http.MethodPost, shopPath+"/releases", request)
		equal(t, "a change request", r.settle("asked").Review, 1)

		saved := adminapi.DraftRequest{Changes: []adminapi.Change{item("b", "1")}}
		r.sendUnder("saved", http.MethodPut, shopPath+"/draft", saved)
		equal(t, "a save's stamp", r.settle("saved").Stamp, call(r, adminapi.GetDraft, at(shop)).Changes[0].Stamp)

		r.sendUnder("token", http.MethodPost, adminapi.BasePath+"/tokens", adminapi.TokenTerms{Name: "t", Role: "monitor"})
		equal(t, "any recorded write", r.settle("token"), adminapi.Receipt{Done: true, Action: "token.create"})

		wrong := adminapi.PasswordChange{Current: "not the password", New: "long enough for a password"}
		refusal := ann.sendUnder("password", http.MethodPut, adminapi.BasePath+"/session/password", wrong)
		contains(t, refusal.body, "the current password is wrong")
		equal(t, "a refusal that is recorded", ann.settle("password"), adminapi.Receipt{})
	})
}

func TestAReceiptHoldsForAWriteThatRacesWithIt(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		for _, id := range strings.Fields("a b c d e f") {
			var status int
			var writing sync.WaitGroup
			writing.Go(func() {
				status = r.sendUnder(id, http.MethodPost, shopPath+"/releases", changes(item("a", id))).status
			})
			r.publish("pay/1.0/prod", item("a", id)) // which takes about as long
			receipt := r.settle(id)
			writing.Wait()
			equal(t, "whether it was made", receipt.Done, status == http.StatusOK)
		}
	})
}

func TestTheClientSaysWhatBecameOfAWriteWithNoAnswer(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	server, _ := url.Parse(r.url)
	for want, passesOn := range map[string]bool{"has published r1 of " + shop: true, "nothing was changed": false} {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			forward := httputil.NewSingleHostReverseProxy(server)
			if strings.HasSuffix(request.URL.Path, "/settle") {
				forward.ServeHTTP(w, request)
				return
			}
			if passesOn {
				forward.ServeHTTP(httptest.NewRecorder(), request)
			}
			w.WriteHeader(http.StatusGatewayTimeout)
		}))
		t.Cleanup(proxy.Close)
		client := &adminapi.Client{Servers: []string{proxy.URL}, Token: r.token, Receipts: true}
		_, err := adminapi.Publish.Call(t.Context(), client, to(shop, changes(item("a", "1"))))
		contains(t, err.Error(), want, "504")
	}
}
