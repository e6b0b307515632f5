// Package format reads, checks and edits configuration files without changing
// a byte that it was not asked to change.
//
// Each structured format is parsed to one kind of tree, whose nodes know their
// place in the text. A change is marked on that tree, written as splices of the
// text, and proved by parsing the result and comparing it with the marked tree.
package format

import (
	"path"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Format says how a file's bytes are to be read.
type Format string

// The formats, by the names under which they are stored.
const (
	Properties Format = "properties"
	YAML       Format = "yaml"
	JSON       Format = "json"
	JSONC      Format = "jsonc"
	TOML       Format = "toml"
	Env        Format = "env"
	INI        Format = "ini"
	MySQLINI   Format = "mysql-ini"
	PHPINI     Format = "php-ini"
	PythonINI  Format = "python-ini"
	RawINI     Format = "raw-ini"
	XML        Format = "xml"
	Text       Format = "text"
	Binary     Format = "binary"
)

// Formats lists every format.
func Formats() []Format {
	return []Format{Properties, YAML, JSON, JSONC, TOML, Env, INI, MySQLINI, PHPINI, PythonINI, RawINI, XML, Text, Binary}
}

// ParseFormat accepts a format's name or usual alias, in any letter case.
func ParseFormat(name string) (Format, error) {
	f := Format(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "."))
	switch f {
	case "yml":
		return YAML, nil
	case "props":
		return Properties, nil
	case "dotenv":
		return Env, nil
	case "txt", "plain":
		return Text, nil
	case "bin":
		return Binary, nil
	}
	if !slices.Contains(Formats(), f) {
		return "", problem.Errorf("unknown format %q: use properties, yaml, json, jsonc, toml, env, ini, "+
			"mysql-ini, php-ini, python-ini, raw-ini, xml, text or binary", name)
	}
	return f, nil
}

// ByName returns the format that a file's name implies, and false if it implies none.
func ByName(fileName string) (Format, bool) {
	base := strings.ToLower(path.Base(wire.BaseName(fileName)))
	extension := strings.TrimPrefix(path.Ext(base), ".")
	if dialect, implied := iniDialectByName(fileName); implied {
		return dialect, true
	}
	switch {
	case isJSONCName(fileName):
		return JSONC, true
	case matchesAny(xmlNames, base):
		return XML, true
	}
	switch extension {
	case "properties", "yaml", "json", "toml", "env", "ini", "xml":
		return Format(extension), true
	case "yml":
		return YAML, true
	case "xsd", "xsl", "xslt":
		return XML, true
	}
	if strings.HasPrefix(base, ".env.") {
		return Env, true
	}
	switch extension {
	case "txt", "text", "conf", "cfg", "cnf", "config", "md", "csv", "tsv", "html", "htm", "css", "js", "lua", "py", "sh",
		"sql", "hcl", "tf", "json5", "jsonl", "tmpl", "tpl", "pem", "pub", "rules", "list", "service":
		return Text, true
	case "bin", "dat", "der", "jks", "jceks", "keystore", "truststore", "p12", "pfx", "keytab", "mmdb", "db", "pb", "wasm", "so",
		"jar", "zip", "gz", "tgz", "tar", "xz", "zst", "png", "jpg", "jpeg", "gif", "webp", "ico", "pdf", "ttf", "woff", "woff2":
		return Binary, true
	}
	return "", false
}

// Structured reports whether files of the format have keys.
func (f Format) Structured() bool {
	return f.Flat() || f == YAML || f.Family() == JSON || f == TOML
}

// Family is the format of which f is a dialect, or else f. Files of one family can take each other's keys.
func (f Format) Family() Format {
	switch f {
	case JSONC:
		return JSON
	case MySQLINI, PHPINI, PythonINI, RawINI:
		return INI
	}
	return f
}

// Flat reports whether the format is a list of names and strings, with no types or nesting of its own.
func (f Format) Flat() bool {
	return f == Properties || f == Env || f.Family() == INI
}

// A syntax is what is particular to one structured format.
type syntax interface {
	// parse returns the root of each document.
	parse(src *source) ([]*node, *Problem)
	// write turns the changes marked below root into splices.
	write(w *writer, root *node)
	// bareType is the type that text has when it stands without quotes; String if it needs them.
	bareType(text string) Type
	// fill splices the filled references into the scalar n, whose value and type are already the new ones.
	fill(w *writer, n *node, fills []filled)
}

func (f Format) syntax() syntax {
	switch f {
	case Properties:
		return propertiesSyntax{}
	case JSON, JSONC:
		return jsonSyntax{commented: f == JSONC}
	case YAML:
		return yamlSyntax{}
	case TOML:
		return tomlSyntax{}
	case Env:
		return envSyntax{}
	case INI, MySQLINI, PHPINI, PythonINI, RawINI:
		return iniSyntax{f, f.iniDialect()}
	}
	return nil
}

// File is content together with the way to read it. Its methods never modify Content.
type File struct {
	Format  Format
	Charset string
	Content []byte
}

// Parse checks the file and returns its keys and warnings. The error is a *Problem.
func (f File) Parse() (*Document, error) {
	doc, problem := f.parse()
	if problem != nil {
		return nil, problem
	}
	return doc, nil
}

func (f File) parse() (*Document, *Problem) {
	if f.Format == Binary {
		return &Document{format: Binary}, nil
	}
	src, problem := f.decode()
	if problem != nil {
		return nil, problem
	}
	return parseSource(f.Format, src)
}

func parseSource(f Format, src *source) (*Document, *Problem) {
	doc := &Document{format: f, src: src}
	var problem *Problem
	switch {
	case f == XML:
		_, problem = scanXML(src)
	case f.syntax() != nil:
		if doc.roots, problem = f.syntax().parse(src); problem == nil {
			problem = doc.flatten()
		}
	case f != Text:
		problem = refusal("the format is not known")
	}
	if problem != nil {
		return nil, src.hintAtPlaceholder(f, src.hintAtNoBreakSpace(problem))
	}
	doc.warnOfNoBreakSpaces()
	doc.Warnings = src.warnings
	return doc, nil
}
