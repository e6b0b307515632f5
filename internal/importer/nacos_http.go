package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"
)

// maxNacosAnswer bounds one answer: a page of configs with their contents, or a zip.
const maxNacosAnswer = 128 << 20

// NacosServer is a running Nacos. No error of its methods holds the password or the access token.
type NacosServer struct {
	http *http.Client
	// bases are the URLs that may be the one of its context path. Connect keeps the right one.
	bases          []*url.URL
	user, password string
	token          string
	// v3 says that it has the API of Nacos 3.
	v3 bool
}

// ParseNacos reads http://USER:PASSWORD@HOST:PORT/CONTEXT. A password that is given replaces the URL's.
func ParseNacos(text, password string, client http.Client) (*NacosServer, error) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the URL of Nacos is like http://USER@HOST:8848/nacos")
	}
	if address.RawQuery != "" {
		return nil, errors.New("the URL of Nacos takes no parameters: the password goes in ROLLCALL_IMPORT_SECRET")
	}
	inURL, _ := address.User.Password()
	// A redirect would take the password or the token elsewhere.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	s := &NacosServer{http: &client, user: cmp.Or(address.User.Username(), "nacos"), password: cmp.Or(password, inURL)}
	if address.User != nil && s.password == "" {
		return nil, errors.New("the URL names a user: put the password in ROLLCALL_IMPORT_SECRET")
	}
	base := &url.URL{Scheme: address.Scheme, Host: address.Host, Path: strings.TrimSuffix(address.Path, "/index.html")}
	if s.bases = []*url.URL{base}; strings.Trim(base.Path, "/") == "" {
		s.bases = []*url.URL{base.JoinPath("nacos"), base}
	}
	return s, nil
}

// nacosStatus is an answer other than 200. Its body is never quoted, since error pages repeat the request.
type nacosStatus int

func (s nacosStatus) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the answer is %d %s", int(s), http.StatusText(int(s))))
}

func isDenial(err error) bool {
	return errors.Is(err, nacosStatus(http.StatusUnauthorized)) || errors.Is(err, nacosStatus(http.StatusForbidden))
}

var (
	errNacosUnreachable = errors.New("cannot reach Nacos")
	errNotNacos         = errors.New("the answer is not as Nacos sends it")
)

func (s *NacosServer) get(ctx context.Context, path string, query url.Values) ([]byte, error) {
	if s.token != "" {
		query.Set("accessToken", s.token)
	}
	target := s.bases[0].JoinPath(path)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, s.unreachable(err)
	}
	return s.send(request)
}

func (s *NacosServer) getJSON(ctx context.Context, path string, query url.Values, into any) error {
	body, err := s.get(ctx, path, query)
	if err == nil && (!utf8.Valid(body) || json.Unmarshal(body, into) != nil) {
		return errNotNacos
	}
	return err
}

func (s *NacosServer) send(request *http.Request) ([]byte, error) {
	response, err := s.http.Do(request)
	if err != nil {
		return nil, s.unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, nacosStatus(response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxNacosAnswer+1))
	switch {
	case err != nil:
		return nil, s.unreachable(err)
	case len(body) > maxNacosAnswer:
		return nil, fmt.Errorf("the answer is larger than the limit of %d MiB", maxNacosAnswer>>20)
	}
	return body, nil
}

// unreachable leaves out the URL, and masks what a garbled answer may have repeated of the request.
func (s *NacosServer) unreachable(err error) error {
	if failed, is := errors.AsType[*url.Error](err); is {
		err = failed.Err
	}
	cause := err.Error()
	for _, secret := range []string{s.token, s.password} {
		if secret != "" {
			cause = strings.NewReplacer(secret, "…", url.QueryEscape(secret), "…").Replace(cause)
		}
	}
	return fmt.Errorf("%w at %s: %s", errNacosUnreachable, s.bases[0].Host, cause)
}

// logIn gets an access token, by the route of 1.x and 2.x or by that of 3.x.
func (s *NacosServer) logIn(ctx context.Context) (err error) {
	form := url.Values{"username": {s.user}, "password": {s.password}}.Encode()
	for _, path := range []string{"v3/auth/user/login", "v1/auth/users/login"} {
		request, failure := http.NewRequestWithContext(ctx, http.MethodPost, s.bases[0].JoinPath(path).String(),
			strings.NewReader(form))
		if failure != nil {
			return s.unreachable(failure)
		}
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		body, failure := s.send(request)
		var answer struct{ AccessToken string }
		if failure == nil && json.Unmarshal(body, &answer) == nil && answer.AccessToken != "" {
			s.token = answer.AccessToken
			return nil
		}
		err = moreTelling(err, cmp.Or(failure, errNotNacos))
	}
	return err
}

// moreTelling picks among the failures of several tries, most of which only say that a route is not there.
func moreTelling(first, second error) error {
	rank := func(err error) int {
		switch {
		case err == nil:
			return 0
		case isDenial(err):
			return 4
		case errors.Is(err, errNacosUnreachable):
			return 3
		case errors.Is(err, nacosStatus(http.StatusNotFound)), errors.Is(err, nacosStatus(http.StatusGone)):
			return 1
		}
		return 2
	}
	if rank(second) > rank(first) {
		return second
	}
	return first
}
