package api

import (
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/phrasebook"
)

// fieldProblem says in words what huma has found in one field. It has no field for a body that cannot be read at all.
func fieldProblem(detail *huma.ErrorDetail) adminapi.FieldProblem {
	_, field, _ := strings.Cut(detail.Location, ".") // after body, query, path or header
	if missing, is := argumentOf(detail.Message, validation.MsgExpectedRequiredProperty); is {
		field = strings.TrimPrefix(field+"."+missing, ".")
	}
	said := inWords(detail.Message, strings.HasSuffix(field, "Seconds"))
	return adminapi.FieldProblem{Field: field, Phrase: phrasebook.Describe(said)}
}

func inWords(message string, inSeconds bool) problem.Phrase {
	var arg string
	is := func(format string) (matches bool) {
		arg, matches = argumentOf(message, format)
		return matches
	}
	switch {
	case is(validation.MsgExpectedMaximumNumber) && inSeconds:
		return problem.Say("must be at most %s seconds", plainNumber(arg))
	case is(validation.MsgExpectedMaximumNumber):
		return problem.Say("must be at most %s", plainNumber(arg))
	case is(validation.MsgExpectedMinimumNumber) && arg == "0":
		return problem.Say("cannot be negative")
	case is(validation.MsgExpectedMinimumNumber):
		return problem.Say("must be at least %s", plainNumber(arg))
	case is(validation.MsgExpectedMaxLength):
		return problem.Say("can have at most %s characters", arg)
	case is(validation.MsgExpectedMaxItems):
		return problem.Say("can list at most %s", arg)
	case (is(validation.MsgExpectedMinLength) || is(validation.MsgExpectedMinItems)) && arg == "1",
		is(validation.MsgExpectedRequiredProperty), strings.HasSuffix(message, "parameter is missing"):
		return problem.Say("cannot be empty")
	case is(validation.MsgExpectedOneOf):
		return problem.Say("must be one of %s", arg)
	case message == validation.MsgExpectedInteger, message == "invalid integer":
		return problem.Say("must be a whole number")
	case message == validation.MsgExpectedNumber:
		return problem.Say("must be a number")
	case message == validation.MsgExpectedRFC3339DateTime, strings.HasPrefix(message, "invalid date/time"):
		return problem.Say("must be a date and time, with a year of four digits")
	}
	return problem.Say("is not valid: %.200s", message)
}

// argumentOf is what huma has put into one of its formats to make a message, which is all that it hands over.
func argumentOf(message, format string) (string, bool) {
	before, rest, _ := strings.Cut(format, "%")
	arg, starts := strings.CutPrefix(message, before)
	arg, ends := strings.CutSuffix(arg, rest[1:])
	return arg, starts && ends
}

// plainNumber writes 3.1536e+07 out.
func plainNumber(text string) string {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return text
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}
