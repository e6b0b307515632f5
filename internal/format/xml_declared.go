package format

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

// xmlNames are the files, in lower case, that are XML although their names do not end in .xml.
var xmlNames = []string{
	"web.config", "web.*.config", "app.config", "app.*.config", "*.exe.config", "*.dll.config", "machine.config",
	"applicationhost.config", "appsettings*.config", "connectionstrings*.config", "nuget.config", "packages.config",
	"nlog*.config", "log4net*.config",
	"*.csproj", "*.vbproj", "*.fsproj", "*.vcxproj", "directory.*.props", "directory.*.targets", "*.nuspec", "*.pubxml",
	"*.runsettings", "*.resx", "*.xaml", "*.wsdl", "*.pom", "*.xlf", "*.xliff",
}

const longestDeclaration = 256

var xmlEncoding = regexp.MustCompile(`^<\?xml\s[^>]*?\bencoding\s*=\s*["']([A-Za-z][\w.:-]{0,39})["']`)

// declaredCharset returns the charset that XML content names for itself, or "" if it names no supported one.
// Content with a BOM names none, since the BOM decides.
func declaredCharset(content []byte) string {
	switch {
	case bytes.HasPrefix(content, []byte("<\x00?\x00")):
		return "utf-16le"
	case bytes.HasPrefix(content, []byte("\x00<\x00?")):
		return "utf-16be"
	}
	match := xmlEncoding.FindSubmatch(content[:min(len(content), longestDeclaration)])
	if match == nil {
		return ""
	}
	// .NET often declares UTF-16 in a file of single bytes, which its readers then pass over.
	charset, err := ParseCharset(string(match[1]))
	if err != nil || strings.HasPrefix(charset, "utf-16") {
		return ""
	}
	return charset
}

// CharsetFor is the charset of new content that takes the place of f's: the given one, that of its XML
// declaration, or else f's own. Given may be empty.
func (f File) CharsetFor(content []byte, given string) (string, error) {
	if given != "" {
		return ParseCharset(given)
	}
	remembered, err := ParseCharset(f.Charset)
	if err != nil || f.Format != XML {
		return remembered, err
	}
	declared, declaredBefore := declaredCharset(content), declaredCharset(f.Content)
	switch {
	case declared == "" && declaredBefore == remembered && !strings.HasPrefix(remembered, "utf-"):
		return DefaultCharset, nil // it came with a declaration, and goes with it
	case declared == "", declared == declaredBefore && f.overrulesDeclaration(remembered, content):
		return remembered, nil
	}
	return declared, nil
}

// overrulesDeclaration reports whether f's charset was chosen against its declaration, and holds for content too.
// UTF-8 was not chosen for a file that is all ASCII: that is only the default.
func (f File) overrulesDeclaration(charset string, content []byte) bool {
	if charset != DefaultCharset || bytes.Equal(content, f.Content) {
		return true
	}
	return !isASCII(string(f.Content)) && utf8.Valid(f.Content) && utf8.Valid(content)
}

// CharsetForText is [File.CharsetFor] for text that is to be put in with [File.WithText], which keeps a BOM.
func (f File) CharsetForText(text, given string) (string, error) {
	c, err := f.codec()
	if err != nil {
		return "", err
	}
	return f.CharsetFor([]byte(c.bom+text), given)
}

// adviceOnCharset is the way out for bytes that do not decode.
func (f File) adviceOnCharset(c codec) phrase {
	if f.Format == XML && declaredCharset(f.Content) == c.name {
		return say("its XML declaration names that charset, so correct the declaration, or give the file's (--charset)")
	}
	return say("declare the file's charset, such as gbk, iso-8859-1 or utf-16le (--charset), " +
		"or give it the format binary (--format)")
}

// contradictsDeclaration reports whether readers, who go by the XML declaration, take the text for another charset.
func (s *source) contradictsDeclaration() bool {
	declared := declaredCharset([]byte(s.text[:min(len(s.text), longestDeclaration)]))
	return declared != "" && declared != s.codec.name && s.codec.bom == ""
}

// checkDeclaration warns of a declaration by which readers would garble the text.
func (s *source) checkDeclaration() {
	if isASCII(s.text) {
		return
	}
	if s.contradictsDeclaration() {
		s.warn(0, "encoding", "the XML declaration names another charset than the file's, which is %s: "+
			"make them the same (--charset)", s.codec.name)
		return
	}
	if strings.HasPrefix(s.codec.name, "utf-") {
		return
	}
	if raw, ok := s.codec.encode(s.text); ok && utf8.ValidString(raw) {
		s.warn(0, "encoding", "the file is read as %s, but looks like UTF-8: "+
			"if it is, correct its XML declaration or its charset (--charset)", s.codec.name)
	}
}
