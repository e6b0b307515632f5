// Package problem is the one kind of error that a caller is meant to read: a stable code and a sentence.
// It knows no protocol, so that rules, storage and clients can all refuse without knowing the admin API.
package problem

import (
	"errors"
	"fmt"
)

// Code is the stable name of a kind of refusal.
type Code string

// The kinds of refusal.
const (
	Invalid      Code = "invalid"
	Unauthorized Code = "unauthorized"
	Forbidden    Code = "forbidden"
	NotFound     Code = "not_found"
	Archived     Code = "archived"
	Exists       Code = "exists"
	Conflict     Code = "conflict"
	DraftChanged Code = "draft_changed"
	InRollout    Code = "in_rollout"
	TooLarge     Code = "too_large"
	TooMany      Code = "too_many"
	Unavailable  Code = "unavailable"
	Internal     Code = "internal"
)

// Error is a refusal. Its text is fit to show to the caller.
type Error struct {
	Code   Code
	Detail string
	// Findings are the errors in content, of which Detail tells the first.
	Findings []Finding
	// Suggestions are the near misses of an unknown name.
	Suggestions []string
	// Evidence is nil, or what the refusing package has to show beside the text, in a type of its own.
	Evidence any
}

// Refuse makes an Error.
func Refuse(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Detail }

// Is says whether err is a refusal with this code.
func Is(err error, code Code) bool {
	refusal, refused := errors.AsType[*Error](err)
	return refused && refusal.Code == code
}

// Final is the refusal in err. It is nil if there is none, or if trying again could cure it.
func Final(err error) *Error {
	if refusal, refused := errors.AsType[*Error](err); refused && refusal.Code != Unavailable {
		return refusal
	}
	return nil
}
