package importer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Disconf says what to read of a disconf database.
type Disconf struct {
	Database MySQL
	// Wanted chooses among the scopes.
	Wanted func(wire.Scope) bool
	// History is the most releases to make of one scope's past.
	History int
	// Zone is that of disconf's server, in which it wrote its times.
	Zone *time.Location
}

// Read returns what disconf's clients get, byte for byte, under the names that they use.
func (d Disconf) Read(ctx context.Context) (*Reading, error) {
	t, err := d.Database.read(ctx, d.History > 0)
	if err != nil {
		return nil, err
	}
	r := disconfReading{Disconf: d, tables: t, Reading: new(Reading), claims: claims{}}
	for _, g := range r.groups() {
		r.scope(g)
	}
	if d.History > 0 && !t.hasHistory {
		r.Note(Skipped, "", "", "the history: the database has no table config_history that this user may read")
	}
	if t.orphanedEdits > 0 {
		r.Note(Skipped, "", "", "%d rows of config_history belong to no config", t.orphanedEdits)
	}
	r.Note(Skipped, "", "", "users, roles and mail addresses are never imported")
	slices.SortFunc(r.Scopes, func(a, b Scope) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return r.Reading, nil
}

type disconfReading struct {
	Disconf
	*tables
	*Reading
	claims claims
}

// group is the rows that disconf finds for one app, version and env. MySQL compares those without letter case.
type group struct {
	name    wire.Scope
	configs []*config
}

func (c *config) ref() wire.Ref {
	return wire.Ref{Kind: map[int]wire.Kind{0: wire.File, 1: wire.Item}[c.kind], Name: c.name}
}

// firstIDs gives each name, in lower case, the row that disconf's lookup by name finds.
func firstIDs(names map[int64]string) map[string]int64 {
	first := map[string]int64{}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(names))) {
		first[strings.ToLower(names[id])] = id
	}
	return first
}

// groups come in the order of their first live row, whose spelling they take.
func (r disconfReading) groups() (groups []*group) {
	firstApps, firstEnvs := firstIDs(r.apps), firstIDs(r.envs)
	byName := map[string]*group{}
	liveFirst := slices.Clone(r.configs)
	slices.SortStableFunc(liveFirst, func(a, b *config) int { return deletedRank(a) - deletedRank(b) })
	for _, c := range liveFirst {
		app, hasApp := r.apps[c.appID]
		env, hasEnv := r.envs[c.envID]
		name := wire.Scope{App: cmp.Or(app, fmt.Sprint("#", c.appID)), Version: c.version, Env: cmp.Or(env, fmt.Sprint("#", c.envID))}
		unreachable := ""
		switch {
		case !r.Wanted(name):
			continue
		case !hasApp || !hasEnv:
			unreachable = "its app or its env has no row"
		case firstApps[strings.ToLower(app)] != c.appID || firstEnvs[strings.ToLower(env)] != c.envID:
			unreachable = "an earlier app or env has the same name, and disconf serves only that"
		case c.ref().Kind == "":
			unreachable = fmt.Sprintf("its type %d is neither a file's nor an item's", c.kind)
		}
		if unreachable != "" {
			r.Note(Skipped, name.String(), c.name, "config %d: %s", c.id, unreachable)
			continue
		}
		folded := strings.ToLower(fmt.Sprintf("%d %d %s", c.appID, c.envID, c.version))
		if byName[folded] == nil {
			byName[folded] = &group{name: name}
			groups = append(groups, byName[folded])
		}
		byName[folded].configs = append(byName[folded].configs, c)
	}
	return groups
}

func deletedRank(c *config) int {
	if c.live {
		return 0
	}
	return 1
}

