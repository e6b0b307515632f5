package fleet

import (
	"context"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// keepReaders is how long a reader stays listed after its last fetch.
const keepReaders = 24 * time.Hour

// isReader says whether a report is of a client that fetches, and then neither watches nor answers.
// Its silence means nothing: it is never gone or cut off by it, and no rollout or wait counts on it.
func isReader(row *store.Instance) bool {
	return row.Watch == wire.WatchOnce && !offer.AbilitiesOf(row.Client).Confirms
}

// queueRereads lets the next flush store the times of the fetches that brought readers nothing new.
func (f *Fleet) queueRereads() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for who, reread := range f.rereads {
		f.unwritten[who] = f.unwritten[who].then(reread)
	}
	clear(f.rereads)
}

func (f *Fleet) keepQueueingRereads(context.Context) error {
	f.queueRereads()
	return nil
}
