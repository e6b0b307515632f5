package delivery

import (
	"bytes"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// entry serves one entry's bytes, for callers that speak only HTTP.
func (r *Routes) entry(q *request, kind wire.Kind) error {
	if err := r.identify(q.Request.Context(), &q.asker); err != nil {
		return err
	}
	offered, name := q.offered(), strings.TrimPrefix(q.Param("name"), "/")
	entry, found := offered.find(wire.Ref{Kind: kind, Name: name})
	if !found {
		var known []string
		for _, other := range offered.entries {
			if other.Kind == kind {
				known = append(known, other.Name)
			}
		}
		return release.Unknown(string(kind), name, known)
	}
	tag, contentType, body := `"`+entry.Digest+`"`, "application/octet-stream", entry.Content
	if entry.Secret { // proxies log ETags, and a short secret can be guessed from its digest
		tag = `"` + offered.uid + `"`
	} else if q.GetHeader("Range") == "" {
		body = r.Packer.coded(q, q.view.bodies, entry.Digest, body)
	}
	if len(body) != len(entry.Content) { // a weak tag matches in If-None-Match whichever coding the caller has had
		tag = "W/" + tag
	}
	if kind == wire.Item {
		entry.Charset = "UTF-8"
	}
	if entry.Format != string(format.Binary) {
		contentType = mime.FormatMediaType("text/plain", map[string]string{"charset": entry.Charset})
	}
	q.Header("ETag", tag)
	q.Header("Content-Type", contentType)
	q.Header(wire.RevisionHeader, strconv.FormatInt(offered.revision, 10))
	allowWrite(q.Writer, len(body))
	http.ServeContent(q.Writer, q.Request, "", time.Time{}, bytes.NewReader(body))
	return nil
}
