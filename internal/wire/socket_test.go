package wire

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tinylib/msgp/msgp"
)

// fill gives every field a value other than its zero.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"a": "b"}))
	case reflect.String:
		v.SetString("text")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

func TestTheBinaryFormHasTheFieldsOfJSON(t *testing.T) {
	type coded interface {
		msgp.Marshaler
		msgp.Unmarshaler
	}
	for _, pair := range [][2]coded{{&Message{}, &Message{}}, {&Report{}, &Report{}}} {
		value, back := pair[0], pair[1]
		fill(reflect.ValueOf(value).Elem())
		data := Encode(value)
		var translated bytes.Buffer
		_, _ = msgp.UnmarshalAsJSON(&translated, data)
		var got, want any
		plain, _ := json.Marshal(value)
		_, _ = json.Unmarshal(translated.Bytes(), &got), json.Unmarshal(plain, &want)
		if diff := cmp.Diff(want, got); diff != "" || want == nil {
			t.Errorf("run `go generate ./internal/wire`:\n%s", diff)
		}
		err := Decode(data, back)
		if clear(data); err != nil || !cmp.Equal(value, back) {
			t.Errorf("%+v came back as %+v: %v", value, back, err)
		}
	}
}

func TestAShortMessageCannotClaimMuchMemory(t *testing.T) {
	field := func(before []byte, name string) []byte {
		return msgp.AppendString(msgp.AppendMapHeader(before, 1), name)
	}
	for name, decode := range map[string]func() error{
		"labels": func() error { return Decode(msgp.AppendMapHeader(field(nil, "labels"), 1<<31), &Report{}) },
		"latency": func() error {
			return Decode(msgp.AppendArrayHeader(field(field(nil, "signals"), "latency"), 1<<31), &Report{})
		},
		"entries": func() error { return Decode(msgp.AppendArrayHeader(field(nil, "entries"), 1<<31), &Update{}) },
		"content": func() error { return Decode(msgp.AppendBytesHeader(field(nil, "content"), 1<<31), &Entry{}) },
		"splices": func() error { return Decode(Encode(&Packing{Splices: make([]Splice, MaxSplices+1)}), &Packing{}) },
	} {
		if decode() == nil {
			t.Errorf("%s: no error", name)
		}
	}
	largest := &Entry{Content: make([]byte, MaxFileSize), Packing: &Packing{Splices: make([]Splice, MaxSplices)}}
	if err := Decode(Encode(largest), &Entry{}); err != nil {
		t.Error(err)
	}
}

func TestAReportMayHaveNilForAnyField(t *testing.T) {
	encode := func(fields map[string]any) []byte {
		data, _ := msgp.AppendIntf(nil, fields)
		return data
	}
	got, err := DecodeReport(encode(map[string]any{"instance": "a", "labels": nil, "reason": nil, "revision": nil, "sequence": 2}))
	if err != nil || !cmp.Equal(got, Report{Instance: "a", Sequence: 2}) {
		t.Errorf("got %+v: %v", got, err)
	}
	if _, err := DecodeReport(encode(map[string]any{"sequence": "2"})); err == nil || !strings.Contains(err.Error(), "sequence") {
		t.Errorf("a field of the wrong type: %v", err)
	}
}
