package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/rollcall-config/rollcall/sdk"
)

type Pool struct {
	MaxConns int           `config:"pool.max"`
	Timeout  time.Duration `config:"pool.timeout,required"`
}

func (p *Pool) SetDefaults() { p.MaxConns = 10 }

func (p *Pool) Validate() error {
	if p.MaxConns < 1 {
		return errors.New("pool.max must be at least 1")
	}
	return nil
}

func Example() {
	// With a server: sdk.Options{Scope: "shop/1.0/prod"}, and ROLLCALL_SERVER and ROLLCALL_TOKEN in the environment.
	client, err := sdk.New(sdk.Options{LocalDir: "testdata/shop"})
	if err != nil {
		log.Fatal(err)
	}
	pool := sdk.Bind[Pool](client, "limits.properties")
	rate := sdk.BindItem[int](client, "rate")
	if err := client.Start(context.Background()); err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	fmt.Println(pool.Get().MaxConns, pool.Get().Timeout, rate.Get())
	// Output: 25 2s 100
}

func ExampleBindFunc() {
	client, err := sdk.New(sdk.Options{LocalDir: "testdata/shop"})
	if err != nil {
		log.Fatal(err)
	}
	// A release whose pattern does not compile is rejected.
	blocked := sdk.BindFunc(client, "blocked.txt", func(content []byte) (*regexp.Regexp, error) {
		return regexp.Compile(strings.TrimSpace(string(content)))
	})
	if err := client.Start(context.Background()); err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	fmt.Println(blocked.Get().MatchString("/admin/users"))
	// Output: true
}

func ExampleBinding_Updates() {
	pool := sdk.Fixed(Pool{MaxConns: 25})
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for p := range pool.Updates(ctx) {
		fmt.Println("resize the pool to", p.MaxConns)
		cancel() // a service would go on until it stops
	}
	// Output: resize the pool to 25
}

func ExampleClient_OnChange() {
	dir, err := os.MkdirTemp("", "config")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	client, err := sdk.New(sdk.Options{LocalDir: dir})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	heard := make(chan struct{})
	client.OnChange(func(change sdk.Change) {
		for _, key := range change.Keys {
			fmt.Println(key)
		}
		close(heard)
	})
	if err := client.Start(context.Background()); err != nil {
		log.Fatal(err)
	}

	if err := os.WriteFile(filepath.Join(dir, "app.yaml"), []byte("log: {level: debug}"), 0o600); err != nil {
		log.Fatal(err)
	}
	<-heard
	// Output: app.yaml: log.level added: debug
}

func ExampleSnapshot() {
	client, err := sdk.New(sdk.Options{LocalDir: "testdata/shop"})
	if err != nil {
		log.Fatal(err)
	}
	if err := client.Start(context.Background()); err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	mails := template.Must(template.ParseFS(client.Snapshot(), "mail/*.txt"))
	if err := mails.ExecuteTemplate(os.Stdout, "welcome.txt", "customer"); err != nil {
		log.Fatal(err)
	}
	// Output: Welcome, customer!
}
