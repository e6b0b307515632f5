// Package apollowire is what serving Apollo's clients and reading an Apollo server have in common.
package apollowire

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
)

// ContentKey holds the whole text of a namespace that is not properties.
const ContentKey = "content"

const propertiesSuffix = ".properties"

// Config is the answer of /configs.
type Config struct {
	AppID          string `json:"appId"`
	Cluster        string `json:"cluster"`
	Namespace      string `json:"namespaceName"`
	Configurations Pairs  `json:"configurations"`
	ReleaseKey     string `json:"releaseKey"`
}

// Sign is the signature of a request's path and query, with the text of its Timestamp header.
func Sign(secret []byte, timestamp, target string) string {
	mac := hmac.New(sha1.New, secret)
	mac.Write([]byte(timestamp + "\n" + target))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// Canonical is a namespace without the suffix that a properties one may be given.
func Canonical(namespace string) string {
	if suffix := path.Ext(namespace); strings.EqualFold(suffix, propertiesSuffix) {
		return strings.TrimSuffix(namespace, suffix)
	}
	return namespace
}

// File names the file that holds a namespace, and says whether it is properties.
func File(namespace string) (name string, properties bool) {
	name = Canonical(namespace)
	if slices.Contains([]string{".xml", ".json", ".yml", ".yaml", ".txt"}, strings.ToLower(path.Ext(name))) {
		return name, false
	}
	return name + propertiesSuffix, true
}

// Pair is one key of a namespace.
type Pair struct{ Key, Value string }

// Pairs is a JSON object of strings that keeps its order.
type Pairs []Pair

// MarshalJSON writes the object.
func (p Pairs) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(p))
	for i, pair := range p {
		key, _ := json.Marshal(pair.Key) // strings always encode
		value, _ := json.Marshal(pair.Value)
		members[i] = slices.Concat(key, []byte(":"), value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// UnmarshalJSON reads the object. An empty one is not nil.
func (p *Pairs) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if start, err := decoder.Token(); err != nil || start != json.Delim('{') {
		return errors.New("the configurations are not an object")
	}
	for *p = (Pairs{}); decoder.More(); {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		pair := Pair{Key: key.(string)}
		if err := decoder.Decode(&pair.Value); err != nil {
			return err
		}
		*p = append(*p, pair)
	}
	return nil
}

var escapes = strings.NewReplacer(`\`, `\\`, "=", `\=`, ":", `\:`, "#", `\#`, "!", `\!`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\f", `\f`)

// Properties is the pairs as Java's Properties.store writes them to a Writer, without its date.
func (p Pairs) Properties() string {
	var text strings.Builder
	for _, pair := range p {
		text.WriteString(strings.ReplaceAll(escapes.Replace(pair.Key), " ", `\ `) + "=")
		if strings.HasPrefix(pair.Value, " ") {
			text.WriteByte('\\')
		}
		text.WriteString(escapes.Replace(pair.Value) + "\n")
	}
	return text.String()
}
