package store

import (
	"regexp"
	"strings"
	"unicode"

	"gorm.io/gorm"
)

// holding narrows a query to the rows in which an expression holds the text, in any letter case.
// SQLite's lower knows only ASCII, and PostgreSQL's depends on the locale, so other letters are spelled in each case.
func holding(query *gorm.DB, expression, text string) *gorm.DB {
	text = Storable(text)
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && len(casesOf(r)) > 1 }) {
		return query.Where(`lower(`+expression+`) LIKE lower(?) ESCAPE '\'`, "%"+escapeLike.Replace(text)+"%")
	}
	var glob, regular strings.Builder
	for _, r := range text {
		cases := casesOf(r)
		if len(cases) > 1 || strings.ContainsRune("*?[", r) {
			glob.WriteString("[" + strings.Join(cases, "") + "]")
		} else {
			glob.WriteRune(r)
		}
		if len(cases) > 1 {
			regular.WriteString("(?:" + strings.Join(cases, "|") + ")")
		} else {
			regular.WriteString(regexp.QuoteMeta(cases[0]))
		}
	}
	if query.Name() == "sqlite" {
		return query.Where("("+expression+") GLOB ?", "*"+glob.String()+"*")
	}
	return query.Where("("+expression+") ~ ?", regular.String())
}

func casesOf(r rune) []string {
	cases := []string{string(r)}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		cases = append(cases, string(other))
	}
	return cases
}
