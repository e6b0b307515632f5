package store

import (
	"context"
	"database/sql"
	"weak"

	"gorm.io/gorm"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Read runs work on the store as it stands at one moment. It takes no lock and holds up no writer,
// but it keeps a connection throughout, so callers bound how many run at once. The queries are for one goroutine.
func (s *Store) Read(ctx context.Context, work func(Queries) error) error {
	options := &sql.TxOptions{ReadOnly: true} // on SQLite this also leaves out IMMEDIATE
	if s.postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return s.db.WithContext(ctx).Transaction(func(db *gorm.DB) error {
		return work(Queries{db: db, store: s, digests: digests{}})
	}, options)
}

// largeContent is the size from which content is worth remembering by its place, and worth leaving out of the cache.
const largeContent = 32 << 10

// digests remembers the SHA-256 of large content by its place in memory, without keeping the content alive.
// Scopes that inherit a file share its bytes, so it is hashed once for all of them.
type digests map[place]string

type place struct {
	start  weak.Pointer[byte]
	length int
}

func placeOf(content []byte) place { return place{weak.Make(&content[0]), len(content)} }

func (d digests) learn(content []byte, digest string) {
	if d != nil && len(content) >= largeContent {
		d[placeOf(content)] = digest
	}
}

// Digest is [wire.Digest]. Within [Store.Read] it hashes no large content twice, nor any that it has read.
func (q Queries) Digest(content []byte) string {
	if len(content) < largeContent {
		return wire.Digest(content)
	}
	digest, known := q.digests[placeOf(content)]
	if !known {
		digest = wire.Digest(content)
		q.digests.learn(content, digest)
	}
	return digest
}

// InPassing returns queries that keep no large content in the cache, for a walk over more than it could hold.
func (q Queries) InPassing() Queries {
	q.passing = true
	return q
}
