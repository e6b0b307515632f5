package nacos

import (
	"bytes"
	"context"
	"crypto/md5"
	"fmt"
	"maps"
	"path"
	"slices"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// address names a config as one client spells it. That spelling goes back to it, or it would not know the name.
type address struct {
	DataID string `json:"dataId"`
	Group  string `json:"group"`
	Tenant string `json:"tenant"`
}

func (a address) size() int { return len(a.DataID) + len(a.Group) + len(a.Tenant) }

// scopeOf is the scope that an address leads to, which may not exist.
func (s *Server) scopeOf(at address) wire.Scope {
	routed := s.Source.NacosRoutes().Resolve(nacosroute.Address{Namespace: at.Tenant, Group: at.Group, DataID: at.DataID})
	name, _ := s.Source.Spell(routed)
	return name
}

// config is a file as Nacos's clients get it.
type config struct {
	entry wire.Entry
	// text is UTF-8.
	text []byte
	// sums are the MD5s that a client may have of text. The first is the right one.
	sums []string
	// unreadable is set instead, if the file is not text.
	unreadable error
}

// configKey names no release, so all results of overrides that agree in a file share it. Whatever labels clients
// give, there are then no more keys than the releases have entries.
type configKey struct {
	name, format string
	compat.Version
}

// configIn returns nil if the release has no such file. A dataId's letter case counts, as in Nacos.
func configIn(held *delivery.Held, release delivery.Release, dataID string) *config {
	entry, found := release.Find(wire.Ref{Kind: wire.File, Name: dataID})
	if !found {
		return nil
	}
	key := configKey{entry.Name, entry.Format, compat.VersionOf(entry)}
	read, _ := delivery.Derive(held, key, func() (*config, error) {
		return readConfig(held.Scope.Name(), entry), nil
	})
	return read
}

func readConfig(scope wire.Scope, entry wire.Entry) *config {
	read := &config{entry: entry, text: entry.Content}
	declaredOther := entry.Charset != "" && entry.Charset != format.DefaultCharset
	if declaredOther || !utf8.Valid(entry.Content) {
		text, err := compat.As(entry, format.Text).Text()
		if err != nil {
			const cause = "%s of %s is not text, which is all that Nacos's clients can read"
			return &config{entry: entry, unreadable: problem.Refuse(problem.Internal, cause, entry.Name, scope)}
		}
		read.text = []byte(text)
	}
	read.sums = []string{sumOf(read.text)}
	// A client may drop a byte order mark as it decodes, and Go's takes empty content for none.
	withoutMark, marked := bytes.CutPrefix(read.text, []byte("\ufeff"))
	if marked {
		read.sums = append(read.sums, sumOf(withoutMark))
	}
	if len(withoutMark) == 0 {
		read.sums = append(read.sums, "")
	}
	return read
}

func sumOf(text []byte) string { return fmt.Sprintf("%x", md5.Sum(text)) }

// heldBy says whether a client that gives this MD5 holds the config. One that is missing is nil.
func (c *config) heldBy(sum string) bool {
	if c == nil {
		return sum == ""
	}
	return slices.Contains(c.sums, sum)
}

// kind is the config's type in Nacos's words.
func (c *config) kind() string {
	switch named := format.Format(c.entry.Format); named {
	case format.Properties, format.YAML, format.JSON, format.XML:
		return string(named)
	default:
		if path.Ext(c.entry.Name) == ".html" {
			return "html"
		}
		return "text"
	}
}

// finding is what an address has for one caller.
type finding struct {
	// held is nil if there is no such scope, and config if its offer has no such file.
	held   *delivery.Held
	offer  delivery.Release
	config *config
}

// find refuses a caller who may not read the scope, with one exception. Spring asks for several configs that
// nobody has made, and a refusal can stop its start. So whoever may read some part of the env is told of a missing one.
func find(who caller, name wire.Scope, held *delivery.Held, dataID string) (finding, error) {
	var found finding
	if held != nil {
		found = finding{held: held, offer: who.offerIn(held)}
		found.config = configIn(held, found.offer, dataID)
	}
	if who.rights.Can(access.Fetch, name) {
		return found, nil
	}
	env := access.Pattern{App: "*", Version: "*", Env: name.Env}
	if found.config == nil && who.rights.CanWithin(access.Fetch, env) {
		return found, nil
	}
	return finding{}, who.rights.Check(access.Fetch, name)
}

// get answers a client that asks for a config's content. The finding has no config only if that is surely missing.
func (s *Server) get(ctx context.Context, from client, at address) (finding, error) {
	who, err := s.admit(from, s.Source.CatchUp(ctx))
	if err != nil {
		s.roster.knock(ctx, from, err, []wire.Scope{s.scopeOf(at)}, false)
		return finding{}, err
	}
	if at.DataID == "" {
		return finding{}, problem.Refuse(problem.Invalid, "a request for a config names its dataId")
	}
	found, err := s.lookUp(ctx, who, at)
	if err == nil && found.config == nil {
		// The file may have moved to another scope since the routes were read, or the database may be away.
		if !s.Source.CatchUp(ctx) {
			return finding{}, errUnsure
		}
		found, err = s.lookUp(ctx, who, at)
	}
	switch {
	case err != nil:
		return finding{}, err
	case found.config == nil && found.held != nil && found.held.Behind:
		return finding{}, errUnsure
	case found.config == nil:
		return found, nil
	case found.config.unreadable != nil:
		return finding{}, found.config.unreadable
	}
	s.roster.noteGet(who, found.held, found.offer)
	return found, nil
}

func (s *Server) lookUp(ctx context.Context, who caller, at address) (finding, error) {
	name := s.scopeOf(at)
	held, err := s.Source.Held(ctx, name)
	if err != nil {
		return finding{}, err
	}
	return find(who, name, held, at.DataID)
}

// whyMissing says where an address has led, since a route may be what is missing.
func (s *Server) whyMissing(at address) string {
	return fmt.Sprintf("config data not exist: Rollcall has no file %.300q in %.300s", at.DataID, s.scopeOf(at))
}

// scopesOf lists each scope once.
func (s *Server) scopesOf(configs []listened) []wire.Scope {
	names := map[wire.Scope]bool{}
	for _, next := range configs {
		names[s.scopeOf(next.address)] = true
	}
	return slices.Collect(maps.Keys(names))
}
