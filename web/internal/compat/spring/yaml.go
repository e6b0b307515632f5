package spring

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// readYAML flattens each document as Spring Boot does. Its scalars follow YAML 1.1, unlike Rollcall's own view of a file.
func readYAML(text string) (documents []properties, err error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil {
			break
		}
		var flat properties
		if root := document.Content[0]; root.Kind == yaml.MappingNode {
			flat.add("", root)
		} else if root.Kind != yaml.ScalarNode || scalar(root) != "" {
			flat.add("document", root)
		}
		documents = append(documents, flat.distinct())
	}
	if errors.Is(err, io.EOF) {
		return documents, nil
	}
	return nil, err
}

func original(n *yaml.Node) *yaml.Node {
	for n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return n
}

func (p *properties) add(path string, n *yaml.Node) {
	switch n = original(n); {
	case n.Kind == yaml.MappingNode:
		for _, member := range members(n) {
			if path != "" && !strings.HasPrefix(member.key, "[") {
				member.key = "." + member.key
			}
			p.add(path+member.key, member.node)
		}
	case n.Kind == yaml.ScalarNode:
		*p = append(*p, property{path, scalar(n)})
	case len(n.Content) == 0:
		*p = append(*p, property{path, ""})
	default:
		for i, item := range n.Content {
			p.add(fmt.Sprintf("%s[%d]", path, i), item)
		}
	}
}

type member struct {
	key  string
	node *yaml.Node
}

// members expands merge keys: a map's own keys win, and then those of the earlier merge.
func members(n *yaml.Node) (all []member) {
	places := map[string]int{}
	put := func(m member, own bool) {
		if at, taken := places[m.key]; !taken {
			places[m.key], all = len(all), append(all, m)
		} else if own {
			all[at] = m
		}
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := original(pair[0]), original(pair[1])
		if key.Value != "<<" || key.Style != 0 {
			name, text := scalar(key).(string)
			if !text {
				name = fmt.Sprintf("[%v]", scalar(key))
			}
			put(member{name, value}, true)
			continue
		}
		merged := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			merged = value.Content
		}
		for _, other := range merged {
			for _, m := range members(original(other)) {
				put(m, false)
			}
		}
	}
	return all
}

var (
	yamlInteger = regexp.MustCompile(`^[-+]?(0b_*[01][01_]*|0_*[0-7][0-7_]*|0|[1-9][\d_]*|0x_*[\da-fA-F][\da-fA-F_]*)$`)
	yamlFloat   = regexp.MustCompile(`^[-+]?(\d[\d_]*\.[\d_]*([eE][-+]?\d+)?|\d[\d_]*[eE][-+]?\d+|\.[\d_]+([eE][-+]?\d+)?)$`)
	yamlBase60  = regexp.MustCompile(`^[-+]?([1-9][\d_]*(:[0-5]?\d)+|\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$`)
)

// scalar leaves dates as text, and so too the numbers that JSON cannot hold.
func scalar(n *yaml.Node) any {
	if tagged := n.Style&yaml.TaggedStyle != 0; tagged && n.ShortTag() == "!!str" || !tagged && n.Style != 0 {
		return n.Value
	}
	switch n.Value {
	case "~", "null", "Null", "NULL":
		return ""
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	digits := strings.ReplaceAll(n.Value, "_", "")
	switch {
	case len(digits) > maxDigits:
	case yamlInteger.MatchString(n.Value):
		integer, _ := new(big.Int).SetString(digits, 0)
		return json.Number(integer.String())
	case yamlFloat.MatchString(n.Value):
		if number, err := strconv.ParseFloat(digits, 64); err == nil {
			return double(number)
		}
	case yamlBase60.MatchString(n.Value):
		number := 0.0
		for part := range strings.SplitSeq(strings.TrimLeft(digits, "+-"), ":") {
			digit, _ := strconv.ParseFloat(part, 64)
			number = number*60 + digit
		}
		if digits[0] == '-' {
			number = -number
		}
		if !strings.Contains(digits, ".") {
			return json.Number(strconv.FormatFloat(number, 'f', 0, 64))
		}
		return double(number)
	}
	return n.Value
}

// maxDigits is the longest text that is taken for a number. In base 60 it stays finite.
const maxDigits = 300

// double keeps a fraction or an exponent, so that a client reads a floating-point number.
func double(number float64) json.Number {
	if number == math.Trunc(number) && math.Abs(number) < 1e21 {
		return json.Number(strconv.FormatFloat(number, 'f', 1, 64))
	}
	text, _ := json.Marshal(number) // it is finite
	return json.Number(text)
}
