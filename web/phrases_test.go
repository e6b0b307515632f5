package web_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// spellFields reads "FIELD CODE" for each field at fault.
func spellFields(refusal adminapi.Problem) (fields []string) {
	for _, fault := range refusal.Fields {
		fields = append(fields, fault.Field+" "+fault.Phrase.Code)
	}
	return fields
}

func TestARefusalNamesItsField(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	publish := func(edit func(*adminapi.PublishRequest)) adminapi.Problem {
		request := changes(item("a", "1"))
		edit(&request)
		return refused(r, adminapi.Publish, to(shop, request), adminapi.Invalid)
	}
	tooLong := publish(func(p *adminapi.PublishRequest) { p.RevertAfterSeconds = 1 << 30 })
	equal(t, "the detail", tooLong.Detail, "body.revertAfterSeconds: expected number <= 3.1536e+07")
	equal(t, "the limit", tooLong.Fields[0].Phrase.Args["most"].Text, "31536000")

	for want, refusal := range map[string]adminapi.Problem{
		"revertAfterSeconds at-most-seconds": tooLong,
		"message too-many-characters, plan.stages required, plan.tolerance negative": publish(
			func(p *adminapi.PublishRequest) {
				p.Message, p.Plan = strings.Repeat("x", 2001), &adminapi.Plan{Stages: []string{}, Tolerance: -1}
			}),
		"stages bad-stage": publish(func(p *adminapi.PublishRequest) { p.Plan = &adminapi.Plan{Stages: []string{"0%"}} }),
		"at time-past":     publish(func(p *adminapi.PublishRequest) { p.At = new(time.Unix(0, 0)) }),
		"name bad-scope":   refused(r, adminapi.CreateScope, with(adminapi.ScopeRequest{Name: "a"}), adminapi.Invalid),
		"subject no-user": refused(r, adminapi.SetGrant,
			with(adminapi.Grant{Subject: "user:nobody", Role: "viewer", Scope: shop}), adminapi.NotFound),
	} {
		equal(t, refusal.Detail, strings.Join(slices.Sorted(slices.Values(spellFields(refusal))), ", "), want)
	}
}

func TestAPhraseShowsNoMoreThanItsText(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	broken := file("a.xml", "<hunter2></b>")
	plain := refused(r, adminapi.Publish, to(shop, changes(broken)), adminapi.Invalid).Findings[0]
	equal(t, "a plain file's code", plain.Phrase.Code, "xml-end-tag-named")
	equal(t, "its argument", plain.Phrase.Args["element"].Text, `"hunter2"`)

	hushed := refused(r, adminapi.Publish, to(shop, changes(secret(broken))), adminapi.Invalid)
	equal(t, "a secret file's code", hushed.Findings[0].Phrase.Code, "xml-end-tag")
	lacks(t, asJSON(hushed), "hunter2")
}

func TestTheNameOfAnArchivedScopeSaysSo(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.publish(shop, item("a", "1"))
	call(r, adminapi.ArchiveScope, at(shop))
	create := func(by *replica, name string, code adminapi.Code) adminapi.Problem {
		return refused(by, adminapi.CreateScope, with(adminapi.ScopeRequest{Name: name}), code)
	}
	same, alike := create(r, shop, adminapi.Exists), create(r, strings.ToUpper(shop), adminapi.Exists)
	equal(t, "the same name", same.Phrase.Code, "scope-exists-archived")
	contains(t, same.Detail, "is archived", "rollcall scopes unarchive "+shop)
	equal(t, "the scope that a like name collides with", alike.Phrase.Args["other"].Text, shop)

	ann := r.newUser("ann", "owner SHOP/*/*")
	lacks(t, asJSON(create(ann, strings.ToUpper(shop), adminapi.Exists)), "archived", shop)
	lacks(t, asJSON(create(ann, shop, adminapi.Forbidden)), "archived")
}

func TestAStoredReasonKeepsItsPhrase(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, item("a", "1"))
		staged := changes(item("a", "2"))
		staged.Plan = &adminapi.Plan{Stages: []string{"zone=a"}}
		call(r, adminapi.Publish, to(shop, staged))
		call(r, adminapi.SteerRollout, to(shop, adminapi.SteerRequest{Action: "abort", Reason: "done"}))

		ended := refused(r, adminapi.SteerRollout, to(shop, adminapi.SteerRequest{Action: "pause"}), adminapi.Conflict)
		reason := ended.Phrase.Args["reason"]
		equal(t, "the reason", reason.Code, "aborted-by")
		equal(t, "what its author wrote", reason.Args["who"].Args["text"], adminapi.Phrase{Text: "done"})
	})
}
