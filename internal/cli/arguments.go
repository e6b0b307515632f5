package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func parseScope(text string) (adminapi.ScopePath, error) {
	scope, err := wire.ParseScope(text)
	return adminapi.ScopePath(scope), Usage(err)
}

// parseRef reads NAME, file:NAME or item:NAME. The kind of a bare name is empty.
func parseRef(text string) wire.Ref {
	if kind, name, ok := strings.Cut(text, ":"); ok && (wire.Kind(kind) == wire.File || wire.Kind(kind) == wire.Item) {
		return wire.Ref{Kind: wire.Kind(kind), Name: respell(name)}
	}
	return wire.Ref{Name: respell(text)}
}

// parseRevision reads 3 or r3.
func parseRevision(text string) (int64, error) {
	revision, err := strconv.ParseUint(strings.TrimPrefix(text, "r"), 10, 63)
	if err != nil {
		return 0, usagef("%.80q is not a revision, such as 3 or r3", text)
	}
	return int64(revision), nil
}

// revisionFlag is a flag that holds a revision, or nil until it is given.
type revisionFlag struct{ value *int64 }

func (f *revisionFlag) Type() string { return "REV" }

func (f *revisionFlag) String() string { return revisionName(f.orZero()) }

func (f *revisionFlag) Set(text string) error {
	revision, err := parseRevision(text)
	f.value = &revision
	return err
}

func (f *revisionFlag) orZero() int64 {
	if f.value == nil {
		return 0
	}
	return *f.value
}

// spanFlag is a flag that holds a duration that is not negative. It also takes days, as in 30d.
type spanFlag time.Duration

func (f *spanFlag) Type() string { return "DURATION" }

func (f *spanFlag) String() string { return when(*f > 0, "%s", time.Duration(*f)) }

func (f *spanFlag) Set(text string) error {
	span, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		span = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || span < 0 {
		return errors.New("use a length of time such as 30s, 1h30m or 7d")
	}
	*f = spanFlag(span)
	return nil
}

func (f spanFlag) seconds() float64 { return time.Duration(f).Seconds() }

// timeFlag is a flag that holds a moment, or nil until it is given.
type timeFlag struct{ value *time.Time }

func (f *timeFlag) Type() string { return "TIME" }

func (f *timeFlag) String() string {
	if f.value == nil {
		return ""
	}
	return f.value.Format(time.RFC3339)
}

func (f *timeFlag) Set(text string) error {
	var span spanFlag
	if span.Set(strings.TrimPrefix(text, "+")) == nil {
		f.value = new(time.Now().Add(time.Duration(span)))
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			f.value = &t
			return nil
		}
	}
	return errors.New("use 2030-01-31T22:00:00Z, '2030-01-31 22:00' in local time, or a length of time from now such as 90m")
}

// pastFlag is a timeFlag whose lengths of time count back from now.
type pastFlag struct{ timeFlag }

func (f *pastFlag) Set(text string) error {
	var span spanFlag
	if span.Set(text) != nil {
		return f.timeFlag.Set(text)
	}
	f.value = new(time.Now().Add(-time.Duration(span)))
	return nil
}

func (f *pastFlag) orZero() time.Time { return *cmp.Or(f.value, &time.Time{}) }

func parseID(text string) (adminapi.IDPath, error) {
	id, err := strconv.ParseUint(strings.TrimPrefix(text, "#"), 10, 63)
	if err != nil {
		return adminapi.IDPath{}, usagef("%.80q is not an id, such as 12", text)
	}
	return adminapi.IDPath{ID: int64(id)}, nil
}

// viewFlags choose the set of entries to read.
type viewFlags struct {
	revision   revisionFlag
	draft, own bool

	who             whoFlag
	instance, token string
}

func (v *viewFlags) addRelease(flags *pflag.FlagSet) {
	flags.Var(&v.revision, "revision", "read this revision instead of the stable one")
	flags.BoolVar(&v.draft, "draft", false, "read your draft, laid over the stable release")
}

func (v *viewFlags) add(p *program, command *cobra.Command) {
	flags := command.Flags()
	v.addRelease(flags)
	flags.BoolVar(&v.own, "own", false,
		"read the scope's own text: nothing inherited, and references as written; with --for, that override's")
	v.who.add(p, command)
	flags.StringVar(&v.instance, "instance", "", "read what the instance with this `ID` in the roll call gets")
	flags.StringVar(&v.token, "instance-token", "", "the `NAME` of its token, where two have an instance with that id")
}

// view is for reading the entry of that name, if any. Selectors in the name count as --for does.
func (v *viewFlags) view(c *invocation, name string) (adminapi.View, error) {
	view, err := v.release()
	if err != nil {
		return view, err
	}
	view.Own, view.Instance, view.Token = v.own, v.instance, v.token
	view.For, err = v.who.with(name)
	switch {
	case err != nil:
		return view, err
	case c.flags.Changed("instance") && v.instance == "":
		return view, usagef("--instance is empty")
	case v.token != "" && v.instance == "":
		return view, usagef("--instance-token needs --instance")
	case v.instance != "" && (view.For != "" || v.own):
		return view, usagef("--instance excludes --own, --for and a selector in the name")
	case v.own && strings.Contains(view.For, ","):
		return view, usagef("--own reads the text of one override: give one selector")
	}
	return view, nil
}

