package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/rollcall-config/rollcall/sdk/coord"
)

func provide(ctx context.Context, client *coord.Client, service string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "hello from", listener.Addr())
	})}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	registration, err := client.Provide(ctx, service, "http://"+listener.Addr().String())
	if err != nil {
		return err
	}
	defer registration.Close() // before the server closes
	fmt.Println("providing at", listener.Addr())
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	return err
}

func watch(ctx context.Context, client *coord.Client, service string) error {
	providers, err := client.Providers(ctx, service)
	if err != nil {
		return err
	}
	defer providers.Close()
	for event := range providers.Events(ctx) {
		if event.Joined {
			fmt.Println("joined", event.Member.URL)
		} else {
			fmt.Println("left", event.Member.URL)
		}
	}
	return nil
}

func call(ctx context.Context, client *coord.Client, service string) error {
	registration, err := client.Consume(ctx, service, "consumer://localhost/example")
	if err != nil {
		return err
	}
	defer registration.Close()
	providers, err := client.Providers(ctx, service)
	if err != nil {
		return err
	}
	defer providers.Close()

	balanced := &http.Client{Transport: &coord.Transport{Providers: providers}, Timeout: 10 * time.Second}
	for {
		if body, err := get(balanced, "http://"+service+"/"); err != nil {
			fmt.Println("failed:", err)
		} else {
			fmt.Printf("%s", body)
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return nil
		}
	}
}

func get(client *http.Client, url string) ([]byte, error) {
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
