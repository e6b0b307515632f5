package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// maxMarkedAnswer is how far into an answer a marker is looked for.
const maxMarkedAnswer = 64 << 10

// Request calls a URL, with no proxy and no redirects, and wants a 2xx answer.
func Request(method, address string) Hook {
	client := &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, call Call) error {
		request, err := http.NewRequestWithContext(ctx, method, address, nil)
		if err != nil {
			return errors.Unwrap(err)
		}
		// The rest of the URL may hold credentials.
		name := method + " " + request.URL.Host + request.URL.Path
		response, err := send(client, request)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = fmt.Errorf("%s: %w", name, failed.Err)
			if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
				return classified{err, ErrAbsent}
			}
			return classified{err, ErrUnready}
		}
		defer response.Body.Close()
		if response.StatusCode/100 == 2 {
			return findMarker(name, response.Body, call.Marker)
		}
		var output tail
		_, _ = io.Copy(&output, response.Body) // the status is the failure, however much of the body comes
		err = fmt.Errorf("%s answered %s", name, response.Status)
		switch response.StatusCode {
		case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			err = classified{err, ErrUnready}
		}
		output.data = withoutStamps(output.data)
		return output.failure(err)
	}
}

// send repeats a POST as one of an empty JSON object, if the application will have none without a content type.
// It does not start with that, since an application that expects no body may refuse one.
func send(client *http.Client, request *http.Request) (*http.Response, error) {
	response, err := client.Do(request)
	if err != nil || request.Method != http.MethodPost || response.StatusCode != http.StatusUnsupportedMediaType {
		return response, err
	}
	_ = response.Body.Close() // nothing more is wanted of it
	const object = "{}"
	again := request.Clone(request.Context())
	again.Body, again.ContentLength = io.NopCloser(strings.NewReader(object)), int64(len(object))
	again.Header.Set("Content-Type", "application/json")
	return client.Do(again)
}

// Spring Boot's errors start with their time, and WebFlux adds the request's id.
var (
	timestamp = regexp.MustCompile(`^\{"timestamp":("[-+:.\dTZ]+"|\d+),`)
	requestID = regexp.MustCompile(`,"requestId":"[-\da-f]+"`)
)

// withoutStamps makes one failure read the same each time and on each host. The roll call groups rejections by
// their text, and the agent knows by it that a reload still fails as before.
func withoutStamps(answer []byte) []byte {
	if !timestamp.Match(answer) {
		return answer
	}
	return requestID.ReplaceAll(timestamp.ReplaceAll(answer, []byte("{")), nil)
}

func findMarker(name string, answer io.Reader, marker string) error {
	if marker == "" {
		return nil
	}
	content, err := io.ReadAll(io.LimitReader(answer, maxMarkedAnswer))
	switch {
	case bytes.Contains(content, []byte(marker)):
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	}
	return fmt.Errorf("%w: the answer to %s lacks the marker", ErrStale, name)
}
