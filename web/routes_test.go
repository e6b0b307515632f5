package web_test

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Who is let in, as lists of callers. All but admin have their role on shop/*/* alone. "other" owns
// another app, "stranger" has no grant, and "revealer" is a viewer who may reveal.
const (
	admins     = "admin"
	owners     = admins + " owner"
	publishers = owners + " publisher"
	editors    = publishers + " editor"
	viewers    = editors + " viewer revealer"
	members    = viewers + " other stranger"
	callers    = members + " client other-client monitor"
	anyone     = callers + " nobody other-install"
	clients    = admins + " client"

	inScope   = " /api/v1/scopes/:app/:version/:env"
	forClient = " /client/v1/scopes/:app/:version/:env"

	disconfQuery = "?app=shop&version=1.0&env=prod&key=x"
)

// A rule has the query or the body that a route needs to come as far as its check of rights.
type rule struct{ admits, input string }

var routeRules = map[string]rule{
	"GET /healthz": {anyone, ""}, "HEAD /healthz": {anyone, ""}, "GET /readyz": {anyone, ""}, "HEAD /readyz": {anyone, ""},
	"GET /metrics": {admins + " monitor", ""},

	"GET /client/v1/info":               {clients + " other-client", ""},
	"GET" + forClient + "/release":      {clients, ""},
	"GET" + forClient + "/socket":       {clients, ""},
	"GET" + forClient + "/stream":       {clients, ""},
	"POST" + forClient + "/reports":     {clients, ""},
	"GET" + forClient + "/files/*name":  {clients, ""},
	"HEAD" + forClient + "/files/*name": {clients, ""},
	"GET" + forClient + "/items/*name":  {clients, ""},
	"HEAD" + forClient + "/items/*name": {clients, ""},

	"GET /disconf/:token/api/zoo/hosts":          {clients + " other-client", ""},
	"GET /disconf/:token/api/zoo/prefix":         {clients + " other-client", ""},
	"GET /disconf/:token/api/config/file":        {clients, disconfQuery},
	"GET /disconf/:token/api/config/item":        {clients, disconfQuery},
	"GET /disconf/:token/api/config/list":        {clients, disconfQuery},
	"GET /disconf/:token/api/config/simple/list": {clients, disconfQuery},

	"GET /apollo/:env/t/:token/services/config":                  {clients + " other-client", ""},
	"GET /apollo/:env/t/:token/configs/:app/:cluster/:namespace": {clients, ""},
	"GET /apollo/:env/t/:token/configfiles/*path":                {clients, ""},
	"GET /apollo/:env/t/:token/notifications/v2":                 {clients, "?appId=shop&cluster=1.0"},
	// These take a signature, and no token.
	"GET /apollo/:env/services/config":                  {anyone, ""},
	"GET /apollo/:env/configs/:app/:cluster/:namespace": {"", ""},
	"GET /apollo/:env/configfiles/*path":                {"", ""},
	"GET /apollo/:env/notifications/v2":                 {"", "?appId=shop&cluster=1.0"},

	"GET /spring/*path": {clients, ""},

	"GET /api/v1/openapi.json":         {members, ""},
	"GET /api/v1/session/methods":      {anyone, ""},
	"GET /api/v1/session/sso":          {anyone, ""},
	"GET /api/v1/session/sso/callback": {anyone, ""},
	"POST /api/v1/session":             {anyone, ""},
	"GET /api/v1/session":              {callers, ""},
	"DELETE /api/v1/session":           {members, ""},
	"POST /api/v1/writes/:id/settle":   {members, ""},
	"PUT /api/v1/session/password":     {members, ""},

	"GET /api/v1/tokens":                  {members, ""},
	"POST /api/v1/tokens":                 {admins + " revealer", `{"name":"x","role":"client","scopes":["shop/*/*"]}`},
	"DELETE /api/v1/tokens/:name":         {members, ""},
	"POST /api/v1/tokens/:name/rotate":    {members, ""},
	"DELETE /api/v1/tokens/:name/overlap": {members, ""},
	"POST /api/v1/tokens/:name/hand-over": {members, ""},
	"GET /api/v1/users/:name/handover":    {admins, ""},
	"GET /api/v1/users":                   {admins, ""},
	"POST /api/v1/users":                  {admins, ""},
	"PUT /api/v1/users/:name":             {admins, ""},
	"POST /api/v1/users/:name/rename":     {admins, ""},
	"POST /api/v1/users/:name/password":   {admins, ""},
	"GET /api/v1/groups":                  {admins, ""},
	"PUT /api/v1/groups/:name":            {admins, ""},
	"DELETE /api/v1/groups/:name":         {admins, ""},
	"GET /api/v1/grants":                  {members, ""},
	"PUT /api/v1/grants":                  {owners, `{"subject":"sso:x","role":"viewer","scope":"shop/*/*"}`},
	"DELETE /api/v1/grants":               {owners, "?subject=sso:x&scope=shop/*/*"},
	"GET /api/v1/audit":                   {owners + " other", ""},
	"GET /api/v1/audit/export":            {owners + " other", ""},

	"GET /api/v1/protections":    {members, ""},
	"PUT /api/v1/protections":    {owners, `{"scope":"shop/*/x"}`},
	"DELETE /api/v1/protections": {owners, "?scope=shop/*/x"},
	"GET /api/v1/reviews":        {members, ""},
	"GET /api/v1/reviews/:id":    {members, ""},
	"POST /api/v1/reviews/:id":   {members, ""},

	"GET /api/v1/nacos/routes":         {members, ""},
	"POST /api/v1/nacos/routes":        {admins, ""},
	"POST /api/v1/nacos/routes/remove": {admins, ""},
	"GET /api/v1/nacos/resolve":        {viewers, "?namespace=prod&group=shop&dataId=x"},

	"GET /api/v1/targets":                    {admins, ""},
	"PUT /api/v1/targets/:name":              {admins, ""},
	"DELETE /api/v1/targets/:name":           {admins, ""},
	"POST /api/v1/targets/:name/test":        {admins, ""},
	"GET /api/v1/notifications":              {admins, ""},
	"POST /api/v1/notifications/:id/retry":   {admins, ""},
	"POST /api/v1/notifications/:id/dismiss": {admins, ""},
	"GET /api/v1/status":                     {admins, ""},
	"GET /api/v1/znodes":                     {admins, ""},
	"GET /api/v1/backup":                     {admins, ""},
	"GET /api/v1/services":                   {viewers + " other", ""},

	"GET /api/v1/scopes":               {members, ""},
	"POST /api/v1/scopes":              {editors, `{"name":"shop/x"}`},
	"GET /api/v1/releases":             {members, ""},
	"GET /api/v1/search":               {members, "?q=x"},
	"GET /api/v1/overview":             {members, ""},
	"POST /api/v1/apply":               {editors, `{"dryRun":true,"scopes":[{"scope":"shop/x"}]}`},
	"POST /api/v1/drift":               {viewers, `{"scopes":[{"scope":"shop/x"}]}`},
	"GET /api/v1/apps/:app/envs":       {members, ""},
	"GET /api/v1/apps/:app/schemas":    {viewers, ""},
	"PUT /api/v1/apps/:app/schemas":    {owners, ""},
	"DELETE /api/v1/apps/:app/schemas": {owners, ""},
	"GET /api/v1/retention":            {admins, ""},
	"PUT /api/v1/retention":            {admins, ""},
	"POST /api/v1/retention/forecast":  {admins, ""},
	"GET /api/v1/plans":                {members, ""},
	"PUT /api/v1/plans/:env":           {admins, ""}, // or an owner of that env in every app
	"DELETE /api/v1/plans/:env":        {admins, ""},

	"GET" + inScope:                         {viewers, ""},
	"POST" + inScope + "/archive":           {owners, ""},
	"POST" + inScope + "/unarchive":         {owners, ""},
	"GET" + inScope + "/entries":            {viewers, ""},
	"GET" + inScope + "/overrides":          {viewers, ""},
	"GET" + inScope + "/entry":              {viewers + " client", ""},
	"POST" + inScope + "/reveal":            {admins + " revealer", ""},
	"POST" + inScope + "/releases":          {editors, ""},
	"GET" + inScope + "/releases":           {viewers, ""},
	"GET" + inScope + "/key-history":        {viewers, ""},
	"GET" + inScope + "/diff":               {viewers, ""},
	"POST" + inScope + "/rollback":          {editors, ""},
	"GET" + inScope + "/draft":              {viewers, ""},
	"PUT" + inScope + "/draft":              {editors, ""},
	"POST" + inScope + "/draft/settle":      {editors, ""},
	"DELETE" + inScope + "/draft":           {editors, ""},
	"POST" + inScope + "/check":             {editors, ""},
	"GET" + inScope + "/usage":              {viewers, ""},
	"GET" + inScope + "/compare":            {viewers, ""},
	"POST" + inScope + "/import":            {editors, ""},
	"POST" + inScope + "/promote":           {editors, ""},
	"GET" + inScope + "/specific":           {viewers, ""},
	"POST" + inScope + "/specific":          {publishers, ""},
	"GET" + inScope + "/export":             {viewers, ""},
	"GET" + inScope + "/instances":          {viewers, ""},
	"GET" + inScope + "/progress":           {viewers, ""},
	"POST" + inScope + "/plan-preview":      {viewers, ""},
	"POST" + inScope + "/rollout":           {publishers, ""},
	"POST" + inScope + "/keep":              {publishers, ""},
	"POST" + inScope + "/instances/dismiss": {publishers, ""},
	"GET" + inScope + "/schedules":          {viewers, ""},
	"DELETE" + inScope + "/schedules/:id":   {editors, ""},

	"GET" + inScope + "/schedules/:id":        {viewers, ""},
	"POST" + inScope + "/schedules/:id/draft": {editors, ""},

	"GET" + inScope + "/purge":        {owners, ""},
	"POST" + inScope + "/purge":       {owners, ""},
	"GET" + inScope + "/entry/purge":  {owners, ""},
	"POST" + inScope + "/entry/purge": {owners, ""},
}

