package clienttest

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// RefuseUpgrades makes this replica serve plain HTTP alone, so that a [Hook] sees every report.
func (s *Server) RefuseUpgrades() *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plain = true
	return s
}

// endSockets closes those that are open. net/http knows nothing of them.
func (s *Server) endSockets() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.dropped)
	s.dropped = make(chan struct{})
}

func (s *Server) socket(
	w http.ResponseWriter, r *http.Request, state *scopeState, cursor wire.Cursor, stopped <-chan struct{},
) {
	s.mu.Lock()
	plain, dropped := s.plain, s.dropped
	s.mu.Unlock()
	if plain {
		http.Error(w, "no upgrades", http.StatusNotImplemented)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	ctx, end := context.WithCancel(context.Background())
	send := func(message wire.Message) { _ = conn.Write(ctx, websocket.MessageBinary, wire.Encode(&message)) }
	var work sync.WaitGroup
	work.Go(func() {
		defer end()
		for {
			var report wire.Report
			if _, data, err := conn.Read(ctx); err != nil || wire.Decode(data, &report) != nil {
				return
			}
			if info, err := s.take(state, report); err != nil {
				refusal := wire.Problem{Status: http.StatusBadRequest, Code: "invalid", Detail: err.Error()}
				send(wire.Message{Refusal: &refusal})
			} else {
				send(wire.Message{Info: &info})
			}
		}
	})
	work.Go(func() {
		for ctx.Err() == nil {
			update, changed := s.update(state, cursor)
			if send(wire.Message{Update: update}); update != nil {
				cursor = after(cursor, update)
			}
			select {
			case <-changed:
			case <-time.After(time.Duration(s.currentInfo().HeartbeatMillis) * time.Millisecond / 2):
			case <-ctx.Done():
			}
		}
	})
	select {
	case <-ctx.Done():
	case <-dropped:
	case <-stopped:
	}
	end()
	_ = conn.CloseNow()
	work.Wait()
}

func after(cursor wire.Cursor, update *wire.Update) wire.Cursor {
	return wire.Cursor{Epoch: update.Epoch, Generation: update.Generation, Release: update.Release, Packed: cursor.Packed}
}
