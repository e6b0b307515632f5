package secrettext

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/wire"
)

func item(value string) wire.Entry {
	return wire.Entry{Ref: wire.Ref{Kind: wire.Item, Name: "key"}, Secret: true, Content: []byte(value)}
}

func file(format, charset, content string) wire.Entry {
	return wire.Entry{Ref: wire.Ref{Kind: wire.File, Name: "file"}, Format: format, Charset: charset, Secret: true, Content: []byte(content)}
}

func TestSecretsAreHiddenAndTheRestStaysReadable(t *testing.T) {
	for name, c := range map[string]struct {
		entry      wire.Entry
		text, want string
	}{
		"item":          {item("hunter2"), "bad password hunter2, xhunter2x", "bad password ***, x***x"},
		"not secret":    {wire.Entry{Content: []byte("hunter2")}, "hunter2", "hunter2"},
		"empty":         {item(""), "a b", "a b"},
		"short":         {item("in"), `invalid "in" on line 1`, `invalid "***" on line 1`},
		"short, in CJK": {item("1234"), "密码1234错误", "密码***错误"},
		"overlapping":   {item("abababab"), "<ababababab>", "<***>"},
		"quoted":        {item("a\"b\\c<é\n"), `"a\"b\\c<é\n" "a\"b\\c\u003cé\n" "a\"b\\c<\u00e9\n"`, `"***" "***" "***"`},
		"in a URL":      {item("p@ss w/rd"), "db://u:p%40ss+w%2Frd@h", "db://u:***@h"},
		"base64":        {item("hunter2"), "aHVudGVyMg==", "***=="},
		"part of a DSN": {item("postgres://app:sesame@db/shop"), "password sesame refused", "password *** refused"},
		"one line":      {item("-----BEGIN-----\nMIIEvQIBADAN\n-----END-----"), "bad: MIIEvQIBADAN", "bad: ***"},
		"properties": {
			file("properties", "", "ssl=true\r\npool=5\r\ndb.password=ses\\u0061me\r\n"),
			"line 5: db.password sesame is not true", "line 5: db.password *** is not true",
		},
		"whole line": {file("properties", "", "pin=123\n"), "cannot read pin=123", "cannot read ***"},
		"JSON":       {file("json", "", `{"password": "open sesame", "user": "root"}`), "password open sesame for root", "password *** for ***"},
		"XML":        {file("xml", "", `<db key="sesame"><pass>friend</pass></db>`), "pass sesame, friend", "pass ***, ***"},
		"GBK":        {file("properties", "gbk", "city=\xb1\xb1\xbe\xa9"), "no 北京 or \xb1\xb1\xbe\xa9", "no *** or ***"},
		"nginx": {
			file("text", "", "server {\n  auth_token sesame;\n  proxy_set_header Key s3cr3tkey;\n  lissen 80;\n}\n"),
			`unknown directive "lissen" in nginx.conf:4 near sesame, s3cr3tkey`, `unknown directive "lissen" in nginx.conf:4 near ***, ***`,
		},
	} {
		if got := New([]wire.Entry{c.entry}).Mask(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func BenchmarkMask(b *testing.B) {
	for _, lines := range []int{10, 10000, 100000} {
		var content strings.Builder
		for i := range lines {
			fmt.Fprintf(&content, "key%d=value-%d\n", i, i)
		}
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			for b.Loop() {
				New([]wire.Entry{file("properties", "", content.String())}).Mask(strings.Repeat("some output ", 160))
			}
		})
	}
}
