package feed

import "github.com/rollcall-config/rollcall/internal/nacosroute"

// routing is the Nacos routes as of one look.
type routing struct {
	table    *nacosroute.Table
	replaced chan struct{}
}

// NacosRoutes is the routes as of the last look. It is never nil, and never waits.
//
// The scopes may be newer. So a file that has been deleted or edited after its route was sent elsewhere may show so
// while the old route does: resolve again after [Feed.CatchUp] before telling a client that it is missing or changed.
func (f *Feed) NacosRoutes() *nacosroute.Table { return f.routing.Load().table }

// NacosRoutesChanged closes when the routes next change. Call it before NacosRoutes, so as to miss no change.
func (f *Feed) NacosRoutesChanged() <-chan struct{} { return f.routing.Load().replaced }

// reroute puts a table in force. Only look calls it.
func (f *Feed) reroute(table *nacosroute.Table) {
	if old := f.routing.Load(); !old.table.Equal(table) {
		f.routing.Store(&routing{table, make(chan struct{})})
		close(old.replaced)
	}
}
