package cli_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func TestADraftIsSentOnTheTermsOfItsSchedule(t *testing.T) {
	type sent struct {
		Message     string
		Later       bool
		RevertAfter int64
		Staged      bool
	}
	later, past := time.Now().Add(time.Hour), time.Now().Add(-time.Hour)
	schedule := adminapi.DraftSource{
		Schedules: []int64{4}, Message: "sale", At: &later, RevertAfterSeconds: 7200,
		Plan: &adminapi.Plan{Stages: []string{"1", "100%"}},
	}
	late, request := schedule, schedule
	late.At = &past
	request.Schedules, request.Reviews = nil, []int64{9}
	for _, c := range []struct {
		source     adminapi.DraftSource
		line, says string
		want       *sent
	}{
		{schedule, "show a/b", "Taken from schedule 4, with -m sale --stages 1,100% --at ", nil},
		{schedule, "publish a/b", "schedule 4, and keeps its -m sale", &sent{"sale", true, 7200, true}},
		{schedule, "publish a/b --at 2h", "--revert-after 2h", &sent{"sale", true, 7200, true}},
		{schedule, "publish a/b --revert-after 1m -m mine", "--at ", &sent{"mine", true, 60, true}},
		{schedule, "publish a/b --now --for-good --at-once", "its -m sale\n", &sent{"sale", false, 0, false}},
		{schedule, "publish a/b --wait", "add --now", nil},
		{schedule, "publish a/b --now --at 1h", "excludes", nil},
		{schedule, "publish a/b --for-good --revert-after 1h", "excludes", nil},
		{late, "publish a/b", "has passed: give a new --at, or --now", nil},
		{late, "publish a/b --now", "--revert-after 2h", &sent{"sale", false, 7200, true}},
		{request, "publish a/b", "warning: your draft was taken from change request 9", &sent{}},
	} {
		published := make(chan *sent, 1)
		serve(t, func(r *http.Request) any {
			if r.Method == http.MethodGet {
				return adminapi.Draft{Stamp: "stamp", Source: &c.source}
			}
			var body adminapi.PublishRequest
			if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
				t.Error(err)
			}
			published <- &sent{body.Message, body.At != nil, body.RevertAfterSeconds, body.Plan != nil}
			return adminapi.Outcome{}
		})
		got := run(t, nil, strings.Fields("draft "+c.line)...)
		close(published)
		if diff := cmp.Diff(c.want, <-published); diff != "" || !strings.Contains(got.stdout+got.stderr, c.says) {
			t.Errorf("%s: %+v, want %q\n%s", c.line, got, c.says, diff)
		}
	}
}
