package web

import "github.com/rollcall-config/rollcall/web/internal/feed"

// Feed is the replica's follower of the database.
func (s *Server) Feed() *feed.Feed { return s.feed }

// Routes lists every registered route as "METHOD PATTERN".
func (s *Server) Routes() (routes []string) {
	for _, route := range s.router.Routes() {
		routes = append(routes, route.Method+" "+route.Path)
	}
	return routes
}
