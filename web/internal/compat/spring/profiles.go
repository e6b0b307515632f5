package spring

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The keys that Spring itself acts on, each as one value or as a list.
var (
	activationKey = springKey(`config\.activate\.on[-_]?profile|profiles`)
	importKey     = springKey(`config\.import`)
	includeKey    = springKey(`profiles\.include`)
	activeKey     = springKey(`profiles\.(?:active|default)`)
	groupKey      = springKey(`profiles\.group(?:\.([^\[]+)|\.?\[([^]]+)])`)
)

var profileToken = regexp.MustCompile(`[!&|()]|[^!&|()\s]+`)

func springKey(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^spring\.(?:` + pattern + `)(?:\[\d+])?$`)
}

// values lists those of a key that are not empty.
func (p properties) values(key *regexp.Regexp) (values []string) {
	for _, member := range p {
		if member.isSprings() && member.value != "" && key.MatchString(member.key) {
			values = append(values, fmt.Sprint(member.value))
		}
	}
	return values
}

// isSprings spares most keys the regular expressions.
func (p property) isSprings() bool {
	_, found := cutPrefixFold(p.key, "spring.")
	return found
}

// groups has the values of each group of profiles.
func (p properties) groups() map[string][]string {
	groups := map[string][]string{}
	for _, member := range p {
		if !member.isSprings() {
			continue
		}
		if match := groupKey.FindStringSubmatch(member.key); match != nil {
			name := strings.Join(match[1:], "")
			groups[name] = append(groups[name], fmt.Sprint(member.value))
		}
	}
	return groups
}

// meets says whether profiles meet one of the expressions in some lists of them.
func meets(profiles, conditions []string) bool {
	for _, condition := range conditions {
		for _, text := range list(condition) {
			if e := (expression{profileToken.FindAllString(text, maxTokens), profiles}); e.either() {
				return true
			}
		}
	}
	return false
}

// maxTokens bounds the depth of an expression.
const maxTokens = 1000

// expression is what is left to read of one such as "prod & !(eu | us)".
type expression struct{ tokens, profiles []string }

func (e *expression) take(token string) bool {
	taken := len(e.tokens) > 0 && e.tokens[0] == token
	if taken {
		e.tokens = e.tokens[1:]
	}
	return taken
}

func (e *expression) either() bool {
	met := e.both()
	for e.take("|") {
		met = e.both() || met
	}
	return met
}

func (e *expression) both() bool {
	met := e.one()
	for e.take("&") {
		met = e.one() && met
	}
	return met
}

func (e *expression) one() bool {
	switch {
	case e.take("!"):
		return !e.one()
	case e.take("("):
		met := e.either()
		return e.take(")") && met
	case len(e.tokens) == 0:
		return false
	}
	name := e.tokens[0]
	return e.take(name) && slices.Contains(e.profiles, name)
}
