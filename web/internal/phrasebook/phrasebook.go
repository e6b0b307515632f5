// Package phrasebook gives each of the server's messages a stable code, and names its arguments.
//
// The JSON files beside this one list the messages by code, in English and in Chinese. The server finds a message by
// its English template, and the console, which is built with the same files, by its code.
package phrasebook

import (
	"embed"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
)

//go:embed *.json
var files embed.FS

type entry struct {
	code string
	// English is the format of the Go code, with %{NAME} or %{NAME:KIND} for each verb.
	English string `json:"en"`
	Chinese string `json:"zh"`
	// Console replaces English in the console, where that speaks of the CLI or the API.
	Console string `json:"console"`
	// Heading replaces the heading of the refusal's kind.
	Heading string `json:"heading"`
	// Operator says that the message is about how the server is started, and so may name a flag in the console too.
	Operator bool `json:"operator"`
}

var placeholder = regexp.MustCompile(`%\{(\w+)(?::(\w+))?\}`)

func (e entry) template() string {
	texts := placeholder.Split(e.English, -1)
	for i, text := range texts {
		texts[i] = strings.ReplaceAll(text, "%", "%%")
	}
	return strings.Join(texts, "%s")
}

func read() ([]entry, error) {
	listed, err := files.ReadDir(".")
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, file := range listed {
		content, err := files.ReadFile(file.Name())
		if err != nil {
			return nil, err
		}
		var byCode map[string]entry
		if err := json.Unmarshal(content, &byCode); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		for code, e := range byCode {
			e.code = code
			entries = append(entries, e)
		}
	}
	return entries, nil
}

var byTemplate = sync.OnceValue(func() map[string]entry {
	entries, err := read()
	if err != nil {
		panic(err) // the files are part of the program
	}
	index := make(map[string]entry, len(entries))
	for _, e := range entries {
		if !strings.HasPrefix(e.code, "term-") { // those are for the console, and a user may write the same word
			index[e.template()] = e
		}
	}
	return index
})

// Coded describes a phrase by its code and arguments. It is nil for one that the book lacks.
func Coded(phrase problem.Phrase) *adminapi.Phrase {
	if described := Describe(phrase); described.Code != "" {
		return &described
	}
	return nil
}

// Describe is [Coded], but gives the text alone for a phrase that the book lacks.
func Describe(phrase problem.Phrase) adminapi.Phrase {
	e := byTemplate()[phrase.Template]
	names := placeholder.FindAllStringSubmatch(e.English, -1)
	if len(names) != len(phrase.Args) {
		return adminapi.Phrase{Text: phrase.Text}
	}
	described := adminapi.Phrase{Text: phrase.Text, Code: e.code}
	if len(names) > 0 {
		described.Args = make(map[string]adminapi.Phrase, len(names))
	}
	for i, name := range names {
		described.Args[name[1]] = Describe(phrase.Args[i])
	}
	return described
}
