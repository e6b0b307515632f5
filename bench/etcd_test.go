package bench

import (
	"context"
	"fmt"
	"net/url"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

// serveEtcd runs one node with etcd's defaults, and so with fsync and without authentication.
func serveEtcd(args []string) error {
	clients, peers := []url.URL{{Scheme: "http", Host: args[0]}}, []url.URL{{Scheme: "http", Host: args[1]}}
	config := embed.NewConfig()
	config.Dir, config.LogLevel = "data", "error"
	config.ListenClientUrls, config.AdvertiseClientUrls = clients, clients
	config.ListenPeerUrls, config.AdvertisePeerUrls = peers, peers
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	server, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	select {
	case <-server.Server.ReadyNotify():
		return nil
	case err := <-server.Err():
		return err
	}
}

func dialEtcd(address string) (*clientv3.Client, error) {
	return clientv3.New(clientv3.Config{Endpoints: []string{address}, Logger: zap.NewNop()})
}

func watchEtcd(address string, hold func([]byte)) error {
	client, err := dialEtcd(address)
	if err != nil {
		return err
	}
	responses := client.Watch(context.Background(), fileName, clientv3.WithCreatedNotify())
	if first := <-responses; !first.Created {
		return fmt.Errorf("etcd made no watch: %w", first.Err())
	}
	go func() {
		for response := range responses {
			for _, event := range response.Events {
				hold(event.Kv.Value)
			}
		}
	}()
	return nil
}

func freeAddress(b *testing.B) string { return fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(b)) }

func startEtcd(b *testing.B) *system {
	address := freeAddress(b)
	server := startRole(b, "etcd", nil, address, freeAddress(b))
	client := must(dialEtcd(address))(b)
	b.Cleanup(func() { _ = client.Close() })
	return &system{b: b, name: "etcd", kind: "etcd", address: address, server: server, publish: func(content []byte) error {
		_, err := client.Put(b.Context(), fileName, string(content))
		return err
	}}
}
