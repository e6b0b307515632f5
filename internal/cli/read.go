package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (p *program) get() *cobra.Command {
	var (
		flags        viewFlags
		keys, reveal bool
	)
	command := p.command(spec{
		use: "get SCOPE NAME", short: "Print the exact bytes of a file or an item",
		long: "Where a file and an item share the name, write file:NAME or item:NAME.",
		examples: []string{
			"get shop/prod app.properties > app.properties",
			"get shop/prod app.yaml --keys --revision 3",
			"get shop/prod db.password --reveal",
			"get shop/prod app.yaml --for zone=east --for id:web1",
		},
	}, func(c *invocation) error {
		ref := parseRef(c.args[0])
		view, err := flags.view(c, ref.Name)
		if err != nil {
			return err
		}
		ref, operation := ref.Base(), adminapi.GetEntry
		if reveal {
			operation = adminapi.RevealEntry
		}
		entry, err := call(c, operation, adminapi.EntryQuery{ScopePath: c.scope, View: view, Kind: string(ref.Kind), Name: ref.Name})
		switch {
		case err != nil:
			return err
		case entry.Masked && entry.Secret:
			return fmt.Errorf("%s is secret: add --reveal to read it, which is recorded", entry.Ref)
		case entry.Masked:
			return fmt.Errorf("%s holds a secret: add --reveal to read it, which is recorded, or --own for its text with the references", entry.Ref)
		case keys && !entry.Structured:
			return noKeys(entry)
		case keys:
			return c.out.json(flatKeys(entry.Keys))
		case c.json:
			return c.out.json(entry)
		}
		if view.Own && entry.Stamp != "" {
			c.log.line("This is your draft on r%d. To save an edit of it, give 'draft save' --base r%[1]d.", entry.Revision)
		}
		_, err = c.out.raw.Write(entry.Content)
		return err
	})
	command.Flags().BoolVar(&keys, "keys", false, "print the file's keys as one flat JSON object of strings, in the file's order")
	command.Flags().BoolVar(&reveal, "reveal", false, "read a secret, or a file that holds one; the server records it")
	flags.add(p, command)
	return command
}

func noKeys(entry adminapi.EntryDetail) error {
	if entry.Format == "text" {
		const text = "%s has no keys: its format is text. To give it another, use 'publish --declare %s --format FORMAT'"
		return fmt.Errorf(text, entry.Ref, entry.Name)
	}
	return fmt.Errorf("%s has no keys%s", entry.Ref, when(entry.Format != "", ": its format is %s", entry.Format))
}

// flatKeys is a JSON object that keeps its order, which a map would not.
type flatKeys []adminapi.Key

func (keys flatKeys) MarshalJSON() ([]byte, error) {
	object := bytes.NewBufferString("{")
	encoder := json.NewEncoder(object)
	encoder.SetEscapeHTML(false)
	for i, key := range keys {
		object.WriteString(when(i > 0, ","))
		if err := encoder.Encode(key.Key); err != nil {
			return nil, err
		}
		object.WriteString(":")
		if err := encoder.Encode(key.Value); err != nil {
			return nil, err
		}
	}
	return append(object.Bytes(), '}'), nil
}

func (p *program) entries() *cobra.Command {
	var (
		flags  viewFlags
		reveal bool
	)
	command := p.command(spec{
		use: "entries SCOPE [FILE]", short: "List a scope's entries, or a file's keys, and where each comes from",
		long: "For each item it also names the files that use it, here and in descendants.",
		examples: []string{
			"entries shop/prod", "entries shop/prod app.properties", "entries shop/prod app.properties --instance web1",
		},
	}, func(c *invocation) error {
		var file string
		if len(c.args) > 0 {
			file = strings.TrimPrefix(c.args[0], "file:")
		}
		view, err := flags.view(c, file)
		if err != nil {
			return err
		}
		if len(c.args) > 0 {
			return c.listKeys(view, wire.BaseName(file), reveal)
		}
		if reveal {
			return usagef("--reveal needs a FILE")
		}
		list, err := call(c, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: c.scope, View: view})
		if err != nil {
			return err
		}
		usage, err := call(c, adminapi.GetUsage, c.scope)
		if err != nil {
			return err
		}
		return c.print(struct {
			adminapi.EntryList
			adminapi.Usage
		}{list, usage}, func() { c.printEntries(list, usage) })
	})
	command.Aliases = []string{"ls"}
	command.Flags().BoolVar(&reveal, "reveal", false, "list the keys of a secret file; the server records it")
	flags.add(p, command)
	return command
}

