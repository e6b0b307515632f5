package spring

import (
	"fmt"
	"regexp"
	"slices"
)

var (
	activationKey = regexp.MustCompile(`^spring\.(config\.activate\.on-profile|profiles)(\[\d+])?$`)
	profileToken  = regexp.MustCompile(`[!&|()]|[^!&|()\s]+`)
)

// active says whether a document names no profile, or has a profile expression that the profiles meet.
func active(document properties, profiles []string) bool {
	conditional := false
	for _, member := range document {
		if !activationKey.MatchString(member.key) || member.value == "" {
			continue
		}
		conditional = true
		for _, text := range list(fmt.Sprint(member.value)) {
			if e := (expression{profileToken.FindAllString(text, maxTokens), profiles}); e.either() {
				return true
			}
		}
	}
	return !conditional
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
