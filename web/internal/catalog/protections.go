package catalog

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Protected holds the patterns, in lower case, of the scopes whose publishes need review.
type Protected []access.Pattern

// LoadProtected reads all protections.
func LoadProtected(q store.Queries) (Protected, error) {
	rows, err := q.Protections()
	patterns := make([]string, len(rows))
	for i, row := range rows {
		patterns[i] = row.Scope
	}
	return ProtectedBy(patterns), err
}

// ProtectedBy takes the patterns of protections as they are stored.
func ProtectedBy(patterns []string) (protected Protected) {
	for _, pattern := range patterns {
		protected = append(protected, access.Pattern(access.Split(strings.ToLower(pattern))))
	}
	return protected
}

// Covers ignores letter case, so that an env named PROD is no way around review.
func (p Protected) Covers(scope wire.Scope) bool {
	folded := access.Split(strings.ToLower(scope.String()))
	return slices.ContainsFunc(p, func(pattern access.Pattern) bool { return pattern.Matches(folded) })
}

// Protections lists the protections that touch what the caller may read.
func Protections(q store.Queries, caller *access.Principal) (list adminapi.ProtectionList, err error) {
	rows, err := q.Protections()
	for _, row := range rows {
		if caller.CanWithin(access.View, access.Pattern(access.Split(row.Scope))) {
			list.Protections = append(list.Protections, DescribeProtection(row))
		}
	}
	return list, err
}

// DescribeProtection describes a protection.
func DescribeProtection(row store.Protection) adminapi.Protection {
	return adminapi.Protection{ProtectionRequest: adminapi.ProtectionRequest{Scope: row.Scope}, CreatedBy: row.Author, CreatedAt: row.Created.Time()}
}
