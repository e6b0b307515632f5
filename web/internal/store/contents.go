package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

type content struct {
	Address string `gorm:"primaryKey"`
	KeyID   *int64
	Data    []byte
}

// errContentGone says that content went between the reading of a row and of its content,
// as when a draft is saved again or an entry's history is encrypted.
var errContentGone = errors.New("stored content is missing")

// EntryColumns are what the entries of releases and of drafts have in common. gorm embeds only exported types.
type EntryColumns struct {
	Kind    wire.Kind
	Name    string
	Format  format.Format
	Charset string
	Secret  bool
	Address string
}

func (c EntryColumns) ref() wire.Ref { return wire.Ref{Kind: c.Kind, Name: c.Name} }

func (c EntryColumns) address() string { return c.Address }

func (c EntryColumns) entry(contents map[string][]byte) release.Entry {
	return release.Entry{Ref: c.ref(), File: format.File{Format: c.Format, Charset: c.Charset, Content: contents[c.Address]}, Secret: c.Secret}
}

// contentBatch gathers the content of entries that are about to be stored.
type contentBatch struct {
	tx     *Tx
	plain  map[string][]byte
	sealed map[string]bool
}

func (tx *Tx) newContentBatch() *contentBatch {
	return &contentBatch{tx, map[string][]byte{}, map[string]bool{}}
}

func (b *contentBatch) add(entry release.Entry) (EntryColumns, error) {
	columns := EntryColumns{Kind: entry.Kind, Name: entry.Name, Format: entry.Format, Charset: entry.Charset, Secret: entry.Secret}
	switch key := b.tx.store.key; {
	case !entry.Sensitive():
		columns.Address = wire.Digest(entry.Content)
	case key == nil:
		return columns, needsKey(entry.String())
	default:
		columns.Address = key.Address(entry.Content)
		b.sealed[columns.Address] = true
	}
	b.plain[columns.Address] = entry.Content
	return columns, nil
}

// write stores the content that the database lacks.
func (b *contentBatch) write() error {
	store := b.tx.store
	for addresses := range slices.Chunk(slices.Sorted(maps.Keys(b.plain)), batchSize) {
		var known []string
		if err := b.tx.db.Model(&content{}).Where("address IN ?", addresses).Pluck("address", &known).Error; err != nil {
			return err
		}
		slices.Sort(known)
		var rows []content
		for _, address := range addresses {
			if _, stored := slices.BinarySearch(known, address); stored {
				continue
			}
			row := content{Address: address, Data: b.plain[address]}
			if b.sealed[address] {
				row.KeyID, row.Data = &store.keyID, store.key.Seal(address, row.Data)
			}
			if row.Data == nil { // drivers store nil as NULL
				row.Data = []byte{}
			}
			rows = append(rows, row)
			store.contents.add(address, b.plain[address])
		}
		if err := insert(b.tx.db, rows); err != nil {
			return err
		}
	}
	return nil
}

// withContents runs a query for rows that name content, and returns them with its plain text.
func withContents[Row interface{ address() string }](q Queries, query func() ([]Row, error)) (rows []Row, contents map[string][]byte, err error) {
	for range 3 {
		if rows, err = query(); err != nil {
			break
		}
		addresses := make([]string, len(rows))
		for i, row := range rows {
			addresses[i] = row.address()
		}
		if contents, err = q.contents(addresses); !errors.Is(err, errContentGone) {
			break
		}
	}
	return rows, contents, err
}

func (q Queries) contents(addresses []string) (map[string][]byte, error) {
	found := map[string][]byte{"": nil}
	var missing []string
	for _, address := range addresses {
		if _, listed := found[address]; !listed {
			var cached bool
			if found[address], cached = q.store.contents.get(address); !cached {
				missing = append(missing, address)
			}
		}
	}
	for chunk := range slices.Chunk(missing, batchSize) {
		rows, err := all[content](q.db.Where("address IN ?", chunk))
		if err != nil {
			return nil, err
		}
		if len(rows) < len(chunk) {
			return nil, errContentGone
		}
		for _, row := range rows {
			if found[row.Address], err = q.store.plainText(row); err != nil {
				return nil, err
			}
			q.store.contents.add(row.Address, found[row.Address])
		}
	}
	return found, nil
}

func (s *Store) plainText(row content) ([]byte, error) {
	switch {
	case row.KeyID == nil && wire.Digest(row.Data) != row.Address:
		return nil, fmt.Errorf("stored content %s is damaged", row.Address)
	case row.KeyID == nil:
		return row.Data, nil
	case s.key == nil:
		return nil, startedWithoutKey()
	}
	plain, err := s.key.Open(row.Address, row.Data)
	if err != nil {
		return nil, fmt.Errorf("stored content %s does not decrypt: %w", row.Address, err)
	}
	return plain, nil
}

// dropUnused deletes the content at those of the addresses that nothing names any more.
func (tx *Tx) dropUnused(addresses []string) error {
	for chunk := range slices.Chunk(addresses, batchSize) {
		err := tx.db.Exec(`DELETE FROM contents WHERE address IN ?
			AND NOT EXISTS (SELECT 1 FROM release_entries e WHERE e.address = contents.address)
			AND NOT EXISTS (SELECT 1 FROM held_changes h WHERE h.address = contents.address)`, chunk).Error
		if err != nil {
			return err
		}
	}
	return nil
}
