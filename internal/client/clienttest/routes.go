package clienttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/pack"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (s *Server) handler(stopped <-chan struct{}) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+wire.InfoPath, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, s.currentInfo()) })
	scopePath := wire.ScopePath(wire.Scope{App: "{app}", Version: "{version}", Env: "{env}"})
	mux.Handle("GET "+scopePath+wire.PullRoute, s.inScope(s.pull))
	mux.Handle("POST "+scopePath+wire.ReportRoute, s.inScope(s.report))
	mux.Handle("GET "+scopePath+wire.StreamRoute, s.inScope(func(w http.ResponseWriter, r *http.Request, state *scopeState, cursor wire.Cursor) {
		s.stream(w, r, state, cursor, stopped)
	}))
	mux.Handle("GET "+scopePath+wire.SocketRoute, s.inScope(func(w http.ResponseWriter, r *http.Request, state *scopeState, cursor wire.Cursor) {
		s.socket(w, r, state, cursor, stopped)
	}))
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+s.Token {
			Refuse(w, http.StatusUnauthorized, "unauthorized", "the token is not known")
			return
		}
		mux.ServeHTTP(w, r)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		hook := s.hook
		s.mu.Unlock()
		if hook == nil {
			guarded(w, r)
		} else {
			hook(w, r, guarded)
		}
	})
}

// Refuse answers with a problem, as the real server does.
func Refuse(w http.ResponseWriter, status int, code, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(wire.Problem{Status: status, Code: code, Detail: detail})
}

func writeJSON(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}

func (s *store) currentInfo() wire.Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.info
}

func (s *store) inScope(handle func(http.ResponseWriter, *http.Request, *scopeState, wire.Cursor)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scope := wire.Scope{App: r.PathValue("app"), Version: r.PathValue("version"), Env: r.PathValue("env")}
		s.mu.Lock()
		state := s.scopes[scope]
		s.mu.Unlock()
		cursor, err := wire.ParseCursor(r.URL.Query())
		switch {
		case state == nil:
			Refuse(w, http.StatusNotFound, "not_found", "there is no scope "+scope.String())
		case err != nil:
			Refuse(w, http.StatusBadRequest, "invalid", err.Error())
		default:
			handle(w, r, state, cursor)
		}
	}
}

func (s *store) pull(w http.ResponseWriter, _ *http.Request, state *scopeState, cursor wire.Cursor) {
	if update, _ := s.update(state, cursor); update != nil {
		writeJSON(w, update)
	} else {
		w.WriteHeader(http.StatusNotModified)
	}
}

func (s *store) stream(w http.ResponseWriter, r *http.Request, state *scopeState, cursor wire.Cursor, stopped <-chan struct{}) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, ":\n\n")
	for {
		update, changed := s.update(state, cursor)
		if update != nil {
			data, _ := json.Marshal(update)
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", wire.UpdateEvent, data)
			cursor = after(cursor, update)
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-time.After(time.Duration(s.currentInfo().HeartbeatMillis) * time.Millisecond / 2):
			fmt.Fprint(w, ":\n\n")
		case <-r.Context().Done():
			return
		case <-stopped:
			return
		}
	}
}

func (s *store) report(w http.ResponseWriter, r *http.Request, state *scopeState, _ wire.Cursor) {
	var report wire.Report
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, wire.MaxReportSize)).Decode(&report); err != nil {
		Refuse(w, http.StatusBadRequest, "invalid", err.Error())
		return
	}
	answer, err := s.take(state, report)
	if err != nil {
		Refuse(w, http.StatusBadRequest, "invalid", err.Error())
		return
	}
	writeJSON(w, answer)
}

func (s *store) take(state *scopeState, report wire.Report) (wire.Info, error) {
	if report.Signals != nil {
		if err := report.Signals.Check(); err != nil {
			return wire.Info{}, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A client that stops gives up on a report under way, which may then arrive after its goodbye.
	overtaken := slices.ContainsFunc(state.reports, func(kept wire.Report) bool {
		return kept.Instance == report.Instance && kept.Run == report.Run && kept.Sequence > report.Sequence
	})
	if !overtaken {
		state.reports = append(state.reports, report)
	}
	answer := s.info
	answer.OnProbation = state.onProbation
	if !state.onProbation && state.stable != nil && state.stable.id == report.Release {
		answer.Settled = report.Release
	}
	return answer, nil
}

// update returns what the cursor lacks, or nil, and a channel that closes at the next change.
func (s *store) update(state *scopeState, cursor wire.Cursor) (*wire.Update, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	target := state.target()
	if cursor.Epoch == s.epoch && cursor.Generation == state.generation && cursor.Release == target.id {
		return nil, state.changed
	}
	update := &wire.Update{
		Epoch: s.epoch, Generation: state.generation, Rewound: cursor.Epoch == s.epoch && cursor.Generation > state.generation,
		Release: target.id, Revision: target.revision, Canary: state.canary != nil,
		Entries: slices.Clone(target.entries), Digest: wire.ReleaseDigest(target.entries),
	}
	if base := s.releases[cursor.Release]; base != nil {
		update.Base = base.id
		for _, old := range base.entries {
			if i := slices.IndexFunc(update.Entries, func(entry wire.Entry) bool { return entry.Ref == old.Ref }); i < 0 {
				update.Deleted = append(update.Deleted, old.Ref)
			} else if reflect.DeepEqual(update.Entries[i], old) {
				update.Entries = slices.Delete(update.Entries, i, i+1)
			} else if cursor.Packed {
				update.Entries[i] = pack.Patch(old, update.Entries[i])
			}
		}
	}
	return update, state.changed
}
