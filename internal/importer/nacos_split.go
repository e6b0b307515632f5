package importer

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// usualProfiles are the endings of a dataId that are taken for Spring profiles, beside the names of namespaces and
// envs. Any other ending, as in order-service, is part of the service's name.
var usualProfiles = strings.Fields(`default local dev develop development test testing sit uat fat qa perf demo beta
	pre preprod stage staging gray canary pro prd prod production online release`)

var cipherPrefix = regexp.MustCompile(`^cipher-(kms-)?(aes-)?(128-|256-)?`)

// stemOf is the service that a dataId is for: shop for shop, shop.yaml and shop-prod.yaml.
func stemOf(dataID string, profiles []string) string {
	stem := cipherPrefix.ReplaceAllString(dataID, "")
	// Nearly any word can follow a dot, as in com.example.service.
	if named, _ := format.ByName(stem); named.Structured() || named == format.XML || path.Ext(stem) == ".txt" {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	shortest := stem
	for _, profile := range profiles {
		cut := len(stem) - len(profile) - 1
		if cut > 0 && cut < len(shortest) && strings.EqualFold(stem[cut:], "-"+profile) {
			shortest = stem[:cut]
		}
	}
	return shortest
}

// splitter finds apps for the configs of the groups that are split, in one namespace.
type splitter struct {
	profiles []string
	// groups has the group that each app in use is for, by the app's name in lower case.
	groups map[string]string
	// families has the apps that routes or Nacos's appName give to the configs with one group and stem.
	families map[family][]string
}

type family struct{ group, stem string }

// split sends each config of the groups to split, unless a route for its dataId says where it goes, to an app.
func (n Nacos) split(r *Reading, placements []placement, profiles []string) {
	s := splitter{profiles, map[string]string{}, map[family][]string{}}
	var loose []*placement
	for i, p := range placements {
		route, _ := n.Routes.AppRoute(p.address)
		s.groups[strings.ToLower(p.home.App)] = p.Group
		switch {
		case route.DataID != "":
			s.groups[strings.ToLower(route.Target)] = p.Group
			s.join(p.NacosConfig, route.Target)
		case slices.Contains(n.Split, p.Group):
			s.join(p.NacosConfig, p.App)
			loose = append(loose, &placements[i])
		}
	}
	for _, p := range loose {
		app := s.appOf(p.NacosConfig)
		if err := wire.CheckScopePart(app); err != nil {
			r.Note(Warning, p.to.String(), p.ref().String(), "it stays with its group, as %v to be an app: a route "+
				"can send it to one", err)
			continue
		}
		s.groups[strings.ToLower(app)], p.to.App = p.Group, app
	}
}

func (s splitter) familyOf(config NacosConfig) family {
	return family{config.Group, stemOf(config.DataID, s.profiles)}
}

func (s splitter) join(config NacosConfig, app string) {
	f := s.familyOf(config)
	if wire.CheckScopePart(app) == nil && !slices.Contains(s.families[f], app) {
		s.families[f] = append(s.families[f], app)
	}
}

// appOf takes the config's appName, else the one app of its family, else its stem. Where another group has that
// app, it adds the group's name: that group's clients would get these files too.
func (s splitter) appOf(config NacosConfig) string {
	f := s.familyOf(config)
	app := f.stem
	if apps := s.families[f]; len(apps) == 1 {
		app = apps[0]
	}
	if wire.CheckScopePart(config.App) == nil {
		app = config.App
	}
	if cmp.Or(s.groups[strings.ToLower(app)], config.Group) != config.Group {
		return app + "-" + config.Group
	}
	return app
}
