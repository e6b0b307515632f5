package format

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// xmlRegion is a stretch of an XML file other than a comment.
type xmlRegion struct {
	span
	takesValues bool // text inside the root, or a start tag
	cdata       bool
}

// xmlScanner checks what encoding/xml leaves out of well-formedness.
type xmlScanner struct {
	*source
	decoder *xml.Decoder
	open    []xml.Name
	rooted  bool
}

// scanXML checks that the file is well-formed, and returns the regions that hold references. No entity is expanded.
func scanXML(src *source) ([]xmlRegion, *Problem) {
	s := xmlScanner{source: src, decoder: xml.NewDecoder(strings.NewReader(asXML10(src.text)))}
	s.decoder.Entity = map[string]string{}
	s.decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) {
		return input, nil // it is decoded already
	}
	src.checkDeclaration()
	var regions []xmlRegion
	for {
		start := int(s.decoder.InputOffset())
		token, err := s.decoder.RawToken()
		region := xmlRegion{span: span{start, int(s.decoder.InputOffset())}}
		if errors.Is(err, io.EOF) {
			return regions, s.finish()
		}
		if err != nil {
			const cause = "the XML is not well-formed"
			detail := err.Error()
			if syntaxError, ok := errors.AsType[*xml.SyntaxError](err); ok {
				detail = syntaxError.Msg
			}
			return nil, src.problem(max(start, region.end-1), cause).saying(cause+": %.200s", ofLibrary(detail))
		}
		if problem := s.check(token, &region); problem != nil {
			return nil, problem
		}
		if _, comment := token.(xml.Comment); !comment && strings.Contains(src.slice(region.span), referenceStart) {
			regions = append(regions, region)
		}
	}
}

// asXML10 lets encoding/xml, which knows only version 1.0, read a file that declares 1.1.
func asXML10(text string) string {
	if end := strings.Index(text, "?>"); end > 0 && strings.HasPrefix(text, "<?xml") && strings.Contains(text[:end], "1.1") {
		return strings.Replace(text, "1.1", "1.0", 1)
	}
	return text
}

func (s *xmlScanner) check(token xml.Token, region *xmlRegion) *Problem {
	switch t := token.(type) {
	case xml.StartElement:
		region.takesValues = true
		return s.enter(t, region.span)
	case xml.EndElement:
		if len(s.open) == 0 {
			return s.problem(region.start, "this end tag has no start tag")
		}
		innermost := s.open[len(s.open)-1]
		if innermost != t.Name {
			return s.problem(region.start, "this end tag does not match the open element").
				saying("the end tag %s does not match the open element %s", excerpt(t.Name.Local), excerpt(innermost.Local))
		}
		s.open = s.open[:len(s.open)-1]
	case xml.CharData:
		region.takesValues, region.cdata = true, strings.HasPrefix(s.slice(region.span), "<![CDATA[")
		if first := s.skip(region.start, whitespace); len(s.open) == 0 && first < region.end {
			const cause = "text stands outside the root element"
			if !s.rooted {
				return s.problem(first, cause+"; if the file is not XML, give it another format (--format)")
			}
			return s.problem(first, cause)
		}
	case xml.ProcInst:
		if strings.EqualFold(t.Target, "xml") && region.start > 0 {
			return s.problem(region.start, "the XML declaration must be at the very start of the file")
		}
	case xml.Directive:
		if s.rooted || !strings.HasPrefix(string(t), "DOCTYPE") {
			return s.problem(region.start, "only a DOCTYPE before the root element may start with <!")
		}
		s.declareEntities(string(t))
	}
	return nil
}

func (s *xmlScanner) enter(element xml.StartElement, tag span) *Problem {
	if s.rooted && len(s.open) == 0 {
		return s.problem(tag.start, "XML allows only one root element")
	}
	if s.rooted, s.open = true, append(s.open, element.Name); len(s.open) > maxDepth {
		return s.problem(tag.start, tooDeep)
	}
	seen := map[xml.Name]bool{}
	for _, attribute := range element.Attr {
		if seen[attribute.Name] {
			return s.problem(tag.start, "duplicate attribute").about(attribute.Name.Local)
		}
		seen[attribute.Name] = true
	}
	for i := tag.start; i < tag.end; i++ {
		if quote := s.text[i]; quote == '"' || quote == '\'' {
			i += 1 + strings.IndexByte(s.text[i+1:], quote)
			if strings.IndexByte(whitespace+"/>", s.at(i+1)) < 0 {
				return s.problem(i+1, "attributes must be separated by a space")
			}
		}
	}
	return nil
}

// declareEntities accepts the entities that a DOCTYPE declares and, if it names
// a DTD elsewhere, which is never read, all that the file uses.
func (s *xmlScanner) declareEntities(doctype string) {
	head, subset, _ := strings.Cut(doctype, "[")
	for declaration := range strings.SplitSeq(subset, "<!ENTITY") {
		for name := range strings.FieldsSeq(declaration) {
			s.decoder.Entity[name] = ""
			break
		}
	}
	if strings.Contains(head, "SYSTEM") || strings.Contains(head, "PUBLIC") {
		for use := range strings.SplitSeq(s.text, "&") {
			if name, _, ok := strings.Cut(use, ";"); ok {
				s.decoder.Entity[name] = ""
			}
		}
	}
}

func (s *xmlScanner) finish() *Problem {
	if len(s.open) > 0 {
		const cause = "the file ends inside an element"
		return s.problem(len(s.text), cause).saying(cause+": %s is not closed", excerpt(s.open[len(s.open)-1].Local))
	}
	if !s.rooted {
		return s.problem(len(s.text), "the file has no root element")
	}
	return nil
}

func xmlHolders(src *source, all []found) ([]holder, *Problem) {
	regions, problem := scanXML(src)
	var holders []holder
	for _, region := range regions {
		inside := within(all, region.span)
		if len(inside) == 0 {
			continue
		}
		if !region.takesValues || inside[len(inside)-1].end > region.end {
			return nil, src.problem(inside[0].start, misplaced)
		}
		holders = append(holders, holder{references: inside, cdata: region.cdata})
	}
	return holders, problem
}

func fillXML(w *writer, fills []filled, cdata bool) {
	charset := w.codec
	if w.contradictsDeclaration() { // only ASCII is read alike in both
		charset, _ = codecNamed("us-ascii")
	}
	for _, f := range fills {
		var out strings.Builder
		for _, r := range f.value {
			switch i := strings.IndexRune(`&<>"'`, r); {
			case i >= 0:
				out.WriteString([...]string{"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"}[i])
			case r < ' ' && !strings.ContainsRune(whitespace, r) || r == '\uFFFE' || r == '\uFFFF':
				w.refuse("", "the item's value has a control character, which XML cannot hold")
			case charset.needsEscape(r) || r == ']' && w.at(f.end) != '<' && strings.HasSuffix(f.value, "]"):
				fmt.Fprintf(&out, "&#x%X;", r)
			default:
				out.WriteRune(r)
			}
		}
		text := out.String()
		if cdata {
			// CDATA has no escapes, so a value that needs one goes between two sections.
			if text = "]]>" + text + "<![CDATA["; charset.isLiteral(f.value, "\t\n") && !strings.ContainsAny(f.value, "]>") {
				text = f.value
			}
		}
		w.replace(f.span, text)
	}
}
