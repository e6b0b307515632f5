// Package spring serves the clients of Spring Cloud Config. A name is an app, a profile is an env, and a label is a version.
package spring

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

const (
	textType   = "text/plain;charset=UTF-8"
	binaryType = "application/octet-stream"
	// profileRule is validProfile in words.
	profileRule = "a profile has letters, digits and - _ . + @, and starts and ends with a letter or digit"
)

var (
	mergedView   = regexp.MustCompile(`^(.+)-([^-]+)\.(properties|yml|yaml|json)$`)
	validProfile = regexp.MustCompile(`^[A-Za-z0-9]([\w.+@-]*[A-Za-z0-9])?$`)
)

// Routes serves the config server's calls. It gives every caller the stable releases, with its overrides.
type Routes struct {
	compat.Door
	Fleet *fleet.Fleet
}

// Register adds the route below a base path.
func (r *Routes) Register(base gin.IRouter) { base.GET("/*path", r.Serve(r.serve)) }

// request names an environment. Its label is nil if it gave none.
type request struct {
	*gin.Context
	caller   *access.Principal
	name     string
	profiles []string
	label    *string
	// view is the extension of a merged view, and file the name of a plain file.
	view, file string
	// who is the client as the roll call lists it. It has no labels.
	who selector.Who
	// read are the scopes that its environment was last looked for in.
	read []*delivery.Held
}

func (r *Routes) serve(c *gin.Context) error {
	_, token, basic := c.Request.BasicAuth()
	if !basic {
		token = access.Bearer(c.GetHeader("Authorization"))
	}
	caller, err := r.Directory.Authenticate(c.Request.Context(), token)
	if token == "" {
		err = problem.Refuse(problem.Unauthorized, "no token was sent: give one as the password of HTTP Basic, with any user name")
	}
	caller, err = r.Admit(c, caller, err)
	if refused := problem.Final(err); refused != nil && refused.Code == problem.Unauthorized {
		answer := translate.Problem(refused)
		c.Header("WWW-Authenticate", `Basic realm="rollcall"`)
		c.Header("Content-Type", answer.ContentType(""))
		c.JSON(answer.Status, answer)
		return nil
	} else if err != nil {
		return err
	}
	q := &request{Context: c, caller: caller}
	if err := q.parse(); err != nil {
		return err
	}
	q.who = selector.WhoAt(q.instance(), compat.Sender(c), nil)
	r.Source.CatchUp(c.Request.Context())
	serve := r.serveProperties
	if q.file != "" {
		serve = r.serveFile
	}
	served, err := serve(q)
	if refused := problem.Final(err); err == nil {
		r.noteFetch(q, served)
	} else if refused != nil && refused.Code != problem.Unavailable {
		r.noteFailure(q)
	}
	return err
}

// serveProperties returns the scopes that its answer is made from.
func (r *Routes) serveProperties(q *request) ([]*delivery.Held, error) {
	found, err := r.environment(q)
	switch {
	case err != nil:
		return nil, err
	case q.view != "":
		return found.scopes, q.serveView(merge(found.sources))
	}
	q.serveEnvironment(found.scopes, found.sources)
	return found.scopes, nil
}

// segments splits the path before it decodes it, since a label's slash may come as %2F.
func (q *request) segments() []string {
	depth := strings.Count(strings.TrimSuffix(q.FullPath(), "*path"), "/")
	parts := strings.Split(strings.TrimSuffix(q.Request.URL.EscapedPath(), "/"), "/")
	parts = parts[min(depth, len(parts)):]
	for i, part := range parts {
		parts[i], _ = url.PathUnescape(part) // EscapedPath has encoded it
	}
	return parts
}

func (q *request) parse() error {
	parts := q.segments()
	if slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(strings.Split(slashes.Replace(part), "/"), "..") }) {
		return compat.BadRequest("the path holds '..'")
	}
	_, defaultLabel := q.GetQuery("useDefaultLabel")
	var profiles string
	switch count := len(parts); {
	case (count == 1 || count == 2) && mergedView.MatchString(parts[count-1]):
		match := mergedView.FindStringSubmatch(parts[count-1])
		if q.name, profiles, q.view = match[1], match[2], match[3]; count == 2 {
			q.label = &parts[0]
		}
	case count < 2:
		return problem.Refuse(problem.NotFound, "the path is /NAME/PROFILES[/LABEL[/FILE]] or [/LABEL]/NAME-PROFILES.EXTENSION")
	case count == 2 || defaultLabel:
		q.name, profiles, q.file = parts[0], parts[1], strings.Join(parts[2:], "/")
	default:
		q.name, profiles, q.label, q.file = parts[0], parts[1], &parts[2], strings.Join(parts[3:], "/")
	}
	q.profiles = list(profiles)
	if len(q.profiles) > maxCombinations {
		return tooManyCombinations()
	}
	if slices.ContainsFunc(q.profiles, func(profile string) bool { return !validProfile.MatchString(profile) }) {
		return compat.BadRequest(profileRule)
	}
	return nil
}

func list(text string) []string {
	parts := strings.Split(text, ",")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return parts
}

func (q *request) serveEnvironment(scopes []*delivery.Held, sources []source) {
	var revisions []string
	for _, held := range scopes {
		revisions = append(revisions, strconv.FormatInt(held.Scope.Stable, 10))
	}
	var version *string
	if revisions != nil {
		version = new(strings.Join(revisions, "+"))
	}
	if sources == nil { // the npm client fails on an empty list
		sources = []source{{Name: "empty"}}
	}
	if q.label != nil {
		q.label = new(slashes.Replace(*q.label))
	}
	q.PureJSON(http.StatusOK, struct {
		Name     string   `json:"name"`
		Profiles []string `json:"profiles"`
		Label    *string  `json:"label"`
		Version  *string  `json:"version"`
		State    *string  `json:"state"`
		Sources  []source `json:"propertySources"`
	}{slashes.Replace(q.name), q.profiles, q.label, version, nil, sources})
}

func (q *request) resolves() bool { return !strings.EqualFold(q.Query("resolvePlaceholders"), "false") }
