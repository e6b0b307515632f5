package cli_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// familyOutcome has scopes that share all of a diff, a part of it, none of it, and only the name of a secret.
func familyOutcome() adminapi.Outcome {
	file := func(name, unified, sameAs string) adminapi.EntryDiff {
		ref := wire.Ref{Kind: wire.File, Name: name}
		return adminapi.EntryDiff{Ref: ref, Change: "changed", Unified: unified, SameAs: sameAs, More: "more"}
	}
	scope := func(name string, instances int, diff ...adminapi.EntryDiff) adminapi.ScopeOutcome {
		return adminapi.ScopeOutcome{Scope: name, Changed: true, Instances: instances, Diff: diff}
	}
	sameA, sameB := file("a", "", "base/1/prod"), file("b", "", "base/1/prod")
	secret := adminapi.EntryDiff{Ref: wire.Ref{Kind: wire.Item, Name: "key"}, Change: "changed", Secret: true}
	return adminapi.Outcome{Scopes: []adminapi.ScopeOutcome{
		scope("base/1/prod", 0, file("a", "+a\n", ""), file("b", "+b\n", "")),
		scope("all/1/prod", 3, sameA, sameB),
		scope("part/1/prod", 1, sameA),
		scope("own/1/prod", 0, sameA, file("b", "+own\n", "")),
		scope("twin/1/prod", 0, sameA, file("b", "", "own/1/prod")),
		scope("key/1/prod", 0, secret),
		scope("key/2/prod", 0, secret),
	}}
}

func TestADryRunPrintsAnEqualDiffOnce(t *testing.T) {
	serve(t, func(*http.Request) any { return familyOutcome() })
	const want = `base/1/prod: would change, for 0 live instances
changed file:a
+a
changed file:b
+b
all/1/prod: would change, for 3 live instances: the same diff as base/1/prod
part/1/prod: would change, for 1 live instance
changed file:a: the same diff as in base/1/prod
own/1/prod: would change, for 0 live instances
changed file:a: the same diff as in base/1/prod
changed file:b
+own
twin/1/prod: would change, for 0 live instances: the same diff as own/1/prod
key/1/prod: would change, for 0 live instances
changed item:key (secret)
key/2/prod: would change, for 0 live instances: the same diff as key/1/prod, as far as it is shown
`
	args := strings.Fields("set base/1/prod a k v --dry-run")
	if diff := cmp.Diff(want, run(t, nil, args...).stdout); diff != "" {
		t.Error(diff)
	}

	var printed adminapi.Outcome
	if err := json.Unmarshal([]byte(run(t, nil, append(args, "--json")...).stdout), &printed); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(familyOutcome(), printed); diff != "" {
		t.Errorf("--json is not the server's answer: %s", diff)
	}
}

func TestReviewShowPrintsAnEqualDiffOnce(t *testing.T) {
	outcome := familyOutcome()
	outcome.Scopes = outcome.Scopes[:3]
	serve(t, func(*http.Request) any {
		return adminapi.ReviewDetail{Review: adminapi.Review{ID: 7, Author: "ada", State: "open"}, Outcome: outcome}
	})
	const want = `change request 7 by ada: open
base/1/prod:
changed file:a
+a
changed file:b
+b
all/1/prod: the same diff as base/1/prod
part/1/prod:
changed file:a: the same diff as in base/1/prod
`
	if diff := cmp.Diff(want, run(t, nil, "review", "show", "7").stdout); diff != "" {
		t.Error(diff)
	}
}

func TestADryRunTellsTheTimeOfAScheduleButNoID(t *testing.T) {
	at := time.Date(2040, 1, 2, 3, 4, 5, 0, time.Local)
	outcome := familyOutcome()
	outcome.Schedule = &adminapi.Schedule{Scope: "base/1/prod", Kind: "revert", At: at}
	serve(t, func(*http.Request) any { return outcome })
	got := run(t, nil, strings.Fields("set base/1/prod a k v --revert-after 1h --dry-run")...)
	toldTime := strings.Contains(got.stdout, "base/1/prod: would revert at 2040-01-02 03:04:05")
	if !toldTime || strings.Contains(got.stdout+got.stderr, "schedule 0") {
		t.Errorf("%+v", got)
	}
}
