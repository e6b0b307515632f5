package metrics

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

type labels map[string]string

var (
	statusLabels = []string{
		"http_response_status_code", "http_status_code", "grpc_code", "grpc_status", "grpc_status_code", "rpc_grpc_status_code",
		"rpc_response_status_code", "rpc_status_code", "status_code", "statusCode", "code", "http_status", "response_code", "status",
		"status_class", "outcome",
	}
	pathLabels    = []string{"uri", "http_route", "route", "path", "handler", "endpoint", "url", "url_path", "http_target"}
	serviceLabels = []string{"grpc_service", "rpc_service", "grpc_method", "rpc_method", "service"}

	// failureWords has the six codes that OpenTelemetry's conventions for gRPC put down to a server, and then plain words.
	failureWords = []string{
		"unknown", "deadlineexceeded", "unimplemented", "internal", "unavailable", "dataloss",
		"servererror", "error", "failure", "failed",
	}
	failureNumbers = []string{"2", "4", "12", "13", "14", "15"}
	httpFailure    = regexp.MustCompile(`^5(\d\d|xx)\b`)

	// catchAlls are what routers call the requests that none of their routes took.
	catchAlls = []string{"", "*", "**", "unknown", "unmatched", "none", "other"}
	// usualProbe fits /healthz and /q/health/live, and neither /healthcare nor /live/{channel}.
	usualProbe = regexp.MustCompile(`(^|/)actuator(/|$)|^(q/)?healthz?/|` +
		`^((-|q|api|v\d+|internal|management)/)*_*(health[yz]?|read(yz?|iness)|live(z|ness)?|metrics|prometheus)([-_]?(check|probe))?$`)
)

func (l labels) first(names []string) (name, value string) {
	for _, name := range names {
		if value := l[name]; value != "" {
			return name, value
		}
	}
	return "", ""
}

// outcome says whether a series counts the server's own failures, and whether it tells at all.
func (l labels) outcome(p protocol) (failed, tells bool) {
	name, status := l.first(statusLabels)
	if name == "" {
		// OpenTelemetry gives a request that ended with no answer an error and no status.
		return l["error_type"] != "", l["error_type"] != ""
	}
	status = strings.ToLower(strings.ReplaceAll(status, "_", ""))
	if p == overRPC || strings.Contains(name, "rpc") {
		return slices.Contains(failureWords, status) || slices.Contains(failureNumbers, status), true
	}
	// Micrometer's UNKNOWN is a status that it could not learn.
	return httpFailure.MatchString(status) || status != "unknown" && slices.Contains(failureWords, status), true
}

// isStream is for calls whose duration is no latency.
func (l labels) isStream() bool {
	_, kind := l.first([]string{"grpc_type", "methodType"})
	return strings.Contains(strings.ToLower(kind), "stream")
}

// traffic is whose requests a series counts.
type traffic uint8

const (
	users traffic = iota
	probes
	// mixed series cannot tell the agent's requests from others.
	mixed
)

// ownPaths are those that the agent asks for, as [cleanPath] gives them.
type ownPaths []string

func pathsOf(addresses ...string) (paths ownPaths) {
	for _, address := range addresses {
		// Actuator's routes always have its prefix, so a plain /refresh is the application's own.
		if u, err := url.Parse(address); err == nil && address != "" && !strings.Contains(u.Path, "/actuator/") {
			paths = append(paths, cleanPath(u.Path))
		}
	}
	return paths
}

// cleanPath also takes a route such as "GET /orders/".
func cleanPath(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return strings.ToLower(strings.Trim(path[strings.LastIndexByte(path, ' ')+1:], "/"))
}

func (own ownPaths) trafficOf(l labels, p protocol) traffic {
	for _, name := range serviceLabels {
		if strings.Contains(l[name], "grpc.health.") || strings.Contains(l[name], "grpc.reflection.") {
			return probes
		}
	}
	if p == overRPC {
		return users
	}
	_, route := l.first(pathLabels)
	path := cleanPath(route)
	// A route may lack the prefix that the whole application is served under.
	isOwn := slices.ContainsFunc(own, func(asked string) bool { return strings.HasSuffix("/"+asked, "/"+path) })
	switch {
	case route != "" && path == "" && !isOwn:
		return users
	case slices.Contains(catchAlls, path): // also "/" where the health check asks for it, since users do too
		return mixed
	case isOwn || usualProbe.MatchString(path):
		return probes
	}
	return users
}
