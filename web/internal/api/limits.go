package api

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// workTimeout bounds an operation, so that a silent database gets an answer.
const workTimeout = 2 * time.Minute

const largestBody = 100 << 20

// bodyLimit leaves room for base64 and for JSON's escapes.
func bodyLimit(route adminapi.Route) int64 {
	switch route.ID {
	case adminapi.LogIn.ID:
		return 16 << 10
	case adminapi.Publish.ID, adminapi.Apply.ID, adminapi.CheckDrift.ID, adminapi.Import.ID, adminapi.SaveDraft.ID:
		return largestBody
	case adminapi.CheckFile.ID:
		return 32 << 20
	}
	return 8 << 20
}

func bodyTooLarge(limit int64) *adminapi.Problem {
	const text = "the request is larger than the limit of %d KiB; a file holds at most %d MiB, and a release %d MiB"
	return translate.Problem(problem.Refuse(problem.TooLarge, text,
		limit>>10, wire.MaxFileSize>>20, wire.MaxReleaseSize>>20))
}

// huma has no other place for these two settings.
func init() {
	huma.DefaultArrayNullable = false
	huma.NewError = malformed
}

// leaveBase64ToTheDecoder keeps the schemas as they read, but spares content huma's regular expression, which is
// slower than all the rest of a large publish. Decoding refuses bad base64 anyway.
func leaveBase64ToTheDecoder(schemas huma.Registry) {
	for _, schema := range schemas.Map() {
		for _, field := range schema.Properties {
			if field.ContentEncoding != "" {
				field.Extensions, field.ContentEncoding = map[string]any{"contentEncoding": field.ContentEncoding}, ""
			}
		}
	}
}

// malformed words huma's own refusals. It leaves out the values that huma would quote, as they may be secrets.
func malformed(status int, message string, errs ...error) huma.StatusError {
	var causes []string
	var fields []adminapi.FieldProblem
	for _, err := range errs[:min(len(errs), 5)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			causes = append(causes, strings.TrimPrefix(detail.Location+": "+detail.Message, ": "))
			if fault := fieldProblem(detail); fault.Field != "" {
				fields = append(fields, fault)
			}
		}
	}
	if len(causes) > 0 {
		message = strings.Join(causes, "; ")
	}
	code := adminapi.Invalid
	if status == http.StatusRequestEntityTooLarge {
		code = adminapi.TooLarge
	}
	refusal := adminapi.Refuse(code, "%.1000s", message)
	refusal.Status, refusal.Title, refusal.Fields = status, http.StatusText(status), fields
	return refusal
}
