package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/vault"
)

// maxInsertBytes is about how much content one statement carries.
const maxInsertBytes = 8 << 20

type content struct {
	Address string `gorm:"primaryKey"`
	KeyID   *int64
	Data    []byte
}

// errContentGone says that content went between the reading of a row and of its content,
// as when a draft is saved again or an entry's history is encrypted.
var errContentGone = errors.New("stored content is missing")

// EntryColumns are what the entries of releases and of unpublished changes have in common.
// gorm embeds only exported types. The JSON names are those of a manifest.
type EntryColumns struct {
	Kind    wire.Kind     `json:"kind"`
	Name    string        `json:"name"`
	Format  format.Format `json:"format,omitempty"`
	Charset string        `json:"charset,omitempty"`
	Secret  bool          `json:"secret,omitempty"`
	Address string        `json:"address"`
	// FirstName is as in [release.Entry].
	FirstName string `json:"firstName,omitempty"`
}

func (c EntryColumns) ref() wire.Ref { return wire.Ref{Kind: c.Kind, Name: c.Name} }

func (c EntryColumns) address() string { return c.Address }

func (c EntryColumns) entry(contents map[string][]byte) release.Entry {
	file := format.File{Format: c.Format, Charset: c.Charset, Content: contents[c.Address]}
	return release.Entry{Ref: c.ref(), File: file, Secret: c.Secret, FirstName: c.FirstName, Purged: isPurged(c.Address)}
}

// columnsOf gives an entry its address: the digest of its content or, if that must be encrypted, a keyed one.
func (q Queries) columnsOf(entry release.Entry) (EntryColumns, error) {
	columns := EntryColumns{Kind: entry.Kind, Name: entry.Name, Format: entry.Format, Charset: entry.Charset, Secret: entry.Secret}
	columns.FirstName = entry.FirstName
	switch {
	case entry.Purged:
		columns.Address = string(entry.Content)
	case !entry.Sensitive():
		columns.Address = q.Digest(entry.Content)
	case q.store.key == nil:
		return columns, needsKey(entry.String())
	default:
		columns.Address = q.store.key.Address(entry.Content)
	}
	return columns, nil
}

// CheckStorable refuses secrets if there is no key to encrypt them with.
func (q Queries) CheckStorable(own release.Set) error {
	if q.store.key != nil || !own.HoldsSecrets() {
		return nil
	}
	refs := release.Refs(own)
	first := slices.IndexFunc(refs, func(ref wire.Ref) bool { return own[ref].Sensitive() })
	return needsKey(refs[first].String())
}

// blob is content that is ready to be stored.
type blob struct {
	row   content
	plain []byte
}

// blobs are by address.
type blobs map[string]blob

func (s *Store) newBlob(address string, plain []byte, sealed bool) blob {
	row := content{Address: address, Data: plain}
	if sealed {
		row.KeyID, row.Data = &s.keyID, s.key.Seal(address, plain)
	}
	if row.Data == nil { // drivers store nil as NULL
		row.Data = []byte{}
	}
	return blob{row, plain}
}

// compressFast has the rest of a transaction use LZ4, if PostgreSQL has it and its operator has made no choice.
// The default method holds the write lock several times as long. Asking takes about a millisecond.
const (
	compressFast = `SELECT set_config(name, 'lz4', true) FROM pg_settings
		WHERE name = 'default_toast_compression' AND source = 'default' AND 'lz4' = ANY(enumvals)`
	worthFastCompression = 128 << 10
)

// writeBlobs stores those that the database lacks.
func (tx *Tx) writeBlobs(all blobs) error {
	unlessStored := pipelined(tx.db).Clauses(clause.OnConflict{DoNothing: true}).Session(&gorm.Session{})
	for addresses := range slices.Chunk(slices.Sorted(maps.Keys(all)), batchSize) {
		known, err := tx.storedOf(addresses, all)
		if err != nil {
			return err
		}
		var rows []content
		size := 0
		for _, address := range addresses {
			if _, stored := slices.BinarySearch(known, address); !stored && !isPurged(address) {
				rows = append(rows, all[address].row)
				size += len(all[address].row.Data)
				tx.store.contents.add(address, all[address].plain, len(all[address].plain))
			}
		}
		if size >= worthFastCompression && tx.store.postgres {
			if err := pipelined(tx.db).Exec(compressFast).Error; err != nil {
				return err
			}
		}
		if err := insertLarge(unlessStored, rows, func(row content) int { return len(row.Data) }); err != nil {
			return err
		}
	}
	return nil
}

