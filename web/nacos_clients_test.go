package web_test

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/web"
)

func withNacos(t *testing.T, settings web.Settings) web.Settings {
	settings.NacosListen = testenv.NacosAddress(t)
	return settings
}

func md5Of(content string) string { return fmt.Sprintf("%x", md5.Sum([]byte(content))) }

// nacosConfig is a config as a client names it, with the MD5 of what it holds.
type nacosConfig struct {
	DataID string `json:"dataId"`
	Group  string `json:"group"`
	Tenant string `json:"tenant"`
	MD5    string `json:"md5,omitempty"`
}

// inNacos takes TENANT/GROUP/DATAID.
func inNacos(name string) nacosConfig {
	parts := strings.SplitN(name, "/", 3)
	return nacosConfig{Tenant: parts[0], Group: parts[1], DataID: parts[2]}
}

func (c nacosConfig) holding(content string) nacosConfig {
	c.MD5 = md5Of(content)
	return c
}

// nacosGet calls as npm's client does, with the password in the URL.
func (r *replica) nacosGet(name string, headers ...string) response {
	r.t.Helper()
	at := inNacos(name)
	query := url.Values{"dataId": {at.DataID}, "group": {at.Group}, "tenant": {at.Tenant}, "password": {r.token}}
	return r.nacosSend(http.MethodGet, "/nacos/v1/cs/configs?"+query.Encode(), nil, headers...)
}

func (r *replica) nacosSend(method, path string, form url.Values, headers ...string) response {
	r.t.Helper()
	headers = append(headers, "Content-Type", "application/x-www-form-urlencoded")
	return r.on(r.settings.NacosListen).as("").send(method, path, form.Encode(), headers...)
}

// nacosPoll calls as Java's client 1.x does. The answer's body is decoded, with '|' between fields and ';' after records.
func (r *replica) nacosPoll(ctx context.Context, configs []nacosConfig, headers ...string) <-chan response {
	var records string
	for _, c := range configs {
		records += strings.TrimSuffix(c.DataID+"\x02"+c.Group+"\x02"+c.MD5+"\x02"+c.Tenant, "\x02") + "\x01"
	}
	target := "http://" + r.settings.NacosListen + "/nacos/v1/cs/configs/listener?accessToken=" + url.QueryEscape(r.token)
	form := url.Values{"Listening-Configs": {records}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, strings.NewReader(form))
	equal(r.t, "the request", err, nil)
	headers = append(headers, "Content-Type", "application/x-www-form-urlencoded", "Long-Pulling-Timeout", "90000")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answered := make(chan response, 1)
	go func() {
		defer close(answered)
		answer, err := http.DefaultTransport.RoundTrip(request)
		if err != nil {
			return
		}
		defer answer.Body.Close()
		body, _ := io.ReadAll(answer.Body)
		text := strings.NewReplacer("%02", "|", "%01", ";").Replace(string(body))
		answered <- response{answer.StatusCode, answer.Header, text}
	}()
	return answered
}

// nacosNews is the answer to a poll that may not be held.
func (r *replica) nacosNews(configs ...nacosConfig) string {
	r.t.Helper()
	answer := next(r.t, r.nacosPoll(r.t.Context(), configs, "Long-Pulling-Timeout-No-Hangup", "true"))
	equal(r.t, "the poll's status", answer.status, http.StatusOK)
	return answer.body
}

// nacosMessage is a payload, with the fields of all the bodies that the server sends.
type nacosMessage struct {
	kind string
	nacosConfig
	RequestID, Message, Content, ContentType string
	ResultCode, ErrorCode                    int
	ChangedConfigs                           []nacosConfig
}

func (m nacosMessage) outcome() string {
	return fmt.Sprint(m.kind, " ", m.ResultCode, " ", m.ErrorCode)
}

// nacosLink is one connection of a gRPC client.
type nacosLink struct {
	*replica
	version        string
	base, clientIP string
	transport      *http.Transport
	stream         *io.PipeWriter
	// pushes closes when the server ends the stream.
	pushes chan nacosMessage
}

// nacosDial connects to the port for gRPC, and sets nothing up.
func (r *replica) nacosDial(clientIP string) *nacosLink {
	address := netip.MustParseAddrPort(strings.TrimPrefix(r.settings.NacosListen, "https://"))
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	r.t.Cleanup(transport.CloseIdleConnections)
	base := "http://" + netip.AddrPortFrom(address.Addr(), address.Port()+1000).String()
	const version = "Nacos-Java-Client:v2.5.1"
	return &nacosLink{replica: r, base: base, clientIP: clientIP, version: version, transport: transport}
}