func (c *invocation) printEntries(list adminapi.EntryList, usage adminapi.Usage) {
	users := map[string][]string{}
	for _, use := range usage.Uses {
		users[use.Item] = append(users[use.Item], when(use.Scope != c.scope.Scope().String(), "%s:", use.Scope)+use.File)
	}
	var rows [][]string
	for _, entry := range list.Entries {
		var content, usedBy string
		switch {
		case entry.Purged:
			content = purgedValue
		case entry.Kind == wire.File:
			content = joinSome(", ", entry.Format, when(entry.Charset != format.DefaultCharset, "%s", entry.Charset),
				when(entry.Size > 0, "%s", humanize.IBytes(uint64(entry.Size))), when(entry.Secret, "secret"), when(entry.HoldsSecret, "holds a secret"))
		case entry.Value != nil:
			content = shorten(*entry.Value)
		case entry.Secret:
			content = adminapi.Masked
		}
		if entry.Kind == wire.Item {
			usedBy = strings.Join(users[entry.Name], ", ")
		}
		content += aside(when(entry.Exposed != "", "a %s that is not secret", entry.Exposed))
		rows = append(rows, []string{string(entry.Kind), entry.Name, content, entryOrigin(entry), usedBy})
	}
	c.table("There are no entries.", "KIND\tNAME\tCONTENT\tFROM\tUSED BY", rows)
}

func (c *invocation) listKeys(view adminapi.View, name string, reveal bool) error {
	operation := adminapi.GetEntry
	if reveal {
		operation = adminapi.RevealEntry
	}
	query := adminapi.EntryQuery{ScopePath: c.scope, View: view, Kind: string(wire.File), Name: name}
	entry, err := call(c, operation, query)
	switch {
	case err != nil:
		return err
	case entry.Secret && entry.Masked:
		return fmt.Errorf("%s is secret: add --reveal to list its keys, which is recorded", entry.Ref)
	case !entry.Structured:
		return noKeys(entry)
	}
	return c.print(map[string]any{"revision": entry.Revision, "keys": append([]adminapi.Key{}, entry.Keys...)}, func() {
		var rows [][]string
		for _, key := range entry.Keys {
			value := shorten(key.Value) + aside(when(key.Exposed, "a password? see make-secret"))
			rows = append(rows, []string{strconv.Itoa(key.Line), key.Key, value, keyOrigin(key)})
		}
		c.table("The file has no keys.", "LINE\tKEY\tVALUE\tFROM", rows)
	})
}

