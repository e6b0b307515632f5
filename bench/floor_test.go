package bench

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

// push is a link in the chain of what the floor has sent. Its other fields are set when ready closes.
type push struct {
	ready   chan struct{}
	message []byte
	next    *push
}

// serveFloor is the least that a config server on net/http can do: it commits a POST's body to PostgreSQL, and
// writes it, after its length, to every held GET. It has no authentication, no digests and no reports.
func serveFloor(args []string) error {
	pool, err := pgxpool.New(context.Background(), args[1])
	if err != nil {
		return err
	}
	if _, err := pool.Exec(context.Background(), "CREATE TABLE floor (content BYTEA)"); err != nil {
		return err
	}
	var coming atomic.Pointer[push]
	coming.Store(&push{ready: make(chan struct{})})
	routes := http.NewServeMux()
	routes.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil {
			_, err = pool.Exec(r.Context(), "INSERT INTO floor VALUES ($1)", body)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		next := &push{ready: make(chan struct{})}
		now := coming.Swap(next)
		now.message, now.next = append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...), next
		close(now.ready)
	})
	routes.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		for p := coming.Load(); http.NewResponseController(w).Flush() == nil; p = p.next {
			<-p.ready
			_, _ = w.Write(p.message) // the flush fails too
		}
	})
	listener, err := net.Listen("tcp", args[0])
	if err == nil {
		go func() { log.Fatal(http.Serve(listener, routes)) }()
	}
	return err
}

func watchFloor(address string, hold func([]byte)) error {
	response, err := http.Get(address) //nolint:bodyclose // the goroutine closes it
	if err != nil {
		return err
	}
	go func() {
		defer response.Body.Close()
		var length uint32
		var message []byte
		for binary.Read(response.Body, binary.BigEndian, &length) == nil {
			message = slices.Grow(message[:0], int(length))[:length]
			if _, err := io.ReadFull(response.Body, message); err != nil {
				return
			}
			hold(message)
		}
	}()
	return nil
}

func startFloor(b *testing.B, database string) *system {
	address := freeAddress(b)
	server := startRole(b, "floor", nil, address, database)
	url := "http://" + address
	return &system{b: b, name: "floor", kind: "floor", address: url, server: server, publish: func(content []byte) error {
		response, err := http.Post(url, "text/plain", bytes.NewReader(content))
		if err != nil {
			return err
		}
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			return fmt.Errorf("the floor answered %s", response.Status)
		}
		return nil
	}}
}
