package nacos

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// payload is the one message of Nacos's gRPC service. Its kind names the shape of its body, which is JSON.
type payload struct {
	kind, clientIP string
	headers        map[string]string
	body           []byte
}

// The numbers of the fields of Payload, Metadata, Any, and an entry of a map.
const (
	metadataField, bodyField               = 2, 3
	kindField, headersField, clientIPField = 3, 7, 8
	anyValueField                          = 2
	keyField, valueField                   = 1, 2
)

// framePrefixSize is that of gRPC's flag for compression, and the length.
const framePrefixSize = 5

var errPayload = problem.Refuse(problem.Invalid, "the message is not an uncompressed Payload of Nacos")

// readPayload returns io.EOF at a stream's clean end.
func readPayload(from io.Reader, limit int64) (payload, error) {
	var prefix [framePrefixSize]byte
	if _, err := io.ReadFull(from, prefix[:]); err != nil {
		return payload{}, err
	}
	size := int64(binary.BigEndian.Uint32(prefix[1:]))
	if prefix[0] != 0 {
		return payload{}, errPayload
	}
	if size > limit {
		return payload{}, errTooLarge
	}
	// The buffer grows with what arrives, and not with what is promised.
	var message bytes.Buffer
	if _, err := io.CopyN(&message, from, size); err != nil {
		return payload{}, errPayload
	}
	return decodePayload(message.Bytes())
}

func decodePayload(message []byte) (payload, error) {
	outer, outerErr := textFields(message)
	metadata, metadataErr := textFields(outer.last(metadataField))
	body, bodyErr := textFields(outer.last(bodyField))
	if errors.Join(outerErr, metadataErr, bodyErr) != nil {
		return payload{}, errPayload
	}
	p := payload{
		kind: string(metadata.last(kindField)), clientIP: string(metadata.last(clientIPField)),
		headers: map[string]string{}, body: body.last(anyValueField),
	}
	for _, encoded := range metadata[headersField] {
		entry, err := textFields(encoded)
		if err != nil {
			return payload{}, errPayload
		}
		p.headers[string(entry.last(keyField))] = string(entry.last(valueField))
	}
	return p, nil
}

// fields holds the values of a message's strings and messages, by their numbers.
type fields map[protowire.Number][][]byte

func textFields(message []byte) (fields, error) {
	found := fields{}
	for len(message) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(message)
		if tagSize < 0 {
			return nil, protowire.ParseError(tagSize)
		}
		size := protowire.ConsumeFieldValue(number, kind, message[tagSize:])
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		if kind == protowire.BytesType && number <= clientIPField {
			value, _ := protowire.ConsumeBytes(message[tagSize:])
			found[number] = append(found[number], value)
		}
		message = message[tagSize+size:]
	}
	return found, nil
}

func (f fields) last(number protowire.Number) []byte {
	if values := f[number]; len(values) > 0 {
		return values[len(values)-1]
	}
	return nil
}

// decode reads the payload's body.
func (p payload) decode(into any) error {
	if json.Unmarshal(p.body, into) != nil {
		return problem.Refuse(problem.Invalid, "the body is not the JSON of a %.80s", p.kind)
	}
	return nil
}

// frame is a payload as gRPC sends it. The body is one of this package's types.
func frame(kind string, body any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // XML would grow past what clients accept
	_ = encoder.Encode(body)     // those types hold nothing that could fail
	framed := make([]byte, framePrefixSize)
	framed = appendField(framed, metadataField, appendField(nil, kindField, []byte(kind)))
	framed = appendField(framed, bodyField, appendField(nil, anyValueField, text.Bytes()))
	binary.BigEndian.PutUint32(framed[1:], uint32(len(framed)-framePrefixSize))
	return framed
}

func appendField(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}