func (p *program) history() *cobra.Command {
	var (
		before revisionFlag
		limit  uint
	)
	command := p.command(spec{
		use: "history SCOPE", short: "List a scope's releases, newest first",
		examples: []string{"history shop/prod", "history shop/prod --limit 0 --json"},
	}, func(c *invocation) error {
		const page = 1000
		history := adminapi.History{Releases: []adminapi.Release{}, More: true}
		query := adminapi.HistoryQuery{ScopePath: c.scope, Before: before.orZero(), Limit: page}
		for history.More && (limit == 0 || uint(len(history.Releases)) < limit) {
			if limit > 0 {
				query.Limit = int(min(page, limit-uint(len(history.Releases))))
			}
			part, err := call(c, adminapi.ListReleases, query)
			if err != nil {
				return err
			}
			history.Stable, history.More = part.Stable, part.More && len(part.Releases) > 0
			history.PrunedUpTo = part.PrunedUpTo
			for _, release := range part.Releases {
				history.Releases, query.Before = append(history.Releases, release), release.Revision
			}
		}
		return c.print(history, func() {
			var rows [][]string
			for _, r := range history.Releases {
				name := revisionName(r.Revision) + aside(when(r.Revision == history.Stable, "stable"))
				rows = append(rows, []string{name, clock(r.CreatedAt), credit(r), sample(r.Changed, r.ChangedAll, 2), r.Message, releaseNote(r)})
			}
			c.table("There are no releases.", "REVISION\tTIME\tAUTHOR\tCHANGED\tMESSAGE\tNOTE", rows)
			if history.More {
				c.log.line("There are older releases: add --before %d, or --limit 0.", query.Before)
			}
			if history.PrunedUpTo > 0 {
				c.log.line("The releases up to r%d have been pruned.", history.PrunedUpTo)
			}
		})
	})
	command.Flags().UintVar(&limit, "limit", 50, "list at most `N` releases; 0 lists all")
	command.Flags().Var(&before, "before", "list only revisions below this one")
	return command
}

func releaseNote(r adminapi.Release) string {
	notes := []string{when(r.RollbackOf > 0, "rollback to r%d", r.RollbackOf), when(r.Cause != "", "from %s", r.Cause),
		when(r.Review > 0, "change request %d", r.Review), when(r.Emergency != "", "EMERGENCY: %s", r.Emergency)}
	notes = append(notes, when(r.Pruned, "pruned"))
	if r.Rollout != nil {
		notes = append(notes, describeRollout(*r.Rollout))
	}
	if r.Probation != nil && r.Probation.State == "undone" { // the undo's message says why
		notes = append(notes, fmt.Sprintf("undone by r%d", r.Probation.UndoneBy))
	} else if r.Probation != nil {
		notes = append(notes, describeProbation(*r.Probation))
	}
	notes = append(notes, when(len(r.Purged) > 0, "purged: %s", sample(r.Purged, len(r.Purged), 2)))
	return joinSome("; ", notes...)
}

func (p *program) diff() *cobra.Command {
	var (
		query adminapi.DiffQuery
		byKey bool
	)
	command := p.command(spec{
		use: "diff SCOPE [OLD-REV] [NEW-REV]", short: "Show what differs between two releases, or a release and your draft",
		long: `With no revision it shows what the stable release changed, and with one, what has
changed since. Revision 0 is the empty scope. 'compare' sets two scopes side by side.`,
		examples: []string{"diff shop/prod", "diff shop/prod 3 7 --keys", "diff shop/prod --draft"},
	}, func(c *invocation) error {
		query.ScopePath = c.scope
		for i, arg := range c.args {
			revision, err := parseRevision(arg)
			switch {
			case strings.Contains(arg, "/"):
				return usagef("diff takes revisions of one scope: for two scopes use 'rollcall compare'")
			case err != nil:
				return err
			case i == 0 && revision == 0:
				query.From = -1
			case i == 0:
				query.From = revision
			case query.Draft || revision == 0:
				return usagef("NEW-REV starts at 1, and --draft takes its place")
			default:
				query.To = revision
			}
		}
		return show(c, adminapi.GetDiff, query, func(diff adminapi.Diff) {
			if c.out.diff(diff.Entries, byKey); len(diff.Entries) == 0 {
				c.log.line("There is no difference.")
			}
		})
	})
	command.Flags().BoolVar(&byKey, "keys", false, "show changed keys instead of changed lines")
	command.Flags().BoolVar(&query.Draft, "draft", false, "compare with your draft")
	command.Flags().BoolVar(&query.Own, "own", false, "compare the scope's own text instead of what instances get")
	return command
}