func (v *viewFlags) release() (adminapi.View, error) {
	switch {
	case v.revision.value != nil && v.draft:
		return adminapi.View{}, usagef("--revision and --draft exclude each other")
	case v.revision.value != nil && *v.revision.value == 0:
		return adminapi.View{}, usagef("revisions start at 1")
	}
	return adminapi.View{Revision: v.revision.orZero(), Draft: v.draft}, nil
}

// read returns the bytes of a file, or of stdin for "-". It stops as soon as they pass the limit.
func (c *invocation) read(path string, limit int64, what string) ([]byte, error) {
	source, name := c.in, "the standard input"
	tooLarge := func() error {
		return fmt.Errorf("%s is larger than the limit of %s for %s", name, humanize.IBytes(uint64(limit)), what)
	}
	if path == "-" {
		if c.inUsed {
			return nil, usagef("the standard input can be read only once")
		}
		c.inUsed = true
	} else {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source, name = file, path
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > limit {
			return nil, tooLarge()
		}
	}
	content, err := interruptible(c, func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, limit+1)) })
	if int64(len(content)) > limit {
		return nil, tooLarge()
	}
	return content, err
}

// interruptible gives up a read that blocks, as of a terminal, when the user interrupts the program.
func interruptible(c *invocation, read func() ([]byte, error)) ([]byte, error) {
	var content []byte
	done := make(chan error, 1)
	go func() {
		var err error
		content, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return content, err
	case <-c.ctx.Done():
		return nil, errors.New("interrupted")
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return path != "-" && err == nil && info.IsDir()
}

// keyName is the form in which commands print and take a key of a file, or a whole entry.
func keyName(ref adminapi.KeyRef) string {
	if ref.Key != "" {
		return ref.Name + "#" + ref.Key
	}
	return ref.String()
}

// resolveKeys reads arguments of the form NAME or FILE#KEY. The entries of the scopes settle
// the kind of a bare name, and where a file's name ends if it has a '#' itself. A name may have a selector.
func (c *invocation) resolveKeys(texts []string, scopes ...adminapi.ScopePath) ([]adminapi.KeyRef, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	known, err := c.knownEntries(scopes)
	if err != nil {
		return nil, err
	}
	refs := make([]adminapi.KeyRef, len(texts))
	for i, text := range texts {
		if refs[i], err = resolveKey(text, known); err != nil {
			return nil, err
		}
	}
	return refs, nil
}

// knownEntries includes those that only some instances get, by an override.
func (c *invocation) knownEntries(scopes []adminapi.ScopePath) (map[wire.Ref]bool, error) {
	known := map[wire.Ref]bool{}
	for _, scope := range scopes {
		list, err := call(c, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: scope})
		if err != nil {
			return nil, err
		}
		for _, entry := range list.Entries {
			known[entry.Ref] = true
		}
		// A server of an earlier version has no such list.
		overridden, _ := call(c, adminapi.ListOverrides, adminapi.OverridesQuery{ScopePath: scope})
		for _, override := range overridden.Overrides {
			for _, entry := range override.Entries {
				known[entry.Ref] = true
			}
		}
	}
	return known, nil
}

func resolveKey(text string, known map[wire.Ref]bool) (adminapi.KeyRef, error) {
	ref := parseRef(text)
	file, item := wire.Ref{Kind: wire.File, Name: ref.Name}, wire.Ref{Kind: wire.Item, Name: ref.Name}
	switch {
	case ref.Kind == "" && known[file.Base()] && known[item.Base()]:
		return adminapi.KeyRef{}, fmt.Errorf("%q is both a file and an item: write %s or %s", text, file, item)
	case ref.Kind == wire.Item || ref.Kind == "" && known[item.Base()]:
		return adminapi.KeyRef{Ref: item}, nil
	case known[file.Base()]:
		return adminapi.KeyRef{Ref: file}, nil
	}
	for i, r := range ref.Name {
		if r != '#' || i+1 == len(ref.Name) {
			continue
		}
		if file.Name = respell(ref.Name[:i]); known[file.Base()] {
			return adminapi.KeyRef{Ref: file, Key: ref.Name[i+1:]}, nil
		}
	}
	if ref.Kind == "" {
		return adminapi.KeyRef{}, fmt.Errorf("%q is no entry and no FILE#KEY here: for one that does not exist yet, write file:NAME or item:NAME", text)
	}
	name, key, _ := cutAfterName(ref.Name, "#")
	return adminapi.KeyRef{Ref: wire.Ref{Kind: wire.File, Name: respell(name)}, Key: key}, nil
}
