package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/rollcall-config/rollcall/internal/settings"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/vault"
)

// The files of the data folder. The next key stands beside the key only while a rotation is under way.
const (
	databaseFile = "rollcall.db"
	keyFile      = "master.key"
	nextKeyFile  = "master.key.next"
)

// keepsKey says whether the master key is the one in the data folder.
func (s Settings) keepsKey() bool { return s.Database == "" && s.MasterKey == "" }

// openLocked opens the configured store without its key, and migrates it up to a version.
func openLocked(ctx context.Context, s Settings, schema int64) (*store.Store, error) {
	if s.Database != "" {
		return store.OpenPostgres(ctx, s.Database, s.DatabasePassword, schema)
	}
	if err := os.MkdirAll(s.DataDir, 0o700); err != nil {
		return nil, err
	}
	return store.OpenSQLite(ctx, filepath.Join(s.DataDir, databaseFile), schema)
}

// openStore opens the configured store with its master key, and brings its schema up to date.
func openStore(ctx context.Context, s Settings) (*store.Store, error) {
	st, err := openLocked(ctx, s, store.LatestSchema())
	if err != nil {
		return nil, err
	}
	if s.keepsKey() {
		err = withKeyLock(s.DataDir, func() error { return unlockFromFolder(ctx, st, s.DataDir) })
	} else {
		err = unlock(ctx, st, s.MasterKey)
	}
	if errors.Is(err, store.ErrKeyNeeded) {
		err = fmt.Errorf("%w: set ROLLCALL_MASTER_KEY or ROLLCALL_MASTER_KEY_FILE", err)
	}
	if err != nil {
		return nil, errors.Join(err, st.Close())
	}
	return st, nil
}

func unlock(ctx context.Context, st *store.Store, keyText string) error {
	if keyText == "" {
		return st.Unlock(ctx, nil)
	}
	key, err := vault.ParseMasterKey(keyText)
	if err != nil {
		return err
	}
	return st.Unlock(ctx, key)
}

func withKeyLock(dir string, work func() error) error {
	lock := flock.New(filepath.Join(dir, keyFile+".lock"), flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// unlockFromFolder makes the key at the first start, and completes a rotation that was cut short.
func unlockFromFolder(ctx context.Context, st *store.Store, dir string) error {
	path := filepath.Join(dir, keyFile)
	text, err := settings.SecretFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := unlock(ctx, st, ""); err != nil {
			return fmt.Errorf("%s is missing, and %w", path, err)
		}
		text = vault.NewMasterKeyText()
		err = writeKey(path, text)
	}
	if err != nil {
		return err
	}
	err = unlock(ctx, st, text)
	if errors.Is(err, vault.ErrWrongKey) {
		if next, missing := settings.SecretFile(filepath.Join(dir, nextKeyFile)); missing == nil && unlock(ctx, st, next) == nil {
			return adoptNextKey(dir)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// writeKey returns once the key is on disk, since the database is about to depend on it.
func writeKey(path, text string) error {
	if err := renameio.WriteFile(path, []byte(text+"\n"), 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

func adoptNextKey(dir string) error {
	return os.Rename(filepath.Join(dir, nextKeyFile), filepath.Join(dir, keyFile))
}

// rotateKey puts the store's data key under another master key. For a key in the data folder, nextText may be empty.
func rotateKey(ctx context.Context, s Settings, nextText string) error {
	if nextText == "" && !s.keepsKey() {
		return errors.New("give the new key in ROLLCALL_NEW_MASTER_KEY or ROLLCALL_NEW_MASTER_KEY_FILE; `openssl rand -base64 32` makes one")
	}
	if nextText == "" {
		nextText = vault.NewMasterKeyText()
	}
	next, err := vault.ParseMasterKey(nextText)
	if err != nil {
		return err
	}
	if err := checkStoreExists(ctx, s); err != nil {
		return err
	}
	st, err := openStore(ctx, s)
	if err != nil {
		return err
	}
	defer st.Close()
	if !st.HasKey() {
		return errors.New("this database has no master key yet: start the server with one")
	}
	rewrap := func(tx *store.Tx) error {
		return cmp.Or(tx.Rewrap(next), access.Host.Record(tx.Queries, "store.rotate", "", "the master key"))
	}
	if !s.keepsKey() {
		return st.Write(ctx, rewrap)
	}
	return withKeyLock(s.DataDir, func() error {
		if err := writeKey(filepath.Join(s.DataDir, nextKeyFile), nextText); err != nil {
			return err
		}
		if err := st.Write(ctx, rewrap); err != nil {
			return err
		}
		return adoptNextKey(s.DataDir)
	})
}

// openExisting opens a store as it is, and makes none where a folder or a database was mistyped.
func openExisting(ctx context.Context, s Settings) (*store.Store, error) {
	if err := s.checkStoreFile(); err != nil {
		return nil, err
	}
	st, err := openLocked(ctx, s, store.AsItIs)
	if err == nil && st.Schema == 0 {
		return nil, errors.Join(errors.New("this database holds no Rollcall store"), st.Close())
	}
	return st, err
}

func checkStoreExists(ctx context.Context, s Settings) error {
	st, err := openExisting(ctx, s)
	if err != nil {
		return err
	}
	return st.Close()
}

// checkStoreFile fails if the store is the embedded one, and its file is missing.
func (s Settings) checkStoreFile() error {
	if _, err := os.Stat(filepath.Join(s.DataDir, databaseFile)); s.Database == "" && err != nil {
		return fmt.Errorf("no store was found; give the server's --data or --database: %w", err)
	}
	return nil
}

// errNoKey says that neither the settings nor the data folder have a master key.
var errNoKey = errors.New("no master key is given")

// checkKey tries the master key on data keys, and changes nothing.
func (s Settings) checkKey(wrapped [][]byte) error {
	text, err := s.MasterKey, error(nil)
	if s.keepsKey() {
		text, err = settings.SecretFile(filepath.Join(s.DataDir, keyFile))
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && text == "" {
		return errNoKey
	}
	if err != nil {
		return err
	}
	key, err := vault.ParseMasterKey(text)
	for i := 0; err == nil && i < len(wrapped); i++ {
		_, err = key.Unwrap(wrapped[i])
	}
	return err
}
