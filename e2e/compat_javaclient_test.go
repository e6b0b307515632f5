package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/google/uuid"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// javaClient makes the HTTP and ZooKeeper calls of disconf's Java client 2.6.36, in its order, and has its faults.
type javaClient struct {
	t     *testing.T
	base  string
	scope wire.Scope
	id    string
	// afterFetch, if set, runs once between a fetch and the watch that follows it.
	afterFetch func()
	// inXMLMode has it report a file's keys as they are, and no fields.
	inXMLMode bool

	conn   *zk.Conn
	prefix string

	mu      sync.Mutex
	values  map[wire.Ref]string
	fields  map[wire.Ref]map[string]any
	reloads map[wire.Ref]int
	// denied lists the nodes that it could not create.
	denied []string
}

func fileRef(name string) wire.Ref { return wire.Ref{Kind: wire.File, Name: name} }
func itemRef(name string) wire.Ref { return wire.Ref{Kind: wire.Item, Name: name} }

func newJavaClient(t *testing.T, base, scope, host string) *javaClient {
	return &javaClient{
		t: t, base: base, scope: rig.Path(t, scope).Scope(), id: host + "_0_" + uuid.NewString(),
		values: map[wire.Ref]string{}, fields: map[wire.Ref]map[string]any{}, reloads: map[wire.Ref]int{},
	}
}

func (c *javaClient) value(path string) (string, bool) {
	answer := rig.Get(c.base+path, "", "content-type", "application/json")
	vo := struct {
		Status int
		Value  string
	}{Status: 1}
	err := json.Unmarshal([]byte(answer.Body), &vo)
	return vo.Value, answer.Status == http.StatusOK && err == nil && vo.Status != 0
}

func (c *javaClient) start(refs ...wire.Ref) *javaClient {
	hosts, gotHosts := c.value("/api/zoo/hosts")
	prefix, gotPrefix := c.value("/api/zoo/prefix")
	equal(c.t, "it got the hosts and the prefix", gotHosts && gotPrefix, true)
	conn, _, err := zk.Connect(strings.Split(hosts, ","), 10*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(c.t, err)
	c.conn, c.prefix = conn, prefix
	var watchers sync.WaitGroup
	c.t.Cleanup(func() {
		conn.Close()
		watchers.Wait()
	})
	c.ensure(prefix, "10.0.0.7")
	for _, ref := range refs {
		fired := c.load(ref)
		watchers.Go(func() {
			// Any other event, a deletion too, loses the watch for good.
			for fired != nil && (<-fired).Type == zk.EventNodeDataChanged {
				if fired = c.load(ref); fired != nil {
					c.mu.Lock()
					c.reloads[ref]++
					c.mu.Unlock()
				}
			}
		})
	}
	return c
}

// load returns nil if it set no watch, or met null data.
func (c *javaClient) load(ref wire.Ref) <-chan zk.Event {
	report, reports := c.fetch(ref)
	if hook := c.afterFetch; hook != nil {
		c.afterFetch = nil
		hook()
	}
	folder := c.prefix + "/" + c.scope.Node() + "/" + string(ref.Kind)
	node := folder + "/" + ref.Name
	c.ensure(c.prefix+"/"+c.scope.Node(), "10.0.0.7")
	c.ensure(folder, "10.0.0.7")
	c.ensure(node, "")
	if exists, _, _ := c.conn.Exists(node + "/" + c.id); reports && exists {
		_, _ = c.conn.Set(node+"/"+c.id, []byte(report), -1)
	} else if reports {
		_, _ = c.conn.Create(node+"/"+c.id, []byte(report), zk.FlagEphemeral, zk.WorldACL(zk.PermAll))
	}
	data, _, fired, err := c.conn.GetW(node)
	if err != nil || data == nil {
		return nil
	}
	return fired
}

func (c *javaClient) ensure(path, data string) {
	if exists, _, _ := c.conn.Exists(path); exists {
		return
	}
	switch _, err := c.conn.Create(path, []byte(data), zk.FlagPersistent, zk.WorldACL(zk.PermAll)); {
	case errors.Is(err, zk.ErrNodeExists):
		_, _ = c.conn.Set(path, []byte(data), -1)
	case errors.Is(err, zk.ErrNoAuth):
		c.mu.Lock()
		defer c.mu.Unlock()
		c.denied = append(c.denied, strings.TrimPrefix(path, c.prefix))
	}
}

// fetch keeps what it had if the call fails. A properties file is bound to fields, which are numbers or booleans
// where they can be.
func (c *javaClient) fetch(ref wire.Ref) (report string, reports bool) {
	path := fmt.Sprintf("/api/config/%s?version=%s&app=%s&env=%s&key=%s", ref.Kind, c.scope.Version, c.scope.App, c.scope.Env, ref.Name)
	var value string
	var fetched bool
	if ref.Kind == wire.Item {
		value, fetched = c.value(path + "&type=1")
	} else {
		answer := rig.Get(c.base+path+"&type=0", "", "Accept", "text/html, image/gif, image/jpeg, */*; q=0.2")
		value, fetched = answer.Body, answer.Status/100 == 2
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if fetched {
		c.values[ref] = value
	}
	if ref.Kind == wire.Item {
		return value, fetched
	}
	if c.fields[ref] == nil || c.inXMLMode {
		c.fields[ref] = map[string]any{}
	}
	if document, err := (format.File{Format: format.Properties, Content: []byte(c.values[ref])}).Parse(); err == nil && strings.HasSuffix(ref.Name, ".properties") {
		for _, key := range document.Keys {
			c.fields[ref][key.Name] = key.Value
			if c.inXMLMode {
				continue
			}
			if number, err := strconv.ParseFloat(key.Value, 64); err == nil {
				c.fields[ref][key.Name] = number
			} else if flag, err := strconv.ParseBool(key.Value); err == nil {
				c.fields[ref][key.Name] = flag
			}
		}
	}
	data, _ := json.Marshal(c.fields[ref])
	return string(data), true
}

func (c *javaClient) state(ref wire.Ref) (value string, reloads int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.values[ref], c.reloads[ref]
}

// await allows more reloads, since a client that is slow has its node touched again.
func (c *javaClient) await(ref wire.Ref, want string, reloads int) {
	c.t.Helper()
	testenv.Eventually(c.t, fmt.Sprintf("%s to hold %q after %d reloads", ref, want, reloads), func() bool {
		value, count := c.state(ref)
		return value == want && count >= reloads
	})
}
