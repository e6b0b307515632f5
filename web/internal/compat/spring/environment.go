package spring

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// maxActivated bounds the profiles that files include, or name in groups.
const maxActivated = 100

// environment is what a request is served.
type environment struct {
	// The highest come first in both.
	scopes  []*delivery.Held
	sources []source
}

// environment reads the scopes of the request's profiles, and again while their files activate more.
func (r *Routes) environment(q *request) (environment, error) {
	// The Java client first asks for the default profile, to learn the others. It then asks for those itself.
	learning := strings.EqualFold(q.profiles[0], noProfile)
	active := activation{named: slices.Clone(q.profiles), groups: map[string][]string{}}
	for profiles := active.profiles(); ; {
		scopes, err := r.scopes(q, profiles)
		if err != nil {
			return environment{}, err
		}
		q.read = scopes
		documents, err := load(repository{scopes, q.apps(), lastFirst(profiles), q.who}, learning)
		if err == nil && !learning {
			err = active.add(documents)
		}
		if err != nil {
			return environment{}, err
		}
		before := profiles
		if profiles = active.profiles(); slices.Equal(profiles, before) {
			return environment{scopes, sourcesOf(documents)}, nil
		}
	}
}

// activation is the profiles that the request and its files have named so far. It only grows.
type activation struct {
	// named are the request's, and then the included ones, which so win.
	named  []string
	groups map[string][]string
	// activated holds those that files have named.
	activated []string
}

// profiles has each group's members right after it, and no profile twice.
func (a *activation) profiles() (profiles []string) {
	var expand func(names []string)
	expand = func(names []string) {
		for _, name := range names {
			if !slices.Contains(profiles, name) {
				profiles = append(profiles, name)
				expand(a.groups[name])
			}
		}
	}
	expand(a.named)
	return profiles
}

// add takes the includes and groups of documents, the highest first.
func (a *activation) add(documents []*document) error {
	placeholders := &lazyResolver{documents: documents}
	for _, d := range documents {
		if err := d.checkActivation(); err != nil {
			return err
		}
		if d.conditional || d.file.namesProfile {
			continue
		}
		included, err := a.read(d, d.Properties.values(includeKey), placeholders)
		if err != nil {
			return err
		}
		a.named = append(a.named, included...)
		for name, members := range d.Properties.groups() {
			if _, defined := a.groups[name]; defined {
				continue
			}
			if a.groups[name], err = a.read(d, members, placeholders); err != nil {
				return err
			}
		}
	}
	return nil
}

// read takes values that are lists of profiles.
func (a *activation) read(d *document, values []string, placeholders *lazyResolver) (profiles []string, err error) {
	for _, value := range values {
		if value, err = placeholders.resolve(value); err != nil {
			return nil, err
		}
		for _, profile := range list(value) {
			switch {
			case profile == "":
				continue
			case !validProfile.MatchString(profile):
				return nil, d.refuse("includes or groups a profile with an invalid name: " + profileRule)
			case !slices.Contains(a.activated, profile):
				a.activated = append(a.activated, profile)
			}
			if len(a.activated) > maxActivated {
				return nil, d.refuse(fmt.Sprintf("is past the limit of %d profiles in includes and groups", maxActivated))
			}
			profiles = append(profiles, profile)
		}
	}
	return profiles, nil
}

// checkActivation refuses what Spring Boot does: a choice of profiles that itself depends on a profile.
func (d *document) checkActivation() error {
	const advice = ": move it to a document that has no profile"
	switch {
	case d.conditional && (d.Properties.values(includeKey) != nil || len(d.Properties.groups()) > 0):
		return d.refuse("has spring.profiles.include or .group in a document that a profile activates" + advice)
	case d.file.namesProfile && (d.Properties.values(includeKey) != nil || d.Properties.values(activeKey) != nil):
		return d.refuse("has spring.profiles.include, .active or .default, and is the file of a profile" + advice)
	}
	return nil
}

// lazyResolver merges its documents only once a placeholder needs them.
type lazyResolver struct {
	documents []*document
	resolver  *resolver
}

func (l *lazyResolver) resolve(text string) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	if l.resolver == nil {
		l.resolver = newResolver(merge(sourcesOf(l.documents)))
	}
	return l.resolver.resolve(text)
}
