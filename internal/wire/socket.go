package wire

import (
	"bytes"
	"encoding/json"

	"github.com/tinylib/msgp/msgp"
)

// The codec is generated, since reflection was a quarter of what a small update costs a client.
// Its limits keep a short message from claiming much memory: that of arrays is MaxSplices.
//
//go:generate go run github.com/tinylib/msgp@v1.6.5 -file . -o binary_gen.go -io=false -tests=false -d "tags msg,json" -d "limit arrays:16384 maps:1024" -d "ignore Cursor Scope"

// BinaryType is that of MessagePack, which has the same fields as JSON, and content as bytes.
const BinaryType = "application/vnd.msgpack"

// Message is what a server sends on a socket. With no field set, it is a heartbeat.
type Message struct {
	Update *Update `json:"update,omitempty"`
	// Info or Refusal answers the oldest report that has no answer yet.
	Info    *Info    `json:"info,omitempty"`
	Refusal *Problem `json:"refusal,omitempty"`
}

// Encode returns one of this package's types in MessagePack.
func Encode(value msgp.Marshaler) []byte {
	data, _ := value.MarshalMsg(nil) // strings, numbers and bytes always encode
	return data
}

// Decode is the inverse of [Encode]. It keeps no part of data.
func Decode(data []byte, into msgp.Unmarshaler) error {
	_, err := into.UnmarshalMsg(data)
	return err
}

// DecodeReport takes all that a posted report may hold. Other languages send nil for a field that has no value,
// which the generated codec refuses, so such a report is read by way of JSON.
func DecodeReport(data []byte) (report Report, err error) {
	if Decode(data, &report) == nil {
		return report, nil
	}
	var translated bytes.Buffer
	if _, err := msgp.UnmarshalAsJSON(&translated, data); err != nil {
		return Report{}, err
	}
	report = Report{}
	err = json.Unmarshal(translated.Bytes(), &report)
	return report, err
}
