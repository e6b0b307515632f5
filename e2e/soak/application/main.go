// Application runs the soak's SDK clients, tells a witness what each of them holds, and serves its own metrics.
// It is not a part of the test's program, whose memory never returns to its level under the race detector.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/pprof"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk"
)

var (
	witness = flag.String("witness", "", "post each hold to this `URL`")
	file    = flag.String("file", "", "bind this file, whose first word says what a release does to a client")
	watched = flag.String("watched", "", "clients of this scope check their health, and count requests")
)

// Each argument is a client: NAME,SCOPE,WATCH.
func main() {
	flag.Parse()
	for _, argument := range flag.Args() {
		name, rest, _ := strings.Cut(argument, ",")
		scope, watch, _ := strings.Cut(rest, ",")
		if err := start(sdk.Options{Instance: name, Scope: scope, Watch: watch, CacheDir: name}); err != nil {
			log.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("serving http://%s\n", listener.Addr())
	http.Handle("/metrics", promhttp.Handler())
	http.Handle("/goroutines", pprof.Handler("goroutine"))
	log.Fatal(http.Serve(listener, nil))
}

func start(options sdk.Options) error {
	var client *sdk.Client
	runs := func(label string) bool {
		content, _ := client.Snapshot().File(*file)
		return bytes.HasPrefix(content, []byte(label))
	}
	if options.Scope == *watched {
		options.Health = func(context.Context) error {
			if runs(history.Ill) {
				return errors.New("the release makes it ill")
			}
			return nil
		}
	}
	client, err := sdk.New(options)
	if err != nil {
		return err
	}
	sdk.BindFunc(client, *file, func(content []byte) (_ struct{}, err error) {
		if bytes.HasPrefix(content, []byte(history.Poison)) {
			err = errors.New("the release is poison")
		}
		return struct{}{}, err
	})
	client.OnChange(func(change sdk.Change) { tell(options, change.New) })
	if err := client.Start(context.Background()); err != nil {
		return err
	}
	tell(options, client.Snapshot()) // nothing is published meanwhile
	if options.Scope == *watched {
		go serve(client, func() bool { return runs(history.Failing) })
	}
	return nil
}

// serve counts 40 requests a second, of which half fail on a failing release.
func serve(client *sdk.Client, failing func() bool) {
	for range time.Tick(250 * time.Millisecond) {
		var failure error
		if failing() {
			failure = errors.New("the release fails requests")
		}
		for range 5 {
			client.Record(time.Millisecond, nil)
			client.Record(time.Millisecond, failure)
		}
	}
}

func tell(client sdk.Options, snapshot *sdk.Snapshot) {
	hold := history.Hold{Client: client.Instance, Scope: client.Scope, Revision: snapshot.Revision(), Files: history.Files{}}
	for _, name := range snapshot.Files() {
		content, _ := snapshot.File(name)
		hold.Files[name] = wire.Digest(content)
	}
	body, _ := json.Marshal(hold) // plain data always encodes
	response, err := http.Post(*witness, "application/json", bytes.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	response.Body.Close()
}
