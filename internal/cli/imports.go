package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for --timezone on a host without the database

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/importer"
	"github.com/rollcall-config/rollcall/internal/settings"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	importSecret = "import-secret"
	importTerms  = `Each scope is imported whole or not at all. Running it again brings only what has
changed in the source. It exits 1 if config that clients get could not be imported.`
)

type importFlags struct{ dryRun, overwrite, review bool }

func (f *importFlags) add(command *cobra.Command) {
	command.Flags().BoolVar(&f.dryRun, "dry-run", false, "check everything and print the report, but store nothing")
	command.Flags().BoolVar(&f.overwrite, "overwrite", false, "also replace the entries that were last changed in Rollcall")
	command.Flags().BoolVar(&f.review, "review", false, "make change requests even where nothing is protected, as an editor must")
}

func (p *program) importDisconf() *cobra.Command {
	var (
		flags  importFlags
		source importer.Disconf
		only   []string
		zone   string
	)
	command := p.command(spec{
		use: "disconf URL", short: "Import the config and history of a disconf database",
		long:     "URL is like mysql://USER@HOST:3306/disconf, with the password in\nROLLCALL_IMPORT_SECRET or ROLLCALL_IMPORT_SECRET_FILE. The database is only read.\n" + importTerms,
		examples: []string{"import disconf mysql://reader@db/disconf --dry-run", "import disconf mysql://reader@db/disconf --only 'shop/*/*' --timezone Asia/Shanghai"},
	}, func(c *invocation) error {
		password, err := settings.Secret(importSecret)
		if err == nil {
			source.Database, err = importer.ParseMySQL(c.args[0], password)
		}
		if err == nil {
			source.Wanted, err = matchAny(only)
		}
		if err != nil {
			return Usage(err)
		}
		if source.Zone, err = time.LoadLocation(zone); err != nil {
			return usagef("--timezone is a name such as Asia/Shanghai or UTC, not %.80q", zone)
		}
		if source.History < 0 || source.History > adminapi.MaxImportedHistory {
			return usagef("--history is from 0 to %d", adminapi.MaxImportedHistory)
		}
		return flags.run(c, func() (*importer.Reading, error) {
			c.log.line("Reading disconf's database")
			return source.Read(c.ctx)
		})
	})
	command.Flags().StringSliceVar(&only, "only", nil, "import only the scopes that match these `PATTERNS`, such as 'shop/*/*'")
	command.Flags().IntVar(&source.History, "history", 100, "make at most `N` releases of each scope's past")
	command.Flags().StringVar(&zone, "timezone", "Local", "the `ZONE` of disconf's server, in which it wrote its times")
	flags.add(command)
	return command
}

// matchAny matches everything if there are no patterns.
func matchAny(patterns []string) (func(wire.Scope) bool, error) {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || strings.Count(pattern, "/") != 2 {
			return nil, fmt.Errorf("--only takes patterns of app/version/env, such as 'shop/*/*', not %.200q", pattern)
		}
	}
	return func(scope wire.Scope) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, scope.String())
			return matched
		})
	}, nil
}

