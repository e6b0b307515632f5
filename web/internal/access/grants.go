package access

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// What a grant's subject starts with. The provider's groups are kept apart, so that naming one there gives nothing here.
const (
	userSubject  = "user:"
	groupSubject = "group:"
	ssoSubject   = "sso:"
)

var builtInGrant = store.Grant{Subject: userSubject + AdminUser, Role: Admin, Scope: Everywhere.String()}

// Groups lists all groups.
func Groups(q store.Queries, caller *Principal) (list adminapi.GroupList, err error) {
	if err := caller.CheckAdmin(); err != nil {
		return list, err
	}
	rows, err := q.Groups()
	for _, row := range rows {
		list.Groups = append(list.Groups, adminapi.Group(row))
	}
	return list, err
}

// SetGroup makes a group, or replaces its members.
func (d *Directory) SetGroup(ctx context.Context, caller *Principal, name string, members []string) (adminapi.Group, error) {
	if err := caller.CheckAdmin(); err != nil {
		return adminapi.Group{}, err
	}
	group := store.Group{Name: foldName(name)}
	if err := wire.CheckScopePart(group.Name); err != nil {
		return adminapi.Group{}, problem.Refuse(problem.Invalid, "the group's name %v", err).At("name")
	}
	err := d.write(ctx, func(tx *store.Tx) error {
		for _, name := range members {
			user, err := findUser(tx.Queries, name)
			if err != nil {
				return problem.At("members", err)
			}
			group.Members = append(group.Members, user.Name)
		}
		slices.Sort(group.Members)
		group.Members = slices.Compact(group.Members)
		if err := tx.SaveGroup(group); err != nil {
			return err
		}
		return caller.Record(tx.Queries, "group.set", "", "%s: %s", group.Name, strings.Join(group.Members, ", "))
	})
	return adminapi.Group(group), err
}

// DeleteGroup deletes a group with its grants, so that a later one of its name starts with none.
func (d *Directory) DeleteGroup(ctx context.Context, caller *Principal, name string) error {
	if err := caller.CheckAdmin(); err != nil {
		return err
	}
	name = foldName(name)
	return d.write(ctx, func(tx *store.Tx) error {
		found, err := tx.DeleteGroup(name)
		if err != nil {
			return err
		}
		if !found {
			return problem.Refuse(problem.NotFound, "there is no group %.100q", name)
		}
		if err := tx.DeleteGrants(groupSubject+name, ""); err != nil {
			return err
		}
		return caller.Record(tx.Queries, "group.delete", "", "%s", name)
	})
}

// Grants lists the grants on the scopes that the caller owns.
func Grants(q store.Queries, caller *Principal) (list adminapi.GrantList, err error) {
	rows, err := q.Grants()
	for _, row := range rows {
		if caller.Can(Own, Split(row.Scope)) {
			list.Grants = append(list.Grants, adminapi.Grant(row))
		}
	}
	return list, err
}

// SetGrant gives a subject a role, in place of any that it has on the same pattern. Nobody grants what they lack.
func (d *Directory) SetGrant(ctx context.Context, caller *Principal, given adminapi.Grant) (adminapi.Grant, error) {
	if !slices.Contains([]string{Viewer, Editor, Publisher, Owner, Admin}, given.Role) {
		return adminapi.Grant{}, problem.Refuse(problem.Invalid, "%.40q is no role to grant: use viewer, editor, publisher, owner or admin", given.Role)
	}
	row := store.Grant{Role: given.Role, Reveal: given.Reveal && given.Role != Admin}
	err := d.changeGrant(ctx, caller, given.Subject, given.Scope, func(tx *store.Tx, subject, scope string, _ bool) error {
		if row.Subject, row.Scope = subject, scope; row.Role == Admin && scope != Everywhere.String() {
			return problem.Refuse(problem.Invalid,
				"the role admin is granted on */*/* only; for some scopes, grant owner").At("scope")
		}
		if err := checkMayGrant(caller, row); err != nil {
			return err
		}
		if err := tx.SaveGrant(row); err != nil {
			return err
		}
		return caller.Record(tx.Queries, "grant.set", scope, "%s: %s%s", subject, row.Role, map[bool]string{true: ", reveal"}[row.Reveal])
	})
	return adminapi.Grant(row), err
}

// DeleteGrant takes a grant away.
func (d *Directory) DeleteGrant(ctx context.Context, caller *Principal, query adminapi.GrantQuery) error {
	return d.changeGrant(ctx, caller, query.Subject, query.Scope, func(tx *store.Tx, subject, scope string, exists bool) error {
		if !exists {
			return problem.Refuse(problem.NotFound, "%s has no grant on %s", subject, scope)
		}
		if err := tx.DeleteGrants(subject, scope); err != nil {
			return err
		}
		return caller.Record(tx.Queries, "grant.delete", scope, "%s", subject)
	})
}

func (d *Directory) changeGrant(ctx context.Context, caller *Principal, subject, scope string, change func(tx *store.Tx, subject, scope string, exists bool) error) error {
	pattern, err := ParsePattern(scope)
	if err != nil {
		return problem.At("scope", err)
	}
	if err := caller.Check(Own, wire.Scope(pattern)); err != nil {
		return err
	}
	return d.write(ctx, func(tx *store.Tx) error {
		subject, err := findSubject(tx.Queries, subject)
		if err != nil {
			return problem.At("subject", err)
		}
		rows, err := tx.Grants()
		if err != nil {
			return err
		}
		at := slices.IndexFunc(rows, func(row store.Grant) bool { return row.Subject == subject && row.Scope == pattern.String() })
		if at >= 0 && rows[at].Role == Admin {
			if err := checkMayGrant(caller, rows[at]); err != nil {
				return err
			}
		}
		return change(tx, subject, pattern.String(), at >= 0)
	})
}

func checkMayGrant(caller *Principal, row store.Grant) error {
	switch {
	case row.Role == Admin:
		return caller.CheckAdmin()
	case row.Reveal:
		return caller.Check(Reveal, Split(row.Scope))
	}
	return nil
}

// findSubject checks a subject, and gives its one spelling.
func findSubject(q store.Queries, subject string) (string, error) {
	if name, is := strings.CutPrefix(subject, userSubject); is {
		user, err := findUser(q, name)
		if user.Name == AdminUser {
			return "", problem.Refuse(problem.Invalid, "the user admin is always an admin; it can be disabled instead")
		}
		return userSubject + user.Name, err
	}
	if name, is := strings.CutPrefix(subject, groupSubject); is {
		groups, err := q.Groups()
		if err == nil && !slices.ContainsFunc(groups, func(group store.Group) bool { return group.Name == foldName(name) }) {
			err = problem.Refuse(problem.NotFound, "there is no group %.100q; for one of the single sign-on provider, write sso:NAME", name)
		}
		return groupSubject + foldName(name), err
	}
	if name, is := strings.CutPrefix(subject, ssoSubject); is && name != "" && !strings.ContainsFunc(name, unicode.IsControl) {
		return subject, nil
	}
	return "", problem.Refuse(problem.Invalid, "%.100q is no subject: write user:NAME, group:NAME or sso:NAME", subject)
}
