package keeper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/agent/internal/folder"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/format"
)

// Diff shows how a release would change the files, without secrets. It needs no [Keeper.Open].
func (k *Keeper) Diff(ctx context.Context, release *client.Release) (string, error) {
	var plan *folder.Plan
	err := k.transact(ctx, func(*attempt) (err error) {
		_, plan, err = k.plan(release, lists{})
		return err
	})
	if err != nil {
		return "", errors.New(k.mask(err.Error(), release))
	}
	var text strings.Builder
	for _, change := range plan.Changes {
		old, err := plan.OldContent(change)
		if err != nil {
			return "", err
		}
		text.WriteString(k.describe(change, old))
	}
	return k.mask(text.String(), release), nil
}

func (k *Keeper) describe(c folder.Change, old []byte) string {
	path := c.Name
	if c.File != nil && c.File.Dest != "" {
		path = c.File.Dest
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(k.options.Scope.Dir, path)
	}
	from, verb, modes := path, "change", ""
	if c.Old == nil {
		from, verb = "/dev/null", "create"
	}
	if c.File != nil && c.Old != nil && c.Old.Mode().IsRegular() && c.Old.Mode().Perm() != c.Mode {
		modes = fmt.Sprintf(" (mode %04o to %04o)", c.Old.Mode().Perm(), c.Mode)
	}
	switch {
	case c.File == nil:
		return fmt.Sprintf("remove %s\n", path)
	case bytes.Equal(old, c.File.Content) && c.Old != nil:
		return fmt.Sprintf("change the mode or owner of %s%s\n", path, modes)
	// A file that only its owner may read has probably held a secret, which no release names any more.
	case c.File.Secret || c.File.Mode == nil && c.Old != nil && c.Old.Mode().Perm() == fs.FileMode(0o600):
		return fmt.Sprintf("%s %s (secret: not shown)%s\n", verb, path, modes)
	case !isText(old) || !isText(c.File.Content):
		return fmt.Sprintf("%s %s (not UTF-8 text: not shown)%s\n", verb, path, modes)
	}
	diff := format.UnifiedDiff(from, path, string(old), string(c.File.Content))
	return fmt.Sprintf("%s %s%s\n%s", verb, path, modes, diff)
}

func isText(content []byte) bool { return utf8.Valid(content) && !bytes.Contains(content, []byte{0}) }