func TestEveryRouteLetsInJustTheCallersOfItsRule(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	all := map[string]*replica{
		"admin": r, "nobody": r.as(""), "stranger": r.newUser("stranger"), "monitor": r.newToken("monitor", "monitor"),
		"revealer": r.newUser("revealer", "viewer shop/*/* reveal"), "other": r.newUser("other", "owner pay/*/* reveal"),
		"client": r.newToken("client", "client", "shop/*/*"), "other-client": r.newToken("other-client", "client", "pay/*/*"),
		"other-install": r.as(start(t, embedded(t)).newToken("admin", "admin").token),
	}
	for _, role := range []string{"viewer", "editor", "publisher", "owner"} {
		all[role] = r.newUser(role, role+" shop/*/*")
	}
	for route := range routeRules {
		if !slices.Contains(r.routes, route) {
			t.Errorf("%s has a rule, and is not registered", route)
		}
	}
	// A logout ends the token that calls it. The scope does not exist, so that no other call changes what the next finds.
	const logOut = "DELETE /api/v1/session"
	routes := append(slices.DeleteFunc(slices.Clone(r.routes), func(route string) bool { return route == logOut }), logOut)
	fill := strings.NewReplacer(":app", "shop", ":version", "1.0", ":env", "prod", ":name", "x", "*name", "x", ":id", "1", ":cluster", "1.0", "*path", "shop/prod/x")
	for _, route := range routes {
		rule, ruled := routeRules[route]
		if !ruled {
			t.Errorf("%s has no rule", route)
			continue
		}
		method, pattern, _ := strings.Cut(route, " ")
		path, body := fill.Replace(pattern), rule.input
		if strings.HasPrefix(body, "?") {
			path, body = path+body, ""
		}
		for name, caller := range all {
			answer := caller.send(method, strings.Replace(path, ":token", cmp.Or(caller.token, "none"), 1), body)
			admitted := answer.status != http.StatusUnauthorized && answer.status != http.StatusForbidden
			if admitted != slices.Contains(strings.Fields(rule.admits), name) || answer.status >= 500 {
				t.Errorf("%s as %s: %d %.200s", route, name, answer.status, answer.body)
			}
		}
	}
}