func (r disconfReading) scope(g *group) {
	place := g.name.String()
	if !g.configs[0].live {
		r.Note(Skipped, place, "", "all its configs are deleted")
		return
	}
	if err := r.claims.take(g.name); err != nil {
		r.Note(Failed, place, "", "%v", err)
		return
	}
	request := adminapi.ImportRequest{Source: "disconf", Prune: true}
	served := map[string]*config{}
	var kept []*config
	deleted, whole := 0, true
	for _, c := range g.configs {
		ref := c.ref()
		folded := strings.ToLower(ref.String())
		switch first, unfit := served[folded], ref.Check(); {
		case !c.live:
			if deleted++; unfit == nil {
				kept = append(kept, c)
			}
		case first != nil && bytes.Equal(first.value, c.value):
			r.Note(Skipped, place, ref.String(), "config %d is a duplicate of config %d, with the same value", c.id, first.id)
		case first != nil:
			r.Note(Skipped, place, ref.String(), "config %d is a duplicate with another value; the oldest, config %d, is taken", c.id, first.id)
		case unfit != nil:
			whole = false
			r.Note(Failed, place, ref.String(), "config %d: %v; a scope is imported whole or not at all", c.id, unfit)
		default:
			served[folded], kept = c, append(kept, c)
			request.Entries = append(request.Entries, r.entry(g.name, c))
		}
	}
	if deleted > 0 {
		r.Note(Skipped, place, "", "deleted configs: %d", deleted)
	}
	if whole && r.History > 0 && r.hasHistory {
		request.History = r.history(place, kept)
	}
	if whole {
		r.Scopes = append(r.Scopes, Scope{g.name, request})
	}
}

func (r disconfReading) entry(scope wire.Scope, c *config) adminapi.Change {
	ref, place := c.ref(), scope.String()
	change, why := asDisconfWrites(ref, c.value)
	if why != "" {
		r.Note(Warning, place, ref.String(), "%s", why)
	}
	if isProperties(ref) && change.Charset != format.ASCII {
		const text = "it holds characters that disconf has not escaped, so it stays UTF-8; if its application reads " +
			"ISO-8859-1, run: rollcall publish %s --declare %s --charset us-ascii"
		r.Note(Warning, place, ref.String(), text, place, ref.Name)
	}
	if lines := damagedLines(c.value); lines != nil {
		r.Note(Warning, place, ref.String(), `damaged escapes, kept as they are, on line %s: disconf wrote \u with too few digits, so retype those characters`, strings.Join(lines, ", "))
	}
	if c.version != scope.Version {
		r.Note(Warning, place, ref.String(), "config %d spells the version %s; clients that do so can fetch, and get no live reloads", c.id, c.version)
	}
	if wire.EscapeNode(c.name) != c.name {
		r.Note(Warning, place, ref.String(), "its znode's name is percent-encoded, so Java clients get no live reloads of it")
	}
	return change
}

// asDisconfWrites is verbatim, and keeps disconf's habit of escaping all that is not ASCII in a properties file,
// on which applications that read ISO-8859-1 rely. One that holds such characters unescaped did not come through
// disconf's console. Its charset is given too, since that of an earlier content would be remembered.
func asDisconfWrites(ref wire.Ref, content []byte) (change adminapi.Change, why string) {
	change, why = verbatim(ref, content)
	if isProperties(ref) {
		change.Charset = format.ASCII
		if slices.ContainsFunc(content, func(b byte) bool { return b > unicode.MaxASCII }) {
			change.Charset = format.DefaultCharset
		}
	}
	return change, why
}

func isProperties(ref wire.Ref) bool {
	named, _ := format.ByName(ref.Name)
	return ref.Kind == wire.File && named == format.Properties
}

// escapeDigits finds each \u that is no part of \\u, with the digits that disconf may have written.
var escapeDigits = regexp.MustCompile(`\\(?:\\|u([0-9a-f]{2,4}))`)

// damagedLines numbers the first lines with an escape that disconf did not pad. Where digits follow it that shows
// only if they make it a character for private use, as they do after most accented Latin letters.
func damagedLines(value []byte) (lines []string) {
	number := 0
	for line := range bytes.Lines(value) {
		number++
		if len(lines) < 10 && slices.ContainsFunc(escapeDigits.FindAllSubmatch(line, -1), func(match [][]byte) bool {
			digits := string(match[1])
			return digits != "" && (len(digits) < 4 || digits >= "e000" && digits <= "f8ff")
		}) {
			lines = append(lines, strconv.Itoa(number))
		}
	}
	return lines
}
