// Package console serves the built console's files.
package console

import (
	"bytes"
	"compress/gzip"
	"html"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/frontend"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	page = "index.html"
	// Files in this folder have their content's hash in their names.
	assets = "assets/"
	// The editor and the components write styles into the page.
	policy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
)

type file struct {
	content []byte
	tag     string
	gzipped func() []byte
}

func newFile(content []byte) file {
	return file{content, `W/"` + wire.Digest(content)[:32] + `"`, sync.OnceValue(func() []byte {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write(content) // a buffer takes all
		_ = writer.Close()
		return packed.Bytes()
	})}
}

// Handler serves the console. Any path that is not a file's gets the page, whose router takes it from there.
// prefix is the path under which browsers reach the server, and is empty or starts with a slash.
func Handler(prefix string) (http.Handler, error) {
	files := map[string]file{}
	err := fs.WalkDir(frontend.Dist, "dist", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := frontend.Dist.ReadFile(name)
		if name == "dist/"+page {
			content = bytes.Replace(content, []byte(`<base href="/">`), []byte(`<base href="`+html.EscapeString(prefix)+`/">`), 1)
		}
		files[strings.TrimPrefix(name, "dist/")] = newFile(content)
		return err
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, header := strings.TrimPrefix(r.URL.Path, "/"), w.Header()
		_, found := files[name]
		header.Set("Cache-Control", "no-cache")
		switch hashed := strings.HasPrefix(name, assets); {
		case hashed && !found:
			http.NotFound(w, r)
			return
		case hashed:
			header.Set("Cache-Control", "public, max-age=31536000, immutable")
		case !found:
			name = page
		}
		content := files[name].content
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			content = files[name].gzipped()
			header.Set("Content-Encoding", "gzip")
		}
		header.Set("Vary", "Accept-Encoding")
		header.Set("ETag", files[name].tag)
		header.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "same-origin")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}), err
}
