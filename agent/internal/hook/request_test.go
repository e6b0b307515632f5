package hook

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAPostIsSentAgainAsJSONOnlyAfterA415(t *testing.T) {
	for _, row := range []struct {
		takes, sent string
		fails       bool
	}{
		{takes: "", sent: "();"},
		{takes: "application/json", sent: "();application/json({});"},
		{takes: "text/xml", sent: "();application/json({});", fails: true},
	} {
		sent := ""
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			sent += fmt.Sprintf("%s(%s);", r.Header.Get("Content-Type"), body)
			if r.Header.Get("Content-Type") != row.takes {
				w.WriteHeader(http.StatusUnsupportedMediaType)
			}
		}))
		err := Request(http.MethodPost, server.URL)(t.Context(), Call{})
		server.Close()
		if sent != row.sent || (err != nil) != row.fails {
			t.Errorf("to one that takes %q: sent %s (%v), want %s", row.takes, sent, err, row.sent)
		}
	}
}

func TestSpringsErrorsReadTheSameEachTime(t *testing.T) {
	for answer, want := range map[string]string{
		`{"timestamp":"2026-01-02T03:04:05.678+00:00","status":500}`:                      `{"status":500}`,
		`{"timestamp":1449730257803,"status":500,"requestId":"0a1b2c3d-7","message":"x"}`: `{"status":500,"message":"x"}`,

		`{"timestamp":"late","requestId":"1"}`: `{"timestamp":"late","requestId":"1"}`,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, answer, http.StatusInternalServerError)
		}))
		err := Request(http.MethodPost, server.URL)(t.Context(), Call{})
		server.Close()
		if got := Describe(err, 1000, strings.Clone); !strings.HasSuffix(got, ": "+want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
