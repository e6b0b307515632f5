package store

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxCachedBytes = 128 << 20
	cachedOverhead = 200
)

// contentCache holds the plain text of recently used content. What an address stands for never changes.
type contentCache struct {
	mu     sync.Mutex
	recent *simplelru.LRU[string, []byte]
	size   int
}

func newContentCache() *contentCache {
	cache := &contentCache{}
	// Only a count below 1 is an error.
	cache.recent, _ = simplelru.NewLRU(math.MaxInt, func(_ string, content []byte) { cache.size -= len(content) + cachedOverhead })
	return cache
}

func (c *contentCache) get(address string) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.recent.Get(address)
}

func (c *contentCache) add(address string, content []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.recent.Contains(address) {
		c.recent.Add(address, content)
		c.size += len(content) + cachedOverhead
	}
	for c.size > maxCachedBytes {
		c.recent.RemoveOldest()
	}
}
