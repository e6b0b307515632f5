package nacos

import (
	"hash/maphash"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// change is a config that a client is told to fetch, with the MD5s that it has and should have.
type change struct {
	address
	has, wanted string
}

// news is the changes in one answer.
type news []change

const (
	// freeRepeats is how often a client is told the same news at full speed.
	freeRepeats = 3
	// rememberedNews bounds the memory. A client that spins keeps its own entry fresh.
	rememberedNews = 10_000
)

// repeats finds clients that are told the same news again and again. They ask again at once, however their fetch
// went, and it can fail for a cause that the server cannot see: a full disk, a charset, a limit of their own.
type repeats struct {
	seed maphash.Seed
	told *lru.Cache[telling, run]
}

type telling struct {
	clientID string
	news     uint64
}

type run struct {
	count int
	last  time.Time
}

func newRepeats() *repeats {
	told, _ := lru.New[telling, run](rememberedNews) // fails only for a size below 1
	return &repeats{maphash.MakeSeed(), told}
}

// spinning counts an answer, and says whether it must be slow.
func (r *repeats) spinning(who client, changed news) bool {
	if len(changed) == 0 {
		return false
	}
	key := telling{clientID: who.id}
	for _, next := range changed {
		key.news += maphash.Comparable(r.seed, next) // a sum, since clients keep no order
	}
	seen, _ := r.told.Get(key)
	if time.Since(seen.last) > 5*slowAnswer {
		seen.count = 0
	}
	r.told.Add(key, run{seen.count + 1, time.Now()})
	return seen.count >= freeRepeats
}
