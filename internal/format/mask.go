package format

import (
	"fmt"
	"strconv"
	"strings"
)

// mask hides references from a library's parser behind runs of digits, which
// are valid in YAML and TOML wherever a value or a part of one is.
type mask struct {
	marker string // opens each run: a 9, and then no other, so that two never overlap
	hidden []string
	width  func(string) int
}

const maskDigits = 6 // of the marker after its 9, and of a run's number, both in base 9

func baseNine(n int) string { return fmt.Sprintf("%0*s", maskDigits, strconv.FormatInt(int64(n), 9)) }

// maskReferences returns the text with each reference replaced by a run of the same width.
func maskReferences(text string, width func(string) int) (string, mask, *Problem) {
	m := mask{width: width}
	all := findReferences(text, false)
	if len(all) == 0 {
		return text, m, nil
	}
	if len(all) > maxReferences {
		return "", m, refusal(tooManyReferences)
	}
	const firstMarker, markers = 314_159, 32
	for try := 0; m.marker == "" || strings.Contains(text, m.marker); try++ {
		if try == markers {
			return "", m, refusal("the file has too many long numbers to be read with references in it")
		}
		m.marker = "9" + baseNine(firstMarker+try*1009)
	}
	var out strings.Builder
	done := 0
	for i, ref := range all {
		m.hidden = append(m.hidden, text[ref.start:ref.end])
		run := m.marker + baseNine(i) // as long as the shortest reference
		out.WriteString(text[done:ref.start] + run + strings.Repeat("0", width(m.hidden[i])-len(run)))
		done = ref.end
	}
	return out.String() + text[done:], m, nil
}

// reveal puts the references back into a parsed value.
func (m mask) reveal(value string) string {
	if m.marker == "" || !strings.Contains(value, m.marker) {
		return value
	}
	var out strings.Builder
	for {
		before, after, ok := strings.Cut(value, m.marker)
		if !ok {
			return out.String() + value
		}
		i, err := strconv.ParseUint(after[:min(maskDigits, len(after))], 9, 32)
		if err != nil || int(i) >= len(m.hidden) || m.width(m.hidden[i]) > len(m.marker)+len(after) {
			out.WriteString(before + m.marker) // escapes spelled the marker
			value = after
			continue
		}
		out.WriteString(before + m.hidden[i])
		value = after[m.width(m.hidden[i])-len(m.marker):]
	}
}

// checkMarks refuses a file that would make a library build too many nodes before we can count them.
// Each of the marks starts a value, and each of the spaced ones does before white space.
func checkMarks(src *source, marks, spaced string) *Problem {
	atMost := 0 // counting is much quicker than the walk below
	for _, mark := range marks + spaced {
		atMost += strings.Count(src.text, string(mark))
	}
	if atMost <= maxValues {
		return nil
	}
	count := 0
	for i := range len(src.text) {
		c := src.text[i]
		if strings.IndexByte(marks, c) >= 0 || strings.IndexByte(spaced, c) >= 0 && src.at(i+1) <= ' ' {
			if count++; count > maxValues {
				return src.problem(i, tooManyMarks)
			}
		}
	}
	return nil
}
