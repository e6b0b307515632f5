package upgrade

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// The holders of tokens. Only those with a right on all scopes see the app pay.
const (
	admin     = "admin"
	owner     = "olga"
	publisher = "paula"
	// narrow publishes some apps, and may reveal no secret.
	narrow   = "pete"
	editor   = "eddie"
	viewer   = "vera"
	instance = "instances"
)

var grants = []struct {
	user, role string
	reveal     bool
	scopes     []string
}{
	{owner, "owner", true, []string{"*/*/*"}},
	{publisher, "publisher", true, []string{"*/*/*"}},
	{narrow, "publisher", false, []string{"common/*/*", "shop/*/*", "legacy/*/*"}},
	{editor, "editor", true, []string{"common/*/*", "shop/*/*", "legacy/*/*"}},
	{viewer, "viewer", false, []string{"shop/*/*"}},
}

// team holds a token for each of its members.
type team map[string]string

func (m team) client(server *rig.Server, user string) *adminapi.Client {
	return &adminapi.Client{Servers: []string{server.URL}, Token: m[user]}
}

func hire(t *testing.T, site *rig.Site, server *rig.Server) team {
	members := team{admin: site.AdminToken, instance: site.ClientToken()}
	for _, grant := range grants {
		user := do(t, site.Admin(), adminapi.CreateUser, with(adminapi.UserRequest{Name: grant.user}))
		for _, scope := range grant.scopes {
			given := adminapi.Grant{Subject: "user:" + grant.user, Role: grant.role, Scope: scope, Reveal: grant.reveal}
			do(t, site.Admin(), adminapi.SetGrant, with(given))
		}
		members[grant.user] = personalToken(t, server, user)
	}
	return members
}

func personalToken(t *testing.T, server *rig.Server, user adminapi.NewPassword) string {
	var session adminapi.Session
	var token adminapi.NewToken
	var cookies []*http.Cookie
	post := func(path string, body, into any) {
		request, err := http.NewRequest(http.MethodPost, server.URL+path, strings.NewReader(spell(body)))
		must(t, err)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set(adminapi.CSRFHeader, session.CSRFToken)
		for _, cookie := range cookies {
			request.AddCookie(cookie)
		}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		equal(t, "the status of "+path, response.StatusCode, http.StatusOK)
		must(t, json.NewDecoder(response.Body).Decode(into))
		cookies = response.Cookies()
	}
	post(adminapi.LogIn.Path, adminapi.Credentials{Username: user.Name, Password: user.Password}, &session)
	post(adminapi.CreateToken.Path, adminapi.TokenTerms{Name: user.Name + "-own", Role: "personal"}, &token)
	return token.Secret
}
