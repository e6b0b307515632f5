package web

// Routes lists every registered route as "METHOD PATTERN".
func (s *Server) Routes() (routes []string) {
	for _, route := range s.router.Routes() {
		routes = append(routes, route.Method+" "+route.Path)
	}
	return routes
}
