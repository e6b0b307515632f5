package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
)

// The codes of the refusals to turn served configs into missing ones, and into ones that their clients may not read.
const (
	losesConfigs = "route-loses-configs"
	shutsOut     = "route-shuts-out"
)

func (p *program) nacos() *cobra.Command {
	const long = "With no route, a namespace's id is the env, the group is the app, and the\ndataId is the file."
	const precedence = `A whole dataId comes first, then the longest prefix, and then the group. Among
equals, a route that names the namespace comes first.`
	routes := group("route", "Send a namespace to an env, or a group or a dataId to an app", precedence,
		p.command(spec{use: "list", short: "List the routes", examples: []string{"nacos route list"}}, listNacosRoutes),
		p.addNacosRoute(), p.removeNacosRoute())
	command := group("nacos", "Say where the configs of Nacos's clients are", long, routes, p.resolveNacosAddress())
	command.Aliases = nil
	return command
}

func listNacosRoutes(c *invocation) error {
	return show(c, adminapi.ListNacosRoutes, adminapi.None{}, func(list adminapi.NacosRouteList) {
		rows := rowsOf(list.Routes, func(r adminapi.StoredNacosRoute) []string {
			return []string{
				cmp.Or(r.Namespace, "*"), r.Group, when(r.App != "", "%s", cmp.Or(r.DataID, "*")),
				spellTarget(r.NacosRoute) + aside(when(r.NoScope, "no scope")), r.CreatedBy, clock(r.CreatedAt),
			}
		})
		c.table("There are no routes.", "NAMESPACE\tGROUP\tDATA ID\tLEADS TO\tBY\tSINCE", rows)
	})
}

func spellTarget(route adminapi.NacosRoute) string {
	if route.Env != "" {
		return "env " + route.Env
	}
	return "app " + route.App
}

func spellRoute(route adminapi.NacosRoute) string {
	return fmt.Sprintf("%s -> %s", route.Match(), spellTarget(route))
}

// routeFlags name a route, and say how it is changed.
type routeFlags struct {
	given adminapi.NacosMatch
	terms adminapi.ReroutingTerms
}

func (f *routeFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.given.Namespace, "namespace", "", "the namespace's `ID`; without it, a group in every namespace")
	flags.StringVar(&f.given.Group, "group", "", "the `GROUP`, which beside --data-id is DEFAULT_GROUP unless given")
	flags.StringVar(&f.given.DataID, "data-id", "", "a whole `DATAID`, or the start of one and then *")
	flags.BoolVar(&f.terms.Force, "force", false, "do it though configs that are served now would be missing or refused")
	flags.BoolVar(&f.terms.DryRun, "dry-run", false, "only say which configs would be missing or refused")
}

// match reads an empty namespace or group as Nacos does, so that no unset variable widens a route.
func (f *routeFlags) match(c *invocation) (adminapi.NacosMatch, error) {
	match := f.given
	if c.flags.Changed("namespace") {
		match.Namespace = cmp.Or(match.Namespace, nacosroute.Public)
	}
	if c.flags.Changed("group") {
		match.Group = cmp.Or(match.Group, nacosroute.DefaultGroup)
	}
	if c.flags.Changed("data-id") && match.DataID == "" {
		return match, usagef("--data-id is empty")
	}
	if match == (adminapi.NacosMatch{}) {
		return match, usagef("give --namespace, --group or --data-id")
	}
	return match, nil
}

// report prints the outcome of a change. done is what became of the route, such as "added".
func (f *routeFlags) report(c *invocation, outcome adminapi.Rerouting, err error, done string) error {
	switch refusalCode(err) {
	case losesConfigs, shutsOut:
		return fmt.Errorf("%w with --force", err)
	case "no-nacos-route":
		return fmt.Errorf("%w: name its namespace too, if 'rollcall nacos route list' shows one", err)
	case "route-exists":
		return fmt.Errorf("%w (--replace)", err)
	}
	if err != nil {
		return err
	}
	return c.print(outcome, func() {
		if len(outcome.Changed) == 0 {
			c.out.line("no change: the route is there already")
		}
		for _, route := range outcome.Changed {
			c.out.line("%s: %s%s", spellRoute(route), when(f.terms.DryRun, "would be "), done)
		}
		for _, address := range outcome.Missing {
			c.out.line("  %s missing: %s", cmp.Or(when(f.terms.DryRun, "would be"), "now"), address)
		}
		if more := outcome.MissingCount - len(outcome.Missing); more > 0 {
			c.out.line("  and %d more", more)
		}
		for _, shut := range outcome.ShutOut {
			c.out.line("  %s", describeShutOut(shut))
		}
		if f.terms.DryRun && !f.terms.Force && outcome.MissingCount+len(outcome.ShutOut) > 0 {
			c.out.line("So it would be refused without --force.")
		}
	})
}

