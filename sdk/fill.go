package sdk

import (
	"encoding"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk/internal/decode"
)

func secretIf(secret bool) func(format.Key) bool { return func(format.Key) bool { return secret } }

func fillFromFile(entry wire.Entry, target any) (used []string, err error) {
	file := fileOf(entry)
	t := reflect.TypeOf(target).Elem()
	unmarshaler, custom := target.(encoding.TextUnmarshaler)
	switch {
	case !custom && t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		reflect.ValueOf(target).Elem().SetBytes(slices.Clone(entry.Content))
		return nil, nil
	case !custom && t.Kind() != reflect.String && file.Format.Structured():
		document, err := file.Parse()
		if err != nil {
			return nil, withhold(entry, err)
		}
		return decode.Source{Tree: document.Tree(), Flat: file.Format.Flat(), Secret: secretIf(entry.Secret)}.Into(target)
	case !custom && t.Kind() != reflect.String && file.Format != format.XML:
		return nil, fmt.Errorf("a %s file has no keys to fill a %s: bind it as string or []byte, or use BindFunc", file.Format, t)
	}

	text, err := file.Text()
	switch {
	case err != nil:
	case custom:
		err = unmarshaler.UnmarshalText([]byte(text))
	case t.Kind() == reflect.String:
		reflect.ValueOf(target).Elem().SetString(text)
	default:
		decoder := xml.NewDecoder(strings.NewReader(text))
		decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		err = decoder.Decode(target)
	}
	return nil, withhold(entry, err)
}

// maskedError stands for an error whose own text may hold a secret.
type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }

// withhold hides what a parser says of a secret entry: it may quote any piece, which masking would not recognise.
func withhold(entry wire.Entry, err error) error {
	if err == nil || !entry.Secret {
		return err
	}
	if problem, ok := errors.AsType[*format.Problem](err); ok {
		return &format.Problem{Line: problem.Line, Column: problem.Column, Message: problem.Safe, Safe: problem.Safe}
	}
	return &maskedError{text: "cannot be decoded (the cause is withheld, as it may hold a secret)", cause: err}
}
