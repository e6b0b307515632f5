package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/importer"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/settings"
	"github.com/rollcall-config/rollcall/internal/wire"
)

type nacosImportFlags struct {
	importFlags
	namespaces, envs, split []string
	force                   bool
}

func (p *program) importNacos() *cobra.Command {
	var flags nacosImportFlags
	command := p.command(spec{
		use: "nacos URL|ZIP", short: "Import the configs of a running Nacos, or of its export",
		long: `URL is like http://USER@HOST:8848/nacos, with the password in
ROLLCALL_IMPORT_SECRET or its _FILE. A namespace becomes the env that has its
display name, and a group becomes an app. It makes the routes that clients need,
which only an admin may. A zip names no namespace, so give --namespace.
` + importTerms,
		examples: []string{
			"import nacos http://nacos@nacos:8848/nacos --split DEFAULT_GROUP --dry-run",
			"import nacos nacos_config_export.zip --namespace 7f3a9c1e-52d4 --env prod",
		},
	}, flags.importNacos)
	set := command.Flags()
	set.StringSliceVar(&flags.namespaces, "namespace", nil,
		"read only these `NAMESPACES`, by id or name; of a zip, its id")
	set.StringSliceVar(&flags.envs, "env", nil,
		"name a namespace's env as `NAMESPACE=ENV`; for a single one, ENV will do")
	set.StringSliceVar(&flags.split, "split", nil, "split these `GROUPS` into an app for each service")
	set.BoolVar(&flags.force, "force", false, "move configs though a token in use may not read their new scope")
	flags.add(command)
	return command
}

func (f *nacosImportFlags) importNacos(c *invocation) error {
	server, err := f.check(c)
	if err != nil {
		return Usage(err)
	}
	run := &nacosImport{importRun: importRun{importFlags: f.importFlags, c: c, reading: new(importer.Reading)}}
	run.force = f.force
	shape, err := run.survey()
	if err != nil {
		return err
	}
	var namespaces []importer.NacosNamespace
	if shape.Prune = server != nil; shape.Prune {
		namespaces, shape.Envs, err = f.readServer(c, server, run.reading)
	} else {
		namespaces, shape.Envs, err = f.readZip(c, shape.Routes, run.reading)
	}
	if err != nil {
		return err
	}
	shape.Split = distinctNames(f.split)
	for _, group := range shape.Split {
		// A typo would leave the group whole. But where nothing was read, the report has the reason.
		if hasConfigs(namespaces, "") && !hasConfigs(namespaces, group) {
			return usagef("--split: no config that was read is in the group %.130q", group)
		}
	}
	return run.all(shape.Plan(run.reading, namespaces))
}

// hasConfigs says whether a group has any or, given none, whether there are any at all.
func hasConfigs(namespaces []importer.NacosNamespace, group string) bool {
	return slices.ContainsFunc(namespaces, func(namespace importer.NacosNamespace) bool {
		return slices.ContainsFunc(namespace.Configs, func(c importer.NacosConfig) bool {
			return group == "" || c.Group == group
		})
	})
}

// check refuses what is wrong with the arguments alone. The server is nil for a zip.
func (f *nacosImportFlags) check(c *invocation) (*importer.NacosServer, error) {
	f.namespaces, f.envs = distinctNames(f.namespaces), distinctNames(f.envs)
	if c.flags.Changed("namespace") && len(f.namespaces) == 0 {
		f.namespaces = []string{nacosroute.Public}
	}
	for _, pair := range f.envs {
		if err := wire.CheckScopePart(pair[strings.LastIndex(pair, "=")+1:]); err != nil {
			return nil, fmt.Errorf("--env: %w", err)
		}
	}
	// What has a user or a port was meant for a URL, and may hold a password that no error may quote.
	source := c.args[0]
	if _, err := os.Stat(source); err == nil || !strings.ContainsAny(source, "@:") {
		if len(f.namespaces) > 1 || len(f.namespaces)+len(f.envs) == 0 {
			return nil, errors.New("a zip holds one namespace and does not name it: give its id with --namespace " +
				"(public for the default one), and its env with --env")
		}
		return nil, nil
	}
	password, err := settings.Secret(importSecret)
	if err != nil {
		return nil, err
	}
	client := *c.client.HTTP
	client.Timeout = time.Minute
	return importer.ParseNacos(source, password, client)
}

func (f *nacosImportFlags) readServer(
	c *invocation, server *importer.NacosServer, reading *importer.Reading,
) (namespaces []importer.NacosNamespace, envs map[string]string, err error) {
	if namespaces, err = server.Connect(c.ctx); err != nil {
		return nil, nil, err
	}
	var wanted []string
	for _, name := range f.namespaces {
		at, err := importer.FindNacosNamespace(namespaces, name)
		if err != nil {
			return nil, nil, usagef("--namespace: %v", err)
		}
		wanted = append(wanted, namespaces[at].ID)
	}
	only := ""
	if len(wanted) == 1 {
		only = wanted[0]
	} else if len(namespaces) == 1 {
		only = namespaces[0].ID
	}
	if envs, err = f.namedEnvs(namespaces, only); err != nil {
		return nil, nil, err
	}
	for i, namespace := range namespaces {
		if wanted != nil && !slices.Contains(wanted, namespace.ID) {
			continue
		}
		c.log.line("Reading %s", namespace)
		if err := server.Read(c.ctx, reading, &namespaces[i]); err != nil {
			return nil, nil, err
		}
	}
	return namespaces, envs, nil
}