func (p *program) importApollo() *cobra.Command {
	var (
		flags  importFlags
		source importer.Apollo
	)
	command := p.command(spec{
		use: "apollo URL", short: "Import released namespaces from a running Apollo",
		long: `URL is that of one env's config service. Its protocol lists nothing, so name what
to read. An app's access key goes in ROLLCALL_IMPORT_SECRET or its _FILE.
` + importTerms,
		examples: []string{"import apollo http://apollo:8080 --env prod --app shop,pay --dry-run", "import apollo http://apollo:8080 --env prod --app shop --cluster default,east --namespace application,db.yml"},
	}, func(c *invocation) (err error) {
		if source.Server, err = url.Parse(c.args[0]); err != nil || source.Server.Host == "" || source.Server.Scheme != "http" && source.Server.Scheme != "https" {
			return usagef("Apollo's URL is like http://HOST:8080")
		}
		if err := wire.CheckScopePart(source.Env); err != nil {
			return usagef("--env names the env to import into: %v", err)
		}
		for flag, names := range map[string]*[]string{"app": &source.Apps, "cluster": &source.Clusters, "namespace": &source.Namespaces} {
			if *names = distinctNames(*names); len(*names) == 0 {
				return usagef("--%s needs at least one name", flag)
			}
		}
		if source.AccessKey, err = settings.Secret(importSecret); err != nil {
			return Usage(err)
		}
		source.HTTP, source.Progress = new(*c.client.HTTP), func(scope wire.Scope) { c.log.line("Reading %s", scope) }
		source.HTTP.Timeout = time.Minute
		return flags.run(c, func() (*importer.Reading, error) { return source.Read(c.ctx) })
	})
	command.Flags().StringVar(&source.Env, "env", "", "the `ENV` to import into")
	command.Flags().StringSliceVar(&source.Apps, "app", nil, "the `APPIDS` to read")
	command.Flags().StringSliceVar(&source.Clusters, "cluster", []string{wire.DefaultVersion}, "the `CLUSTERS` to read, each of which becomes a version")
	command.Flags().StringSliceVar(&source.Namespaces, "namespace", []string{"application"}, "the `NAMESPACES` to read, each of which becomes a file")
	flags.add(command)
	return command
}

