package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"gorm.io/gorm/clause"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// UserNames lists all users, with their ids and names alone.
func (q Queries) UserNames() ([]User, error) { return all[User](q.db.Select("id", "name").Order("id")) }

// nameColumn holds users' names, each alone or as "NAME (token TOKEN)". With keys, it holds them in JSON, at any depth.
type nameColumn struct {
	table, column string
	keys          []string
}

// followsRenames lists the names that change with their user's, but for those of grants and groups.
// What tells of the past is not among them: the audit log, releases, probations and notifications.
var followsRenames = []nameColumn{
	{table: "tokens", column: "creator"},
	{table: "draft_changes", column: "author"},
	{table: "draft_heads", column: "author"},
	{table: "schedules", column: "author"},
	{table: "schedules", column: "publisher"},
	{table: "schedules", column: "terms", keys: []string{"user", "cancelledBy"}},
	{table: "reviews", column: "author"},
	{table: "reviews", column: "terms", keys: []string{"actor"}},
	{table: "review_notes", column: "author"},
	{table: "receipts", column: "user_name"},
	{table: "protections", column: "author"},
	{table: "schemas", column: "author"},
	{table: "retention", column: "author"},
	{table: "nacos_routes", column: "author"},
}

// RenameUser gives a user a name that is free, with all that is kept under the old one.
// The audit log's records so far keep the old name, and [Queries.FormerNames] says whose they are.
func (tx *Tx) RenameUser(user User, name string) error {
	old := user.Name
	user.Name = name
	// First, since it waits for the drafts that are being saved under the old name.
	if err := tx.SaveUser(&user); err != nil {
		return err
	}
	// Whoever had the name before may have asked about a write as they lost it.
	if err := tx.db.Where("user_name = ?", name).Delete(&Receipt{}).Error; err != nil {
		return err
	}
	for _, c := range followsRenames {
		if err := tx.renameIn(c, old, name); err != nil {
			return fmt.Errorf("renaming in %s.%s: %w", c.table, c.column, err)
		}
	}
	if err := tx.db.Exec("UPDATE grants SET subject = ? WHERE subject = ?", "user:"+name, "user:"+old).Error; err != nil {
		return err
	}
	if err := tx.renameMember(old, name); err != nil {
		return err
	}
	return tx.db.Exec(`INSERT INTO former_names (name, user_id, after_record, last_record) VALUES (?, ?,
		(SELECT coalesce(max(last_record), 0) FROM former_names WHERE name = ?),
		(SELECT coalesce(max(id), 0) FROM audit_records))`, old, user.ID, old).Error
}

const beforeToken = " (token "

func (tx *Tx) renameIn(c nameColumn, old, name string) error {
	if c.keys == nil {
		length := utf8.RuneCountInString(old)
		update := fmt.Sprintf("UPDATE %s SET %s = ? || substr(%[2]s, %d) WHERE %[2]s = ? OR substr(%[2]s, 1, %[4]d) = ?",
			c.table, c.column, length+1, length+len(beforeToken))
		return tx.db.Exec(update, name, old, old+beforeToken).Error
	}
	update := fmt.Sprintf("UPDATE %s SET %s = replace(%[2]s, ?, ?) WHERE replace(%[2]s, ?, '') <> %[2]s",
		c.table, c.column)
	for _, key := range c.keys {
		for _, end := range []string{`"`, beforeToken} {
			from, to := jsonStart(key, old)+end, jsonStart(key, name)+end
			if err := tx.db.Exec(update, from, to, from).Error; err != nil {
				return err
			}
		}
	}
	return nil
}

// jsonStart is a member of an object without its last quote.
// No text within a string matches it, as quotes are escaped there.
func jsonStart(key, value string) string {
	object, _ := json.Marshal(map[string]string{key: value}) // strings always encode
	return string(object[len(`{`) : len(object)-len(`"}`)])
}

func (tx *Tx) renameMember(old, name string) error {
	groups, err := tx.Groups()
	for _, group := range groups {
		if at := slices.Index(group.Members, old); at >= 0 {
			group.Members[at] = name
			slices.Sort(group.Members)
			if err := tx.SaveGroup(group); err != nil {
				return err
			}
		}
	}
	return err
}

// MoveLoginFailures counts the wrong passwords for one name against another.
func (tx *Tx) MoveLoginFailures(fromHash, toHash string) error {
	return tx.db.Model(&LoginFailure{}).Where("name_hash = ?", fromHash).Update("name_hash", toHash).Error
}

// FormerName says that the audit records under a name, with ids above AfterRecord and up to LastRecord, are those of
// the user who is called NameNow.
type FormerName struct {
	Name, NameNow           string
	AfterRecord, LastRecord int64
}

const formerNames = "former_names f JOIN users u ON u.id = f.user_id"

// byFormerName selects the audit records that the user with a name has made under other names.
const byFormerName = "EXISTS (SELECT 1 FROM " + formerNames + " WHERE u.name = ? AND f.name = audit_records.actor" +
	" AND audit_records.id > f.after_record AND audit_records.id <= f.last_record)"

// FormerNames finds who has given up any of these names.
func (q Queries) FormerNames(names []string) ([]FormerName, error) {
	const columns = "f.name, u.name AS name_now, f.after_record, f.last_record"
	return all[FormerName](q.db.Table(formerNames).Select(columns).Where("f.name IN ?", names))
}

type writerKey struct{}

// WithWriter lets writes under the context pass only while the user with that id has that name. A request can outlast
// a rename, and what it stored under the old name would belong to whoever takes that next.
func WithWriter(ctx context.Context, id int64, name string) context.Context {
	return context.WithValue(ctx, writerKey{}, User{ID: id, Name: name})
}

// checkWriter also holds up the writer's renaming until the transaction ends.
func (q Queries) checkWriter() error {
	writer, named := q.db.Statement.Context.Value(writerKey{}).(User)
	if !named {
		return nil
	}
	query := q.db.Select("id").Where("id = ? AND name = ?", writer.ID, writer.Name)
	if q.store.postgres {
		query = query.Clauses(clause.Locking{Strength: "KEY SHARE"})
	}
	_, found, err := first[User](query)
	if err == nil && !found {
		return problem.Refuse(problem.Conflict, "your user has just been renamed, so nothing was changed: try again")
	}
	return err
}
