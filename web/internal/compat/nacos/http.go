package nacos

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
)

const plainText = "text/plain;charset=UTF-8"

const (
	// logInEvery is short, since no refusal makes a client log in sooner.
	logInEvery = 10 * time.Minute
	// passLife leaves room for logins that fail.
	passLife = time.Hour
)

func (s *Server) registerHTTP(base gin.IRouter) {
	for _, path := range []string{"/v1/auth/users/login", "/v1/auth/login", "/v3/auth/user/login"} {
		base.POST(path, s.serve(s.logIn))
	}
	base.GET("/v1/cs/configs", s.serve(s.getConfig))
	base.POST("/v1/cs/configs/listener", s.serve(s.poll))
}

// serve reads a request's form, and answers the handler's error.
func (s *Server) serve(handler func(*gin.Context, client) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		began := time.Now()
		limitWriting(c, began.Add(5*time.Minute))
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxRequestSize)
		err := c.Request.ParseForm()
		switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
		case tooLarge:
			err = errTooLarge
		case err != nil: // its text could quote a part of the password
			err = problem.Refuse(problem.Invalid, "the request's parameters are not URL-encoded")
		default:
			err = handler(c, clientOf(c))
		}
		if err != nil && c.Request.Context().Err() == nil {
			s.refuse(c, began, statusFor, err)
		} else if err != nil {
			c.AbortWithStatus(http.StatusInternalServerError)
		}
	}
}

// limitWriting bounds the wait for a client that has stopped reading. The zero time lifts that.
func limitWriting(c *gin.Context, deadline time.Time) {
	_ = http.NewResponseController(c.Writer).SetWriteDeadline(deadline) // fails only once the connection has
}

func clientOf(c *gin.Context) client {
	labels := map[string]string{appLabel: c.GetHeader("Client-AppName"), tagLabel: c.GetHeader(tagLabel)}
	who := newClient(overHTTP, c.ClientIP(), compat.Sender(c), c.GetHeader("Client-Version"), labels)
	// npm's client never logs in, and sends its password each time.
	form := c.Request.Form
	who.credentials = showing(cmp.Or(form.Get("accessToken"), c.GetHeader("accessToken"), form.Get("password")))
	return who
}

// statusFor is the status that Nacos has for one of Rollcall's. It is never 404, which clients take for a
// missing config, or for a write that has worked.
func statusFor(status int) int {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return http.StatusForbidden
	case http.StatusUnprocessableEntity:
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func (s *Server) refuse(c *gin.Context, began time.Time, status func(int) int, err error) {
	answer := refusal.Of(c, err, s.Logger)
	s.slowDown(c.Request.Context(), began)
	c.Data(status(answer.Status), plainText, []byte(answer.Detail+"\n"))
}

// refuseRoute answers all that is not served.
func (s *Server) refuseRoute(c *gin.Context) {
	method, path := c.Request.Method, c.Request.URL.Path
	if method != http.MethodGet && strings.Contains(path, "/cs/") {
		s.refuse(c, time.Now(), statusFor, errReadOnly)
		return
	}
	s.refuse(c, time.Now(), func(int) int { return http.StatusNotImplemented }, errNotServed(method+" "+path))
}

// logIn gives a pass, and not the token itself: Java's client writes it into its log whenever a call fails.
func (s *Server) logIn(c *gin.Context, from client) error {
	from.credentials = showing(c.Request.Form.Get("password"))
	if access.IsPass(from.token) { // it would otherwise never end
		from.token = ""
	}
	who, err := s.admit(from, s.Source.CatchUp(c.Request.Context()))
	if err != nil {
		return err
	}
	pass := anonymousToken
	if who.rights != s.Anonymous {
		pass = s.Directory.Pass(who.rights, passLife)
	}
	c.JSON(http.StatusOK, gin.H{"accessToken": pass, "tokenTtl": int(logInEvery.Seconds()), "globalAdmin": false})
	return nil
}

func (s *Server) getConfig(c *gin.Context, from client) error {
	form := c.Request.Form
	for _, other := range []string{"search", "show", "beta", "export", "exportV2"} {
		if form.Has(other) {
			return errNotServed("the parameter " + other)
		}
	}
	at := address{DataID: form.Get("dataId"), Group: form.Get("group"), Tenant: form.Get("tenant")}
	found, err := s.get(c.Request.Context(), from, at)
	if err != nil {
		return err
	}
	if found.config == nil {
		c.Data(http.StatusNotFound, plainText, []byte(s.whyMissing(at)+"\n"))
		return nil
	}
	c.Header("Config-Type", found.config.kind())
	c.Header("Content-MD5", found.config.sums[0])
	c.Data(http.StatusOK, plainText, found.config.text)
	return nil
}
