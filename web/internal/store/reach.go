package store

import (
	"strings"

	"gorm.io/gorm"
)

// Reach selects the names that match some pattern of each of its lists. In a pattern, * stands for any text.
type Reach [][]string

var (
	escapeLike = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)
	escapeGlob = strings.NewReplacer("[", "[[]", "?", "[?]")
)

// limit narrows a query by a column or an expression, in which letter case counts.
func (r Reach) limit(query *gorm.DB, expression string) *gorm.DB {
	for _, patterns := range r {
		conditions, values := []string{"1 = 0"}, []any{}
		for _, pattern := range patterns {
			if query.Name() == "sqlite" { // its LIKE ignores case
				conditions, values = append(conditions, expression+" GLOB ?"), append(values, escapeGlob.Replace(pattern))
			} else {
				conditions, values = append(conditions, expression+" LIKE ?"), append(values, strings.ReplaceAll(escapeLike.Replace(pattern), "*", "%"))
			}
		}
		query = query.Where("("+strings.Join(conditions, " OR ")+")", values...)
	}
	return query
}
