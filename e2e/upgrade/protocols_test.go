package upgrade

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// disconfSession is random in each answer.
var disconfSession = regexp.MustCompile(`"sessionId":"[^"]*"`)

// phraseOfRefusal is the last field of a refusal, which the released server lacks.
var phraseOfRefusal = regexp.MustCompile(`,"phrase":\{.*\}(\}\s*)$`)

// served is a replica's answer to a client.
type served struct {
	Status int
	Body   string
}

// readByEveryProtocol asks one replica for a scope as each kind of client does.
func (s *stock) readByEveryProtocol(server *rig.Server, scope string) map[string]served {
	s.t.Helper()
	name, token := at(scope), s.team[instance]
	own := server.URL + wire.ScopePath(name.Scope())
	apollo := fmt.Sprintf("%s/apollo/%s/t/%s", server.URL, name.Env, token)
	disconf := fmt.Sprintf("%s/disconf/%s/api/config", server.URL, token)
	query := fmt.Sprintf("?app=%s&version=%s&env=%s", name.App, name.Version, name.Env)
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("any:"+token))
	answers := map[string]served{"stream": s.firstEvent(own + wire.StreamRoute)}
	for protocol, response := range map[string]rig.Response{
		"pull":            rig.Get(own+wire.PullRoute, token),
		"a member's pull": rig.Get(own+wire.PullRoute+"?instance=web1", token),
		"file":            rig.Get(own+wire.FilesRoute+settings, token),
		"Apollo":          rig.Get(apollo+"/configs/"+name.App+"/default/application", ""),
		"Apollo's file":   rig.Get(apollo+"/configfiles/json/"+name.App+"/default/application", ""),
		"disconf":         rig.Get(disconf+"/file"+query+"&key="+settings, ""),
		"disconf's list":  rig.Get(disconf+"/list"+query, ""),
		"Spring":          rig.Get(server.URL+"/spring/"+name.App+"/"+name.Env, "", "Authorization", basic),
	} {
		body := phraseOfRefusal.ReplaceAllString(response.Body, "$1")
		answers[protocol] = served{response.Status, disconfSession.ReplaceAllString(body, "")}
	}
	return answers
}

func (s *stock) firstEvent(url string) served {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.team[instance])
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	for lines := bufio.NewReader(response.Body); response.StatusCode == http.StatusOK; {
		line, err := lines.ReadString('\n')
		must(s.t, err)
		if data, found := strings.CutPrefix(line, "data: "); found {
			return served{response.StatusCode, data}
		}
	}
	return served{Status: response.StatusCode}
}
