package cli_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func TestAValueBeyondItsLimitNamesTheFlag(t *testing.T) {
	for _, row := range []struct{ flags, fields, most, want string }{
		{"--revert-after 9000h", "revertAfterSeconds", "31536000", "--revert-after must be at most 365 days\n"},
		{"--bake 99999h", "plan.bakeSeconds", "604800", "--bake must be at most 7 days\n"},
		{"--answer-timeout 8d", "plan.timeoutSeconds", "604800", "--answer-timeout must be at most 7 days\n"},
		{"--probation 8d", "probationSeconds plan.probationSeconds", "604800", "--probation must be at most 7 days\n"},
		{"--manual", "plan.bakeSeconds", "90", "plan.bakeSeconds must be at most 1m30s\n"},
		{"--tolerance 99999999", "", "", `--tolerance must be a whole number from 0 to 65535, not "99999999"`},
		{"--manual=maybe", "", "", `--manual must be true or false, not "maybe"`},
	} {
		refusal := adminapi.Refuse(adminapi.Invalid, "expected number")
		for field := range strings.FieldsSeq(row.fields) {
			phrase := adminapi.Phrase{Code: "at-most-seconds", Args: map[string]adminapi.Phrase{"most": {Text: row.most}}}
			refusal.Fields = append(refusal.Fields, adminapi.FieldProblem{Field: field, Phrase: phrase})
		}
		serve(t, func(*http.Request) any { return refusal })
		got := run(t, nil, strings.Fields("set shop/prod app.yaml a 1 --stages 1,100% "+row.flags)...)
		if got.code == 0 || !strings.Contains(got.stderr, row.want) || strings.Count(got.stderr, "must be") != 1 {
			t.Errorf("%s: got %+v, want %q", row.flags, got, row.want)
		}
	}
}