func distinctNames(given []string) (names []string) {
	for _, name := range given {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// imported is one scope's line of the report.
type imported struct {
	Scope string `json:"scope"`
	adminapi.ImportOutcome
	// deleted are those of the changed entries that a source with no history no longer has.
	deleted []string
}

func importedAs(scope importer.Scope, outcome adminapi.ImportOutcome) imported {
	line := imported{Scope: scope.Name.String(), ImportOutcome: outcome}
	if len(scope.Request.History) == 0 {
		sent := map[string]bool{}
		for _, entry := range scope.Request.Entries {
			sent[wire.Ref{Kind: entry.Kind, Name: entry.Name}.String()] = true
		}
		line.deleted = slices.DeleteFunc(slices.Clone(outcome.Changed), func(name string) bool { return sent[name] })
	}
	return line
}

func (f *importFlags) run(c *invocation, read func() (*importer.Reading, error)) error {
	if _, err := call(c, adminapi.GetSession, adminapi.None{}); err != nil {
		return err
	}
	reading, err := read()
	if err != nil {
		return err
	}
	run := &importRun{importFlags: *f, c: c, reading: reading, total: len(reading.Scopes)}
	for _, scope := range reading.Scopes {
		run.send(scope)
	}
	return run.finish()
}

// importRun sends scopes to the server, and gathers the report.
type importRun struct {
	importFlags
	c            *invocation
	reading      *importer.Reading
	tried, total int
	done         []imported
	// routes are those that it has made. It is nil for a source that needs none.
	routes []adminapi.NacosRoute
	// stopped is why nothing more is tried.
	stopped error
}

// send imports a scope, and says whether the server has taken it.
func (r *importRun) send(scope importer.Scope) (adminapi.ImportOutcome, bool) {
	name := scope.Name.String()
	if r.stopped != nil {
		r.reading.Note(importer.Failed, name, "", "it was not tried")
		return adminapi.ImportOutcome{}, false
	}
	outcome, err := r.try(scope)
	if err != nil {
		r.reading.Note(importer.Failed, name, "", "%v", err)
		return outcome, false
	}
	r.done = append(r.done, importedAs(scope, outcome))
	noteOutcome(r.reading, name, outcome)
	return outcome, true
}

func (r *importRun) try(scope importer.Scope) (adminapi.ImportOutcome, error) {
	r.tried++
	r.c.log.line("[%d/%d] %s", r.tried, r.total, scope.Name)
	request := scope.Request
	request.DryRun, request.Overwrite, request.Review = r.dryRun, r.overwrite, r.review
	outcome, err := call(r.c, adminapi.Import, scopeBody(adminapi.ScopePath(scope.Name), request))
	r.stopAt(err)
	return outcome, err
}

// stopAt ends the run at an error that the next call would meet too.
func (r *importRun) stopAt(err error) {
	problem, refused := errors.AsType[*adminapi.Problem](err)
	if err != nil && (!refused || problem.Code == adminapi.Unauthorized) {
		r.stopped = fmt.Errorf("the import has stopped, and can be run again: %w", err)
	}
}

// finish prints the report even if the server has gone away, since the scopes before that are in.
func (r *importRun) finish() error {
	err := r.report(r.c, append([]imported{}, r.done...), r.reading.Notes)
	return cmp.Or(r.stopped, err)
}

func noteOutcome(reading *importer.Reading, scope string, outcome adminapi.ImportOutcome) {
	if outcome.NoHistory != "" {
		reading.Note(importer.Skipped, scope, "", "the history: %s", outcome.NoHistory)
	}
	for _, entry := range outcome.Kept {
		reading.Note(importer.Skipped, scope, entry, "it differs, and was last changed in Rollcall: --overwrite replaces it")
	}
}

func (r *importRun) report(c *invocation, done []imported, notes []importer.Note) error {
	order := []importer.Weight{importer.Warning, importer.Skipped, importer.Failed}
	notes = append([]importer.Note{}, notes...)
	slices.SortStableFunc(notes, func(a, b importer.Note) int { return slices.Index(order, a.Weight) - slices.Index(order, b.Weight) })
	counts := map[importer.Weight]int{}
	for _, note := range notes {
		counts[note.Weight]++
	}
	data := map[string]any{"dryRun": r.dryRun, "scopes": done, "notes": notes}
	if r.routes != nil {
		data["routes"] = r.routes
	}
	err := c.print(data, func() {
		for _, scope := range done {
			c.out.line("%s: %s", scope.Scope, r.describe(scope))
			for _, finding := range scope.Warnings {
				c.out.line("  %s", finding)
			}
		}
		for _, route := range r.routes {
			c.out.line("route %s: %sadded", spellRoute(route), when(r.dryRun, "would be "))
		}
		for _, note := range notes {
			c.out.line("%s", joinSome(": ", string(note.Weight), note.Place, note.Entry, note.Reason))
		}
		made := joinSome(", ", count(len(done), "scope"), when(r.routes != nil, "%s", count(len(r.routes), "route")))
		c.out.line("%s, %s, %d skipped, %d failed%s", made, count(counts[importer.Warning], "warning"),
			counts[importer.Skipped], counts[importer.Failed],
			when(r.dryRun, "; this was a dry run, and nothing is stored"))
	})
	switch {
	case err != nil:
		return err
	case counts[importer.Failed] > 0:
		return errors.New("some config could not be imported: see the lines that say failed")
	case len(done) == 0:
		return errors.New("there is nothing to import")
	}
	return nil
}

func (f *importFlags) describe(outcome imported) string {
	written := slices.DeleteFunc(slices.Clone(outcome.Changed), func(name string) bool {
		return slices.Contains(outcome.deleted, name)
	})
	entries := joinSome("; ", sample(written, len(written), 5),
		when(len(outcome.deleted) > 0, "deleting %s", sample(outcome.deleted, len(outcome.deleted), 5)))
	switch {
	case outcome.Review != 0:
		return joinSome(": ", fmt.Sprintf("change request %d waits for a review", outcome.Review), entries)
	case outcome.NeedsReview:
		return "would become a change request: " + entries
	case len(outcome.Changed) == 0:
		return fmt.Sprintf("no change, still r%d", outcome.Revision)
	}
	verb := "imported as"
	if f.dryRun {
		verb = "would be imported as"
	}
	return fmt.Sprintf("%s r%d%s: %s", verb, outcome.Revision, when(outcome.History > 0, ", with %s of history", count(outcome.History, "release")), entries)
}