// storedOf lists, in order, those of the addresses that the database has. If the blobs are small it lists none,
// since sending them in vain costs less than asking.
func (tx *Tx) storedOf(addresses []string, all blobs) (known []string, err error) {
	size := 0
	for _, address := range addresses {
		size += len(all[address].row.Data)
	}
	if size < largeContent {
		return nil, nil
	}
	err = tx.db.Model(&content{}).Where("address IN ?", addresses).Pluck("address", &known).Error
	slices.Sort(known)
	return known, err
}

// insertLarge is insert for rows of which many together may be too large for one statement.
func insertLarge[Row any](db *gorm.DB, rows []Row, sizeOf func(Row) int) error {
	start, size := 0, 0
	for i, row := range rows {
		size += sizeOf(row)
		if size < maxInsertBytes && i < len(rows)-1 {
			continue
		}
		if err := insert(db, rows[start:i+1]); err != nil {
			return err
		}
		start, size = i+1, 0
	}
	return nil
}

// again repeats a read whose content went away under it. Within [Store.Read] that cannot happen.
func again[T any](read func() (T, error)) (result T, err error) {
	for range 3 {
		result, err = read()
		if !errors.Is(err, errContentGone) {
			break
		}
	}
	return result, err
}

func addressesOf[Row interface{ address() string }](rows []Row) []string {
	addresses := make([]string, len(rows))
	for i, row := range rows {
		addresses[i] = row.address()
	}
	return addresses
}

// contents reads the plain text at each address. For one that was purged it gives the address itself.
func (q Queries) contents(addresses []string) (map[string][]byte, error) {
	return q.contentsIn(q.db.Table("contents"), addresses)
}

// contentsIn is contents for any rows that have the columns of a content.
func (q Queries) contentsIn(table *gorm.DB, addresses []string) (map[string][]byte, error) {
	found := map[string][]byte{"": nil}
	var missing []string
	for _, address := range addresses {
		if _, listed := found[address]; listed {
			continue
		}
		if isPurged(address) {
			found[address] = []byte(address)
			continue
		}
		plain, cached := q.store.contents.get(address)
		found[address] = plain
		if !cached {
			missing = append(missing, address)
		}
	}
	err := q.eachStored(table, missing, func(address string, plain []byte) error {
		found[address] = plain
		if !q.passing || len(plain) < largeContent {
			q.store.contents.add(address, plain, len(plain))
		}
		return nil
	})
	for address, plain := range found {
		if !vault.IsAddress(address) {
			q.digests.learn(plain, address)
		}
	}
	return found, err
}

// eachStored reads, checks and decrypts the content at distinct addresses, past the cache.
func (q Queries) eachStored(table *gorm.DB, addresses []string, visit func(address string, plain []byte) error) error {
	table = table.Select("address", "key_id", "data").Session(&gorm.Session{})
	for chunk := range slices.Chunk(addresses, batchSize) {
		rows, err := all[content](table.Where("address IN ?", chunk))
		if err != nil {
			return err
		}
		seen := map[string]bool{}
		for _, row := range rows {
			seen[row.Address] = true
			plain, err := q.store.plainText(row)
			if err != nil {
				return err
			}
			if err := visit(row.Address, plain); err != nil {
				return err
			}
		}
		if len(seen) < len(chunk) {
			return errContentGone
		}
	}
	return nil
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

// contentUse says that some release of a scope names an address, as an entry's content or as a part of a manifest.
type contentUse struct {
	Address string
	ScopeID int64
}

func (tx *Tx) addUses(uses []contentUse) error {
	return insert(pipelined(tx.db).Clauses(clause.OnConflict{DoNothing: true}), uses)
}

// dropUnused deletes the content at those of the addresses that nothing names any more.
func (tx *Tx) dropUnused(addresses []string) error {
	for chunk := range slices.Chunk(addresses, batchSize) {
		err := tx.db.Exec(`DELETE FROM contents WHERE address IN ?
			AND NOT EXISTS (SELECT 1 FROM content_uses u WHERE u.address = contents.address)
			AND NOT EXISTS (SELECT 1 FROM held_changes h WHERE h.address = contents.address)`, chunk).Error
		if err != nil {
			return err
		}
	}
	return nil
}