func describeShutOut(shut adminapi.ShutOut) string {
	return fmt.Sprintf("the token %s has Nacos clients in %s, and may not read %s", shut.Token, shut.From, shut.To)
}

// refusalCode is the code of a refusal's phrase, or empty.
func refusalCode(err error) string {
	if refusal, refused := errors.AsType[*adminapi.Problem](err); refused && refusal.Phrase != nil {
		return refusal.Phrase.Code
	}
	return ""
}

func (p *program) addNacosRoute() *cobra.Command {
	var (
		flags   routeFlags
		route   adminapi.NacosRoute
		replace bool
	)
	command := p.command(spec{
		use: "add", short: "Add a route",
		long: "It is refused if a config that is served now would be missing at its new place.",
		examples: []string{
			"nacos route add --namespace 7f3a9c1e-52d4 --env prod",
			"nacos route add --group DEFAULT_GROUP --data-id 'shop*' --app shop",
		},
	}, func(c *invocation) (err error) {
		if route.NacosMatch, err = flags.match(c); err != nil {
			return err
		}
		if route.Env == "" && route.App == "" {
			return usagef("give --env for a namespace, or --app for a group or a dataId")
		}
		request := adminapi.NacosRouteAddition{
			Routes: []adminapi.NacosRoute{route}, Replace: replace, ReroutingTerms: flags.terms,
		}
		outcome, err := call(c, adminapi.AddNacosRoutes, withBody(request))
		return flags.report(c, outcome, err, "added")
	})
	command.Flags().StringVar(&route.Env, "env", "", "the `ENV` that the namespace leads to")
	command.Flags().StringVar(&route.App, "app", "", "the `APP` that the group or the dataId leads to")
	command.Flags().BoolVar(&replace, "replace", false, "replace a route for the same address")
	flags.add(command)
	return command
}

func (p *program) removeNacosRoute() *cobra.Command {
	var flags routeFlags
	command := p.command(spec{
		use: "remove", short: "Remove a route",
		long:     "Name it as it was added. It is refused if a config that is served now would be\nmissing.",
		examples: []string{"nacos route remove --group DEFAULT_GROUP --data-id 'shop*'"},
	}, func(c *invocation) error {
		match, err := flags.match(c)
		if err != nil {
			return err
		}
		request := adminapi.NacosRouteRemoval{Routes: []adminapi.NacosMatch{match}, ReroutingTerms: flags.terms}
		outcome, err := call(c, adminapi.RemoveNacosRoutes, withBody(request))
		return flags.report(c, outcome, err, "removed")
	})
	flags.add(command)
	return command
}

var destinationStates = map[string]string{
	"served": "served", "rollingOut": "only in the release that is rolling out",
	"noFile": "missing: the scope has no such file", "noScope": "missing: there is no such scope, or it is archived",
}

func (p *program) resolveNacosAddress() *cobra.Command {
	var query adminapi.NacosAddressQuery
	command := p.command(spec{
		use: "resolve DATAID", short: "Say where an address leads, and by which routes",
		examples: []string{"nacos resolve shop.yaml --namespace 7f3a9c1e-52d4"},
	}, func(c *invocation) error {
		query.DataID = c.args[0]
		return show(c, adminapi.ResolveNacosAddress, query, func(d adminapi.NacosDestination) {
			c.out.line("%s file:%s (%s)", d.Scope, d.File, destinationStates[d.State])
			for _, route := range d.Routes {
				c.out.line("  by the route %s", spellRoute(route))
			}
		})
	})
	command.Flags().StringVar(&query.Namespace, "namespace", nacosroute.Public, "the namespace's `ID`")
	command.Flags().StringVar(&query.Group, "group", nacosroute.DefaultGroup, "the `GROUP`")
	return command
}
