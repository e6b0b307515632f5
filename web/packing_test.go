package web_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/rollcall-config/rollcall/internal/pack"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
)

// longText has the mark at both ends.
func longText(mark string) string {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintln(&text, "route", i, "goes to backend", i%7)
	}
	return mark + "\n" + text.String() + mark + "\n"
}

// packings says how each entry came, and checks that it expands to what its digest says.
func packings(t *testing.T, update wire.Update, held string) map[string]string {
	t.Helper()
	how := map[string]string{}
	for _, entry := range update.Entries {
		content, err := entry.Content, error(nil)
		if how[entry.Name] = "plain"; entry.Packing != nil {
			how[entry.Name] = map[bool]string{true: "patch", false: "zstd"}[entry.Packing.Patch]
			content, err = pack.Expand(entry, []byte(held), wire.MaxFileSize)
		}
		if err != nil || wire.Digest(content) != entry.Digest {
			t.Errorf("%s does not expand: %v", entry.Name, err)
		}
	}
	return how
}

func TestWhatChangedIsPatchedUnlessItHoldsASecret(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		type how = map[string]string
		a := start(t, settings)
		publish := func(mark string) {
			a.publish(shop, file("a.txt", longText(mark)), secret(file("secret.txt", longText("s"+mark))),
				file("uses.properties", "password=${rollcall:password}\n"+strings.ReplaceAll(longText(mark), " goes to ", "=")))
		}
		a.publish(shop, secret(item("password", "hunter2-hunter2")), file("same.txt", longText("same")))
		publish("1")
		first := a.pull(shop, wire.Cursor{Packed: true})
		cold := how{"a.txt": "zstd", "same.txt": "zstd", "secret.txt": "plain", "uses.properties": "plain", "password": "plain"}
		equal(t, "a cold start", packings(t, first, ""), cold)

		publish("2")
		cursor := after(first)
		equal(t, "unasked", packings(t, a.pull(shop, cursor), "")["a.txt"], "plain")
		cursor.Packed = true
		changed := how{"a.txt": "patch", "secret.txt": "plain", "uses.properties": "plain"}
		for range 2 {
			equal(t, "a pull", packings(t, a.pull(shop, cursor), longText("1")), changed)
		}
		equal(t, "events", packings(t, next(t, a.stream(shop, cursor)), longText("1")), changed)
		contains(t, a.send(http.MethodGet, "/metrics", "").body, "rollcall_patches_total 1\n")

		// This replica has never served the release of the client's copy, which may be from before a secret was one.
		b, fromCopy := start(t, settings), wire.Cursor{Release: first.Release, Revision: first.Revision, Packed: true}
		changed["password"] = "plain"
		equal(t, "after restarts", packings(t, b.pull(shop, fromCopy), longText("1")), changed)
		for _, wrong := range []wire.Cursor{{Release: "guessed", Revision: first.Revision}, {Release: first.Release, Revision: 99}} {
			wrong.Packed = true
			equal(t, "an unknown base", packings(t, b.pull(shop, wrong), ""), cold)
		}

		a.publish(shop, deletion("secret.txt"))
		a.publish(shop, file("secret.txt", longText("s3")))
		equal(t, "once a secret", packings(t, a.pull(shop, cursor), longText("1"))["secret.txt"], "zstd")
	})
}

func TestPlainRoutesCompressWhatHoldsNoSecret(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.publish(shop, file("a.txt", longText("1")))
	get := func(route, accepted string, headers ...string) (response, string) {
		answer := r.send(http.MethodGet, clientPath(shop, route), "", append(headers, "Accept-Encoding", accepted)...)
		var body io.Reader = strings.NewReader(answer.body)
		switch answer.header.Get("Content-Encoding") {
		case "gzip":
			body, _ = gzip.NewReader(body)
		case "zstd":
			decoder, _ := zstd.NewReader(body, zstd.WithDecoderMaxWindow(8<<20))
			defer decoder.Close()
			body = decoder
		}
		plain, err := io.ReadAll(body)
		equal(t, "decoding", err, nil)
		return answer, string(plain)
	}
	for _, route := range []string{"/files/a.txt", wire.PullRoute} {
		_, want := get(route, "identity")
		for accepted, coding := range map[string]string{
			"gzip": "gzip", "GZip, deflate": "gzip", "gzip, zstd": "zstd", "br": "", "gzip;q=0": "", "zstd;q=0, gzip;q=0": "",
		} {
			answer, plain := get(route, accepted)
			equal(t, accepted, []string{answer.header.Get("Content-Encoding"), answer.header.Get("Vary"), plain}, []string{coding, "Accept-Encoding", want})
		}
	}
	zipped, _ := get("/files/a.txt", "gzip")
	again, _ := get("/files/a.txt", "identity", "If-None-Match", zipped.header.Get("ETag"))
	equal(t, "unchanged", again.status, http.StatusNotModified)
	_, part := get("/files/a.txt", "gzip", "Range", "bytes=2-6")
	equal(t, "a range", part, "route")

	r.publish(shop, secret(file("secret.txt", longText("2"))))
	for _, route := range []string{"/files/secret.txt", wire.PullRoute} {
		answer, _ := get(route, "gzip, zstd")
		equal(t, route, answer.header.Get("Content-Encoding"), "")
	}
}
