package bench

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// reader reads the content once, on a connection of its own, and returns its size.
type reader func() (int, error)

func httpReader(b *testing.B, url, token string) reader {
	client := &http.Client{Transport: &http.Transport{}}
	b.Cleanup(client.CloseIdleConnections)
	request := must(http.NewRequest(http.MethodGet, url, nil))(b)
	request.Header.Set("Authorization", "Bearer "+token)
	return func() (int, error) {
		response, err := client.Do(request)
		if err != nil {
			return 0, err
		}
		defer response.Body.Close()
		content, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			return 0, fmt.Errorf("%s: %s", response.Status, content)
		}
		return len(content), err
	}
}

func etcdReader(b *testing.B, address string) reader {
	client := must(dialEtcd(address))(b)
	b.Cleanup(func() { _ = client.Close() })
	return func() (int, error) {
		response, err := client.Get(b.Context(), fileName, clientv3.WithSerializable())
		if err != nil || len(response.Kvs) == 0 {
			return 0, err
		}
		return len(response.Kvs[0].Value), nil
	}
}

// readsPerSecond keeps all the readers busy for half a second.
func readsPerSecond(b *testing.B, readers []reader) float64 {
	var reads atomic.Int64
	var group errgroup.Group
	start := time.Now()
	for _, read := range readers {
		group.Go(func() error {
			for time.Since(start) < time.Second/2 {
				if size, err := read(); err != nil || size != small {
					return fmt.Errorf("read %d bytes: %w", size, err)
				}
				reads.Add(1)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	return float64(reads.Load()) / time.Since(start).Seconds()
}

func BenchmarkReads(b *testing.B) {
	site, etcd := install(b), startEtcd(b)
	site.system("stream", site.server).prime(smallText)
	etcd.prime(smallText)
	var ourReaders, etcdReaders []reader
	for range 64 {
		ourReaders = append(ourReaders, httpReader(b, site.server.URL+wire.ScopePath(scope)+wire.FilesRoute+fileName, site.ClientToken()))
		etcdReaders = append(etcdReaders, etcdReader(b, etcd.address))
	}
	var ours, theirs samples
	for range fullOrQuick(15, 7) {
		ours, theirs = append(ours, readsPerSecond(b, ourReaders)), append(theirs, readsPerSecond(b, etcdReaders))
	}
	result{Measure: "reads", Unit: "1/s", Ours: ours.median(), Etcd: theirs.median(), AtLeast: 1.5}.print(b)
}