// namedEnvs reads --env, by the namespaces' ids. only is the id of the namespace to import, if there is just one.
func (f *nacosImportFlags) namedEnvs(namespaces []importer.NacosNamespace, only string) (map[string]string, error) {
	envs := map[string]string{}
	for _, pair := range f.envs {
		name, env := only, pair
		if at := strings.LastIndex(pair, "="); at >= 0 {
			name, env = cmp.Or(pair[:at], nacosroute.Public), pair[at+1:]
		}
		if name == "" {
			return nil, usagef("--env %s does not say for which namespace: write NAMESPACE=%[1]s", env)
		}
		at, err := importer.FindNacosNamespace(namespaces, name)
		if err != nil {
			return nil, usagef("--env: %v", err)
		}
		id := namespaces[at].ID
		if cmp.Or(envs[id], env) != env {
			return nil, usagef("--env gives the %s two envs", namespaces[at])
		}
		envs[id] = env
	}
	return envs, nil
}

func (f *nacosImportFlags) readZip(
	c *invocation, routes *nacosroute.Table, reading *importer.Reading,
) (namespaces []importer.NacosNamespace, envs map[string]string, err error) {
	id, err := f.zipNamespace(routes, reading)
	if err != nil {
		return nil, nil, err
	}
	namespaces = []importer.NacosNamespace{{ID: id, Name: id}}
	if envs, err = f.namedEnvs(namespaces, id); err != nil {
		return nil, nil, err
	}
	data, err := c.read(c.args[0], bundle.MaxZipSize, "a zip")
	if err != nil {
		return nil, nil, err
	}
	namespaces[0].Configs, err = importer.ReadNacosZip(reading, data)
	return namespaces, envs, about(c.args[0], err)
}

// zipNamespace is the id that a flag gives. With only an env, it is the namespace that leads there.
func (f *nacosImportFlags) zipNamespace(routes *nacosroute.Table, reading *importer.Reading) (string, error) {
	if len(f.namespaces) > 0 {
		id := f.namespaces[0]
		if _, isRouted := routes.Find(nacosroute.Match{Namespace: id}); !isRouted && len(f.envs) == 0 {
			reading.Note(importer.Warning, "", "", "the env is %s, as a zip has no display name: give --env for one "+
				"such as prod, whose protection and plan then apply", id)
		}
		return id, nil
	}
	env := f.envs[0]
	if at := strings.LastIndex(env, "="); at >= 0 {
		return cmp.Or(env[:at], nacosroute.Public), nil
	}
	var ids []string
	for _, route := range routes.Routes() {
		if route.IsNamespace() && strings.EqualFold(route.Target, env) {
			ids = append(ids, route.Namespace)
		}
	}
	switch len(ids) {
	case 0:
		reading.Note(importer.Warning, "", "", "clients get these configs only in the namespace with the id %s: "+
			"if theirs has another, give that with --namespace", env)
		return env, nil
	case 1:
		return ids[0], nil
	}
	return "", usagef("the namespaces %s all lead to %s: give --namespace", strings.Join(ids, ", "), env)
}

// survey reads what Rollcall has.
func (n *nacosImport) survey() (shape importer.Nacos, err error) {
	session, err := call(n.c, adminapi.GetSession, adminapi.None{})
	if err != nil {
		return shape, err
	}
	stored, err := call(n.c, adminapi.ListNacosRoutes, adminapi.None{})
	if err != nil {
		return shape, err
	}
	routes := make([]nacosroute.Route, len(stored.Routes))
	for i, route := range stored.Routes {
		routes[i] = route.Route()
	}
	n.table = nacosroute.NewTable(routes...)
	shape = importer.Nacos{Routes: n.table, MayRoute: session.Role == "admin"}
	if !n.overwrite {
		shape.ChangedHere = n.changedHere
	}
	list, err := call(n.c, adminapi.ListScopes, adminapi.ScopeQuery{})
	n.rollingOut = map[wire.Scope]bool{}
	for _, scope := range list.Scopes {
		name := wire.Scope{App: scope.App, Version: scope.Version, Env: scope.Env}
		shape.Scopes, n.rollingOut[name] = append(shape.Scopes, name), scope.Candidate != 0
	}
	return shape, err
}

// changedHere lists the entries of which clients get something that Rollcall has added: an edit, or a parent's part.
func (n *nacosImport) changedHere(scope importer.Scope) ([]string, error) {
	path := adminapi.ScopePath(scope.Name)
	if n.rollingOut[scope.Name] {
		return nil, errors.New("a release is rolling out")
	}
	scope.Request.DryRun, scope.Request.Review = true, n.review
	outcome, err := call(n.c, adminapi.Import, scopeBody(path, scope.Request))
	if err != nil {
		return nil, err
	}
	if outcome.Review != 0 {
		return nil, fmt.Errorf("change request %d of an earlier import waits for a review", outcome.Review)
	}
	list, err := call(n.c, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: path})
	for _, entry := range list.Entries {
		isSent := func(change adminapi.Change) bool { return change.Kind == entry.Kind && change.Name == entry.Name }
		if len(entry.Inherited) > 0 && slices.ContainsFunc(scope.Request.Entries, isSent) {
			outcome.Kept = append(outcome.Kept, entry.String())
		}
	}
	return outcome.Kept, err
}