// setUp takes labels as names and values in turn.
func (l *nacosLink) setUp(labels ...string) *nacosLink {
	l.t.Helper()
	equal(l.t, "the check", l.call("ServerCheckRequest", struct{}{}).outcome(), "ServerCheckResponse 200 0")
	reader, writer := io.Pipe()
	answer := l.post("/BiRequestStream/requestBiStream", reader) //nolint:bodyclose // its reader closes it
	pushes := make(chan nacosMessage, 100)
	l.stream, l.pushes = writer, pushes
	l.t.Cleanup(l.hangUp)
	go func() {
		defer close(pushes)
		defer answer.Body.Close()
		for push, ok := readNacos(answer.Body); ok; push, ok = readNacos(answer.Body) {
			pushes <- push
		}
	}()
	named := map[string]string{"source": "sdk", "module": "config", "AppName": "unknown"}
	for i := 0; i < len(labels); i += 2 {
		named[labels[i]] = labels[i+1]
	}
	l.tell("ConnectionSetupRequest", map[string]any{"clientVersion": l.version, "labels": named})
	return l
}

func (l *nacosLink) hangUp() { l.stream.Close() }

func (l *nacosLink) tell(kind string, body any) {
	l.t.Helper()
	_, err := l.stream.Write(l.frame(kind, body))
	equal(l.t, "writing to the stream", err, nil)
}

func (l *nacosLink) post(path string, body io.Reader) *http.Response {
	l.t.Helper()
	request, err := http.NewRequestWithContext(l.t.Context(), http.MethodPost, l.base+path, body)
	equal(l.t, "the request", err, nil)
	request.Header.Set("Content-Type", "application/grpc")
	answer, err := l.transport.RoundTrip(request)
	equal(l.t, "calling", err, nil)
	equal(l.t, "the type", answer.Header.Get("Content-Type"), "application/grpc")
	return answer
}

func (l *nacosLink) call(kind string, body any) nacosMessage {
	l.t.Helper()
	return l.callWith(l.frame(kind, body))
}

func (l *nacosLink) callWith(framed []byte) nacosMessage {
	l.t.Helper()
	answer := l.post("/Request/request", bytes.NewReader(framed))
	defer answer.Body.Close()
	message, ok := readNacos(answer.Body)
	rest, _ := io.ReadAll(answer.Body)
	equal(l.t, "one message and the status", []any{ok, len(rest), answer.Trailer.Get("Grpc-Status")}, []any{true, 0, "0"})
	return message
}

func (l *nacosLink) query(name string) nacosMessage {
	l.t.Helper()
	return l.call("ConfigQueryRequest", inNacos(name))
}

func (l *nacosLink) tryListen(listen bool, configs ...nacosConfig) nacosMessage {
	l.t.Helper()
	return l.call("ConfigBatchListenRequest", map[string]any{"listen": listen, "configListenContexts": configs})
}

// listen returns the dataIds that have changed.
func (l *nacosLink) listen(configs ...nacosConfig) string {
	l.t.Helper()
	answer := l.tryListen(true, configs...)
	equal(l.t, "the listen", answer.outcome(), "ConfigChangeBatchListenResponse 200 0")
	var names []string
	for _, changed := range answer.ChangedConfigs {
		names = append(names, changed.DataID)
	}
	return strings.Join(names, " ")
}

// follow does as a client with the next push, and returns the new content.
func (l *nacosLink) follow(held nacosConfig) string {
	l.t.Helper()
	push := next(l.t, l.pushes)
	name := held
	name.MD5 = ""
	equal(l.t, "the push", []any{push.kind, push.nacosConfig}, []any{"ConfigChangeNotifyRequest", name})
	l.tell("ConfigChangeNotifyResponse", map[string]any{"requestId": push.RequestID, "resultCode": 200})
	equal(l.t, "what has changed", l.listen(held), held.DataID)
	answer := l.call("ConfigQueryRequest", name)
	name.MD5 = answer.MD5
	equal(l.t, "what has changed after the query", l.listen(name), "")
	return answer.Content
}

func (l *nacosLink) frame(kind string, body any) []byte {
	field := func(number protowire.Number, value string) string {
		return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), value))
	}
	metadata := field(3, kind) + field(7, field(1, "accessToken")+field(2, l.token)) + field(8, l.clientIP)
	message := field(2, metadata) + field(3, field(2, asJSON(body)))
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

func readNacos(from io.Reader) (message nacosMessage, ok bool) {
	var prefix [5]byte
	if _, err := io.ReadFull(from, prefix[:]); err != nil {
		return message, false
	}
	encoded := make([]byte, binary.BigEndian.Uint32(prefix[1:]))
	if _, err := io.ReadFull(from, encoded); err != nil {
		return message, false
	}
	field := func(in []byte, wanted protowire.Number) []byte {
		for len(in) > 0 {
			number, _, tagSize := protowire.ConsumeTag(in)
			value, size := protowire.ConsumeBytes(in[tagSize:])
			if number == wanted {
				return value
			}
			in = in[tagSize+size:]
		}
		return nil
	}
	message.kind = string(field(field(encoded, 2), 3))
	return message, json.Unmarshal(field(field(encoded, 3), 2), &message) == nil
}
