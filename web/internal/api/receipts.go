package api

import (
	"crypto/rand"
	"net/http"
	"regexp"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

var fitWriteID = regexp.MustCompile(adminapi.WriteIDPattern)

func (a *API) registerReceipts() {
	handle(a, adminapi.SettleWrite, func(c call, in adminapi.WritePath) (adminapi.Receipt, error) {
		r, err := a.Store.SettleWrite(c, c.caller.User, in.ID)
		return adminapi.Receipt{
			Done: r.Done(), Action: r.Action, Scope: r.Scope, Revision: r.Revision, Review: r.ReviewID, Stamp: r.Stamp,
		}, err
	})
}

// withReceipt serves a call, and gives it a receipt if it asks for one.
func (a *API) withReceipt(c call, serve func(call) error) error {
	id := c.http.GetHeader(adminapi.WriteIDHeader)
	if id == "" || c.caller == nil || c.http.Request.Method == http.MethodGet {
		return serve(c)
	}
	if !fitWriteID.MatchString(id) {
		return problem.Refuse(problem.Invalid,
			"the header %s has up to 64 letters, digits, hyphens and underscores", adminapi.WriteIDHeader)
	}
	ticket := store.Ticket{UserName: c.caller.User, WriteID: id, Attempt: rand.Text()}
	c.Context = store.WithTicket(c.Context, ticket)
	c.q = a.Store.With(c.Context)
	err := serve(c)
	if err == nil {
		return nil
	}
	// Browsers and proxies repeat a request whose connection drops. The repetition then fails on what the first has
	// done, and its own refusal would blame someone else for that.
	receipt, found, readErr := c.q.Receipt(ticket)
	if readErr != nil || !found || receipt.Attempt == ticket.Attempt {
		return err
	}
	c.http.Header(adminapi.WriteSettledHeader, "true")
	return problem.Refuse(problem.Conflict, "the write %s has been made or given up already", id)
}
