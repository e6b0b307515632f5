package wire

import "github.com/fxamacker/cbor/v2"

// BinaryType is that of CBOR, which has the same fields as JSON, and content as bytes.
const BinaryType = "application/cbor"

// Message is what a server sends on a socket. With no field set, it is a heartbeat.
type Message struct {
	Update *Update `json:"update,omitempty"`
	// Info or Refusal answers the oldest report that has no answer yet.
	Info    *Info    `json:"info,omitempty"`
	Refusal *Problem `json:"refusal,omitempty"`
}

// A host's name or a label need not be UTF-8, and must not cost its instance the place in the roll call.
var binary, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode() // the options are valid

// Encode returns one of this package's types in CBOR.
func Encode(value any) []byte {
	data, _ := cbor.Marshal(value) // strings, numbers and bytes always encode
	return data
}

// Decode is the inverse of [Encode]. It keeps no part of data.
func Decode(data []byte, into any) error { return binary.Unmarshal(data, into) }
