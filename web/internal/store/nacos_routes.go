package store

import (
	"slices"

	"gorm.io/gorm/clause"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
)

// NacosRoute is a stored route.
type NacosRoute struct {
	Namespace string `gorm:"primaryKey"`
	GroupName string `gorm:"primaryKey"`
	DataID    string `gorm:"primaryKey"`
	Target    string
	Author    string
	Created   Millis
}

// Route is the route that the row holds.
func (r NacosRoute) Route() nacosroute.Route {
	match := nacosroute.Match{Namespace: r.Namespace, Group: r.GroupName, DataID: r.DataID}
	return nacosroute.Route{Match: match, Target: r.Target}
}

// NacosRoutes lists the routes with their authors, in the order of their matches.
func (q Queries) NacosRoutes() ([]NacosRoute, error) {
	rows, err := all[NacosRoute](q.db)
	slices.SortFunc(rows, func(a, b NacosRoute) int { return a.Route().Compare(b.Route().Match) })
	return rows, err
}

// NacosTable reads the routes for resolving.
func (q Queries) NacosTable() (*nacosroute.Table, error) {
	rows, err := q.db.Raw("SELECT namespace, group_name, data_id, target FROM nacos_routes").Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var routes []nacosroute.Route
	for rows.Next() {
		var route nacosroute.Route
		if err := rows.Scan(&route.Namespace, &route.Group, &route.DataID, &route.Target); err != nil {
			return nil, err
		}
		routes = append(routes, route)
	}
	return nacosroute.NewTable(routes...), rows.Err()
}

// SaveNacosRoutes stores routes with distinct matches, in place of any with the same. It checks nothing.
func (tx *Tx) SaveNacosRoutes(author string, routes ...nacosroute.Route) error {
	rows := make([]NacosRoute, len(routes))
	for i, route := range routes {
		match := route.Normalized()
		rows[i] = NacosRoute{match.Namespace, match.Group, match.DataID, route.Target, author, Now()}
	}
	if err := insert(tx.db.Clauses(clause.OnConflict{UpdateAll: true}), rows); err != nil {
		return err
	}
	return tx.countRouting()
}

// DeleteNacosRoutes deletes the routes that have these matches.
func (tx *Tx) DeleteNacosRoutes(matches ...nacosroute.Match) error {
	const remove = "DELETE FROM nacos_routes WHERE namespace = ? AND group_name = ? AND data_id = ?"
	for _, match := range matches {
		match = match.Normalized()
		if err := pipelined(tx.db).Exec(remove, match.Namespace, match.Group, match.DataID).Error; err != nil {
			return err
		}
	}
	return tx.countRouting()
}

// countRouting counts a change of routes as a change of the store, by which replicas learn of it.
func (tx *Tx) countRouting() error {
	tx.counters.Changes++
	return tx.db.Exec("UPDATE nacos_routing SET last_change = ?", tx.counters.Changes).Error
}

// News is what a count of changes may stand for, apart from changed scopes.
type News struct{ Purged, Rerouted bool }

// NewsSince says in one query what has happened since the store counted so many changes.
func (q Queries) NewsSince(changes int64) (news News, err error) {
	err = q.db.Raw(`SELECT EXISTS (SELECT 1 FROM purges WHERE last_change > ?) AS purged, last_change > ? AS rerouted
		FROM nacos_routing`, changes, changes).Scan(&news).Error
	return news, err
}
